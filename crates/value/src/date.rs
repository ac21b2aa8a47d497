//! Python's `date` and `datetime` as one object, with `time`, `timezone` and `timedelta`.
//! Arithmetic and methods belong to the evaluator.

use std::any::Any;
use std::fmt;

use jiff::{SignedDuration, civil};

use crate::{Object, Result, Str, Value};

#[derive(Clone, Debug)]
pub struct DateTime {
    pub civil: civil::DateTime,
    /// False for a `date`, whose time is midnight.
    pub has_time: bool,
    /// `None` for a naive time.
    pub zone: Option<Zone>,
    /// Whether it was read from YAML. Ansible gives only other dates an anchor when it writes them twice.
    pub is_from_yaml: bool,
}

impl DateTime {
    pub fn new(civil: civil::DateTime, zone: Option<Zone>) -> Self {
        Self { civil, has_time: true, zone, is_from_yaml: false }
    }

    pub fn from_date(date: civil::Date) -> Self {
        Self { civil: date.into(), has_time: false, zone: None, is_from_yaml: false }
    }

    /// Python's `isoformat`.
    pub fn iso(&self, separator: char) -> String {
        let date = self.civil.date();
        if self.has_time { format!("{date}{separator}{}", self.iso_time()) } else { date.to_string() }
    }

    /// The part of `isoformat` after the separator.
    pub fn iso_time(&self) -> String {
        let at = self.civil;
        let fraction = if self.microsecond() == 0 { String::new() } else { format!(".{:06}", self.microsecond()) };
        format!("{:02}:{:02}:{:02}{fraction}{}", at.hour(), at.minute(), at.second(), self.offset_text(":"))
    }

    pub fn microsecond(&self) -> i32 {
        self.civil.subsec_nanosecond() / 1000
    }

    /// `+HH:MM`, or nothing for a naive time.
    pub fn offset_text(&self, colon: &str) -> String {
        self.zone.as_ref().map(|zone| zone.offset_text(colon)).unwrap_or_default()
    }

    /// The time since 1970, a naive time taken as UTC. It orders values of one kind.
    pub fn since_epoch(&self) -> SignedDuration {
        let epoch = civil::datetime(1970, 1, 1, 0, 0, 0, 0);
        self.civil.duration_since(epoch)
            - SignedDuration::from_secs(self.zone.as_ref().map_or(0, |zone| zone.offset).into())
    }

    /// Whether Python can order and subtract the two.
    pub fn is_comparable(&self, other: &Self) -> bool {
        self.has_time == other.has_time && self.zone.is_some() == other.zone.is_some()
    }

    /// The arguments from the hour on, as `repr` writes them.
    fn time_arguments(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, {}", self.civil.hour(), self.civil.minute())?;
        match (self.civil.second(), self.microsecond()) {
            (0, 0) => {}
            (second, 0) => write!(f, ", {second}")?,
            (second, microsecond) => write!(f, ", {second}, {microsecond}")?,
        }
        if let Some(zone) = &self.zone {
            f.write_str(", tzinfo=")?;
            zone.repr(f)?;
        }
        Ok(())
    }
}

impl Object for DateTime {
    fn type_name(&self) -> &'static str {
        if self.has_time { "datetime" } else { "date" }
    }

    fn resolve(&self) -> Result<Option<Value>> {
        Ok(None)
    }

    fn display(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.iso(' '))
    }

    fn repr(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let at = self.civil;
        write!(f, "datetime.{}({}, {}, {}", self.type_name(), at.year(), at.month(), at.day())?;
        if self.has_time {
            f.write_str(", ")?;
            self.time_arguments(f)?;
        }
        f.write_str(")")
    }

    fn equals(&self, other: &dyn Object) -> bool {
        let other = (other as &dyn Any).downcast_ref::<Self>();
        other.is_some_and(|other| self.is_comparable(other) && self.since_epoch() == other.since_epoch())
    }
}

/// Python's `time`.
#[derive(Clone, Debug)]
pub struct TimeOfDay(DateTime);

impl TimeOfDay {
    pub fn of(moment: &DateTime) -> Self {
        Self(DateTime::new(civil::date(1900, 1, 1).to_datetime(moment.civil.time()), moment.zone.clone()))
    }

    /// This time on 1900-01-01, which is the date that Python's `strftime` gives it.
    pub fn on_default_date(&self) -> &DateTime {
        &self.0
    }
}

impl Object for TimeOfDay {
    fn type_name(&self) -> &'static str {
        "time"
    }

    fn resolve(&self) -> Result<Option<Value>> {
        Ok(None)
    }

    fn display(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.iso_time())
    }

    fn repr(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("datetime.time(")?;
        self.0.time_arguments(f)?;
        f.write_str(")")
    }

    fn equals(&self, other: &dyn Object) -> bool {
        (other as &dyn Any).downcast_ref::<Self>().is_some_and(|other| self.0.equals(&other.0))
    }
}

/// Python's `timezone`: a fixed offset, whose name takes no part in comparisons.
#[derive(Clone, Debug)]
pub struct Zone {
    /// Seconds east of UTC.
    pub offset: i32,
    pub name: Option<Str>,
}

impl Zone {
    pub fn unnamed(offset: i32) -> Self {
        Self { offset, name: None }
    }

    pub fn tzname(&self) -> String {
        match &self.name {
            Some(name) => name.to_string(),
            None if self.offset == 0 => "UTC".into(),
            None => format!("UTC{}", self.offset_text(":")),
        }
    }

    fn offset_text(&self, colon: &str) -> String {
        let sign = if self.offset < 0 { '-' } else { '+' };
        let total = self.offset.abs();
        let seconds = if total % 60 == 0 { String::new() } else { format!("{colon}{:02}", total % 60) };
        format!("{sign}{:02}{colon}{:02}{seconds}", total / 3600, total / 60 % 60)
    }
}

impl Object for Zone {
    fn type_name(&self) -> &'static str {
        "timezone"
    }

    fn resolve(&self) -> Result<Option<Value>> {
        Ok(None)
    }

    fn display(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.tzname())
    }

    fn repr(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.offset == 0 && self.name.is_none() {
            return f.write_str("datetime.timezone.utc");
        }
        f.write_str("datetime.timezone(")?;
        TimeDelta(SignedDuration::from_secs(self.offset.into())).repr(f)?;
        if let Some(name) = &self.name {
            write!(f, ", {}", Value::Str(name.clone()).repr())?;
        }
        f.write_str(")")
    }

    fn equals(&self, other: &dyn Object) -> bool {
        (other as &dyn Any).downcast_ref::<Self>().is_some_and(|other| self.offset == other.offset)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TimeDelta(pub SignedDuration);

impl TimeDelta {
    pub const MIN: Self = Self(SignedDuration::from_hours(-999_999_999 * 24));
    pub const MAX: Self = Self(SignedDuration::new(1_000_000_000 * 86_400 - 1, 999_999_000));

    /// Days, seconds and microseconds. Only the days are ever negative.
    pub fn parts(&self) -> (i128, i128, i128) {
        const DAY: i128 = 86_400_000_000;
        let micros = self.0.as_micros();
        (micros.div_euclid(DAY), micros.rem_euclid(DAY) / 1_000_000, micros.rem_euclid(1_000_000))
    }
}

impl Object for TimeDelta {
    fn type_name(&self) -> &'static str {
        "timedelta"
    }

    fn resolve(&self) -> Result<Option<Value>> {
        Ok(None)
    }

    fn display(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (days, seconds, micros) = self.parts();
        if days != 0 {
            write!(f, "{days} day{}, ", if days.abs() == 1 { "" } else { "s" })?;
        }
        write!(f, "{}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60)?;
        if micros == 0 { Ok(()) } else { write!(f, ".{micros:06}") }
    }

    fn repr(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (days, seconds, micros) = self.parts();
        let named = [("days", days), ("seconds", seconds), ("microseconds", micros)];
        let parts: Vec<_> = named.iter().filter(|part| part.1 != 0).map(|(name, n)| format!("{name}={n}")).collect();
        write!(f, "datetime.timedelta({})", if parts.is_empty() { "0".into() } else { parts.join(", ") })
    }

    fn equals(&self, other: &dyn Object) -> bool {
        (other as &dyn Any).downcast_ref() == Some(self)
    }
}
