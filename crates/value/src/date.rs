//! Python's `date` and `datetime` as one object, and `timedelta`. Arithmetic and methods belong to the evaluator.

use std::any::Any;
use std::fmt;

use jiff::{SignedDuration, civil};

use crate::{Object, Result, Value};

#[derive(Clone, Copy, Debug)]
pub struct DateTime {
    pub civil: civil::DateTime,
    /// False for a `date`, whose time is midnight.
    pub has_time: bool,
    /// Seconds east of UTC, or `None` for a naive time.
    pub offset: Option<i32>,
    /// Whether it was read from YAML. Ansible gives only other dates an anchor when it writes them twice.
    pub is_from_yaml: bool,
}

impl DateTime {
    /// Python's `isoformat`.
    pub fn iso(&self, separator: char) -> String {
        let at = self.civil;
        let mut text = format!("{:04}-{:02}-{:02}", at.year(), at.month(), at.day());
        if self.has_time {
            text += &format!("{separator}{:02}:{:02}:{:02}", at.hour(), at.minute(), at.second());
            if self.microsecond() != 0 {
                text += &format!(".{:06}", self.microsecond());
            }
            text += &self.offset_text(":");
        }
        text
    }

    pub fn microsecond(&self) -> i32 {
        self.civil.subsec_nanosecond() / 1000
    }

    /// `+HH:MM`, or nothing for a naive time.
    pub fn offset_text(&self, colon: &str) -> String {
        let Some(offset) = self.offset else { return String::new() };
        let minutes = offset.abs() / 60;
        let seconds = if offset % 60 == 0 { String::new() } else { format!("{colon}{:02}", offset.abs() % 60) };
        format!("{}{:02}{colon}{:02}{seconds}", if offset < 0 { '-' } else { '+' }, minutes / 60, minutes % 60)
    }

    /// The time since 1970, a naive time taken as UTC. It orders values of one kind.
    pub fn since_epoch(&self) -> SignedDuration {
        let epoch = civil::datetime(1970, 1, 1, 0, 0, 0, 0);
        self.civil.duration_since(epoch) - SignedDuration::from_secs(self.offset.unwrap_or(0).into())
    }

    /// Whether Python can order and subtract the two.
    pub fn is_comparable(&self, other: &Self) -> bool {
        self.has_time == other.has_time && self.offset.is_some() == other.offset.is_some()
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
            write!(f, ", {}, {}", at.hour(), at.minute())?;
        }
        match (at.second(), self.microsecond()) {
            (0, 0) => {}
            (second, 0) => write!(f, ", {second}")?,
            (second, microsecond) => write!(f, ", {second}, {microsecond}")?,
        }
        match self.offset {
            None => {}
            Some(0) => f.write_str(", tzinfo=datetime.timezone.utc")?,
            Some(offset) => {
                f.write_str(", tzinfo=datetime.timezone(")?;
                TimeDelta(SignedDuration::from_secs(offset.into())).repr(f)?;
                f.write_str(")")?;
            }
        }
        f.write_str(")")
    }

    fn equals(&self, other: &dyn Object) -> bool {
        let other = (other as &dyn Any).downcast_ref::<Self>();
        other.is_some_and(|other| self.is_comparable(other) && self.since_epoch() == other.since_epoch())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TimeDelta(pub SignedDuration);

impl TimeDelta {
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
