//! Goes between instants and the times that a clock shows in some zone.

use churten_value::date::{DateTime, Zone};
use churten_value::{Error, Result};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp, ZonedDateTime, civil};

pub(crate) fn invalid(error: impl std::fmt::Display) -> Error {
    Error::failed(error.to_string())
}

/// Python's calendar starts with the year 1.
pub(crate) fn checked_year(civil: civil::DateTime) -> Result<civil::DateTime> {
    if civil.year() < 1 { Err(invalid(format!("year {} is out of range", civil.year()))) } else { Ok(civil) }
}

/// The naive time at an instant, in UTC or in this machine's zone.
fn naive_time(instant: Timestamp, utc: bool) -> DateTime {
    DateTime::new(if utc { TimeZone::UTC } else { TimeZone::system() }.to_datetime(instant), None)
}

pub fn now(utc: bool) -> DateTime {
    let now = Timestamp::now();
    naive_time(Timestamp::from_microsecond(now.as_microsecond()).unwrap_or(now), utc)
}

pub fn from_seconds(seconds: f64, utc: bool) -> Result<DateTime> {
    if !seconds.is_finite() || seconds.abs() > 1e12 {
        return Err(invalid("the time is out of range"));
    }
    let microseconds = seconds.trunc() as i64 * 1_000_000 + (seconds.fract() * 1e6).round_ties_even() as i64;
    let moment = naive_time(Timestamp::from_microsecond(microseconds).map_err(invalid)?, utc);
    checked_year(moment.civil)?;
    Ok(moment)
}

/// A naive time is taken as local.
pub(crate) fn instant(moment: &DateTime) -> Result<Timestamp> {
    match moment.zone {
        Some(_) => Timestamp::from_duration(moment.since_epoch()),
        None => TimeZone::system().to_timestamp(moment.civil),
    }
    .map_err(invalid)
}

/// The same instant in another zone. With none, that is the offset which this machine's zone has at the instant.
pub fn in_zone(moment: &DateTime, zone: Option<Zone>) -> Result<DateTime> {
    let instant = instant(moment)?;
    let zone = zone.unwrap_or_else(|| Zone {
        offset: TimeZone::system().to_offset(instant).seconds(),
        name: Some(ZonedDateTime::new(instant, TimeZone::system()).strftime("%Z").to_string().into()),
    });
    let civil = TimeZone::UTC.to_datetime(instant).checked_add(SignedDuration::from_secs(zone.offset.into()));
    Ok(DateTime::new(checked_year(civil.map_err(invalid)?)?, Some(zone)))
}
