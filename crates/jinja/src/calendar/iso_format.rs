//! Python's `fromisoformat`: the forms of ISO 8601 with or without separators, and with any character before the time.

use churten_value::date::{DateTime, Zone};
use churten_value::regex::{Flags, Regex};
use churten_value::{Error, Result};
use jiff::civil::{Date, ISOWeekDate, Time, Weekday};

use super::clock::{checked_year, invalid};

const GRAMMAR: &str = r"(?asx)
    (?P<year>\d{4}) (?P<dash>-?)
    (?: (?P<month>\d\d) (?P=dash) (?P<day>\d\d) | W (?P<week>\d\d) (?: (?P=dash) (?P<weekday>\d) )? )
    (?: . (?P<hour>\d\d) (?: (?P<colon>:?) (?P<minute>\d\d) (?: (?P=colon) (?P<second>\d\d) )? )?
        (?: [.,] (?P<fraction>\d{1,6}) \d* )?
        (?: \ ? (?P<zone> Z | [-+] \d\d (?: (?::\d\d){1,2} | (?:\d\d){1,2} )? ) )? )?";

pub(crate) fn from_iso_format(text: &str, has_time: bool) -> Result<DateTime> {
    let refused = || Error::failed(format!("Invalid isoformat string: '{text}'"));
    let grammar = Regex::new(GRAMMAR, Flags::default())?;
    let found = grammar.match_whole(text)?.ok_or_else(refused)?;
    let part = |name: &str| found.group(grammar.group_index(name)?);
    let number = |name: &str| part(name)?.parse::<i8>().ok();
    let year = part("year").unwrap_or_default().parse().map_err(invalid)?;
    let date = match number("week") {
        Some(week) => {
            let weekday = Weekday::from_monday_one_offset(number("weekday").unwrap_or(1)).map_err(invalid)?;
            ISOWeekDate::new(year, week, weekday).map_err(invalid)?.date()
        }
        None => Date::new(year, number("month").unwrap_or(1), number("day").unwrap_or(1)).map_err(invalid)?,
    };
    let [hour, minute, second] = ["hour", "minute", "second"].map(|name| number(name).unwrap_or(0));
    let nanoseconds = format!("{:0<9}", part("fraction").unwrap_or_default()).parse().map_err(invalid)?;
    let civil = checked_year(date.to_datetime(Time::new(hour, minute, second, nanoseconds).map_err(invalid)?))?;
    if has_time {
        Ok(DateTime::new(civil, part("zone").map(read_offset).transpose()?.map(Zone::unnamed)))
    } else if part("hour").is_none() {
        Ok(DateTime::from_date(date))
    } else {
        Err(refused())
    }
}

/// The seconds east of UTC in `Z`, or in a sign and up to three pairs of digits.
pub(super) fn read_offset(text: &str) -> Result<i32> {
    let digits: Vec<i32> = text.chars().filter_map(|c| Some(c.to_digit(10)? as i32)).collect();
    let parts = digits.as_chunks().0.iter().zip([3600, 60, 1]);
    let seconds: i32 = parts.map(|([tens, ones], unit)| (tens * 10 + ones) * unit).sum();
    if seconds >= 24 * 3600 {
        return Err(invalid("an offset must be less than 24 hours"));
    }
    Ok(if text.starts_with('-') { -seconds } else { seconds })
}
