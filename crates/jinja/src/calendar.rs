//! What templates can do with dates, times and their differences.

use std::cmp::Ordering;

use churten_value::date::{DateTime, TimeDelta};
use churten_value::{Error, Result, Value};
use jiff::fmt::strtime;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};

use crate::operator::Operator;
pub use crate::strptime::strptime;

pub(crate) fn invalid(error: impl std::fmt::Display) -> Error {
    Error::failed(error.to_string())
}

/// The naive time at an instant, in UTC or in this machine's zone.
pub fn at(instant: Timestamp, utc: bool) -> DateTime {
    let civil = if utc { TimeZone::UTC } else { TimeZone::system() }.to_datetime(instant);
    let civil = civil.with().nanosecond(0).build().unwrap_or(civil);
    DateTime { civil, has_time: true, offset: None, is_from_yaml: false }
}

pub fn now(utc: bool) -> DateTime {
    at(Timestamp::now(), utc)
}

pub fn from_seconds(seconds: f64, utc: bool) -> Result<DateTime> {
    Ok(at(Timestamp::from_duration(duration(seconds)?).map_err(invalid)?, utc))
}

fn duration(seconds: f64) -> Result<SignedDuration> {
    let micros = (seconds * 1e6).round_ties_even();
    if micros.abs() < 9e18 {
        Ok(SignedDuration::from_micros(micros as i64))
    } else {
        Err(invalid("the time is out of range"))
    }
}

/// A naive time is taken as local.
pub(crate) fn instant(moment: &DateTime) -> Result<Timestamp> {
    match moment.offset {
        Some(_) => Timestamp::from_duration(moment.since_epoch()),
        None => TimeZone::system().to_timestamp(moment.civil),
    }
    .map_err(invalid)
}

/// Python's `strftime`. An unknown directive stays as written.
pub fn strftime(moment: &DateTime, pattern: &str) -> Result<String> {
    let mut text = String::new();
    let mut rest = pattern;
    while let Some(start) = rest.find('%') {
        text.push_str(&rest[..start]);
        let after = rest[start + 1..].trim_start_matches(['-', '_', '0', '^', '#', ':']);
        let Some(kind) = after.chars().next() else { return Ok(text + &rest[start..]) };
        let (directive, after) = rest[start..].split_at(rest.len() - start - after.len() + kind.len_utf8());
        let standard =
            |directive: &str| strtime::format(directive, moment.civil).unwrap_or_else(|_| directive.to_owned());
        text += &match kind {
            'f' => format!("{:06}", moment.microsecond()),
            'z' => moment.offset_text(if directive.contains(':') { ":" } else { "" }),
            'Z' => moment.offset.map_or(String::new(), |offset| {
                if offset == 0 { "UTC".into() } else { format!("UTC{}", moment.offset_text(":")) }
            }),
            's' => instant(&DateTime { offset: None, ..*moment })?.as_second().to_string(),
            'c' => standard("%a %b %e %H:%M:%S %Y"),
            'x' => standard("%m/%d/%y"),
            'X' => standard("%H:%M:%S"),
            'r' => standard("%I:%M:%S %p"),
            'y' => format!("{:02}", moment.civil.year() % 100),
            'N' | 'Q' | 'q' => directive.to_owned(),
            _ => standard(directive),
        };
        rest = after;
    }
    Ok(text + rest)
}

pub(crate) fn is_true(value: &Value) -> bool {
    value.downcast::<TimeDelta>().is_none_or(|delta| !delta.0.is_zero())
}

pub(crate) fn order(left: &Value, right: &Value) -> Option<Ordering> {
    if let Some((a, b)) = left.downcast::<TimeDelta>().zip(right.downcast::<TimeDelta>()) {
        return Some(a.0.cmp(&b.0));
    }
    let (a, b) = left.downcast::<DateTime>().zip(right.downcast::<DateTime>())?;
    a.is_comparable(b).then(|| a.since_epoch().cmp(&b.since_epoch()))
}

/// `None` if the operator does not apply to these types.
pub(crate) fn arithmetic(operator: Operator, left: &Value, right: &Value) -> Option<Result<Value>> {
    let delta = |value: &Value| value.downcast::<TimeDelta>().map(|delta| delta.0);
    let moment = |value: &Value| value.downcast::<DateTime>().copied();
    let from_seconds = |seconds: f64| duration(seconds).map(|span| Value::object(TimeDelta(span)));
    let shifted = |moment: DateTime, span: SignedDuration| {
        Ok(Value::object(DateTime { civil: moment.civil.checked_add(span).map_err(invalid)?, ..moment }))
    };
    Some(match (operator, moment(left), moment(right), delta(left), delta(right)) {
        (Operator::Subtract, Some(a), Some(b), ..) if a.is_comparable(&b) => {
            Ok(Value::object(TimeDelta(a.since_epoch() - b.since_epoch())))
        }
        (Operator::Add, Some(at), _, _, Some(span)) | (Operator::Add, _, Some(at), Some(span), _) => shifted(at, span),
        (Operator::Subtract, Some(at), _, _, Some(span)) => shifted(at, -span),
        (Operator::Add, .., Some(a), Some(b)) => from_seconds((a + b).as_secs_f64()),
        (Operator::Subtract, .., Some(a), Some(b)) => from_seconds((a - b).as_secs_f64()),
        (Operator::Divide, .., Some(a), Some(b)) => operator.apply(a.as_micros().into(), &b.as_micros().into()),
        (Operator::Divide, .., Some(span), None) => from_seconds(span.as_secs_f64() / right.as_f64()?),
        (Operator::Multiply, .., Some(span), None) => from_seconds(span.as_secs_f64() * right.as_f64()?),
        (Operator::Multiply, .., None, Some(span)) => from_seconds(span.as_secs_f64() * left.as_f64()?),
        _ => return None,
    })
}

pub(crate) fn field(value: &Value, name: &str) -> Option<Value> {
    if let Some(delta) = value.downcast::<TimeDelta>() {
        let (days, seconds, micros) = delta.parts();
        return [("days", days), ("seconds", seconds), ("microseconds", micros)]
            .into_iter()
            .find(|part| part.0 == name)
            .map(|part| part.1.into());
    }
    let moment = value.downcast::<DateTime>()?;
    Some(Value::Int(match name {
        "year" => moment.civil.year().into(),
        "month" => moment.civil.month().into(),
        "day" => moment.civil.day().into(),
        _ if !moment.has_time => return None,
        "hour" => moment.civil.hour().into(),
        "minute" => moment.civil.minute().into(),
        "second" => moment.civil.second().into(),
        "microsecond" => moment.microsecond().into(),
        _ => return None,
    }))
}
