//! The host's date and time.

use churten_value::{Map, map};
use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::Machine;
use crate::host::time_zone;
use crate::module_utils::ModuleResult;

const LOCAL_FORMS: [(&str, &str); 15] = [
    ("date", "%Y-%m-%d"),
    ("time", "%H:%M:%S"),
    ("year", "%Y"),
    ("month", "%m"),
    ("day", "%d"),
    ("hour", "%H"),
    ("minute", "%M"),
    ("second", "%S"),
    ("weekday", "%A"),
    ("weekday_number", "%w"),
    ("weeknumber", "%W"),
    ("iso8601_basic", "%Y%m%dT%H%M%S%6f"),
    ("iso8601_basic_short", "%Y%m%dT%H%M%S"),
    ("tz", "%Z"),
    ("tz_offset", "%z"),
];

pub(super) fn gather(machine: &Machine) -> ModuleResult {
    let zone = time_zone::read(machine.variable("TZ"), |path| machine.path(path));
    Ok(map! { "date_time" => describe(Timestamp::now(), &zone) })
}

fn describe(now: Timestamp, zone: &TimeZone) -> Map {
    let local = now.to_zoned_datetime(zone.clone());
    let mut facts: Map = LOCAL_FORMS.iter().map(|(name, form)| (*name, local.strftime(form).to_string())).collect();
    let seasons = [1, 7].map(|month| zone.to_timestamp(jiff::civil::date(local.year(), month, 1).at(12, 0, 0, 0)));
    let summer = seasons.into_iter().flatten().max_by_key(|moment| zone.to_offset(*moment)).unwrap_or(now);
    facts.update(&map! {
        "epoch" => now.as_second().to_string(),
        "epoch_int" => now.as_second().to_string(),
        "iso8601" => now.strftime("%Y-%m-%dT%H:%M:%SZ").to_string(),
        "iso8601_micro" => now.strftime("%Y-%m-%dT%H:%M:%S.%6fZ").to_string(),
        "tz_dst" => zone.to_offset_info(summer).abbreviation(),
    });
    facts
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn local_time_follows_the_zone_and_iso_time_does_not() {
        let sydney = TimeZone::posix("AEST-10AEDT,M10.1.0,M4.1.0/3").unwrap();
        let facts = describe("2024-06-30T23:04:05.0006Z".parse().unwrap(), &sydney);
        let shown = ["date", "weeknumber", "iso8601_basic", "iso8601_micro", "tz", "tz_dst", "tz_offset"];
        assert_eq!(
            shown.map(|name| facts.get_str(name).unwrap()),
            ["2024-07-01", "27", "20240701T090405000600", "2024-06-30T23:04:05.000600Z", "AEST", "AEDT", "+1000"]
        );
    }
}
