//! The attributes that dates, times, zones and differences have.

use churten_value::date::{DateTime, TimeDelta, TimeOfDay, Zone};
use churten_value::{Object, Result, Value};
use jiff::{SignedDuration, civil};

const DATE_METHODS: &str = "strftime isoformat replace weekday isoweekday isocalendar ctime toordinal timetuple \
                            today fromtimestamp fromordinal fromisoformat fromisocalendar";
const TIME_METHODS: &str = "strftime isoformat replace utcoffset tzname dst";
const DATETIME_METHODS: &str =
    "timestamp date time timetz astimezone utctimetuple now utcnow utcfromtimestamp strptime combine";

pub(crate) fn has_method(owner: &Value, name: &str) -> bool {
    let lists: &[&str] = match owner.type_name() {
        "date" => &[DATE_METHODS],
        "time" => &[TIME_METHODS],
        "datetime" => &[DATE_METHODS, TIME_METHODS, DATETIME_METHODS],
        "timezone" => &["utcoffset tzname dst"],
        "timedelta" => &["total_seconds"],
        _ => &[],
    };
    lists.iter().flat_map(|list| list.split(' ')).any(|method| method == name)
}

pub(crate) fn field(value: &Value, name: &str) -> Option<Value> {
    if let Some(delta) = value.downcast::<TimeDelta>() {
        delta_field(delta, name)
    } else if let Some(time) = value.downcast::<TimeOfDay>() {
        time_field(time.on_default_date(), name)
    } else if value.downcast::<Zone>().is_some() && name == "utc" {
        Some(Value::object(Zone::unnamed(0)))
    } else {
        date_field(value.downcast()?, name)
    }
}

fn delta_field(delta: &TimeDelta, name: &str) -> Option<Value> {
    let (days, seconds, microseconds) = delta.parts();
    Some(match name {
        "days" => days.into(),
        "seconds" => seconds.into(),
        "microseconds" => microseconds.into(),
        "min" => Value::object(TimeDelta::MIN),
        "max" => Value::object(TimeDelta::MAX),
        "resolution" => Value::object(TimeDelta(SignedDuration::from_micros(1))),
        _ => return None,
    })
}

fn date_field(moment: &DateTime, name: &str) -> Option<Value> {
    let limit = |civil: civil::DateTime| {
        Value::object(if moment.has_time { DateTime::new(civil, None) } else { DateTime::from_date(civil.date()) })
    };
    Some(match name {
        "year" => Value::Int(moment.civil.year().into()),
        "month" => Value::Int(moment.civil.month().into()),
        "day" => Value::Int(moment.civil.day().into()),
        "min" => limit(civil::datetime(1, 1, 1, 0, 0, 0, 0)),
        "max" => limit(civil::datetime(9999, 12, 31, 23, 59, 59, 999_999_000)),
        _ if moment.has_time => time_field(moment, name)?,
        "resolution" => Value::object(TimeDelta(SignedDuration::from_hours(24))),
        _ => return None,
    })
}

fn time_field(moment: &DateTime, name: &str) -> Option<Value> {
    Some(match name {
        "hour" => Value::Int(moment.civil.hour().into()),
        "minute" => Value::Int(moment.civil.minute().into()),
        "second" => Value::Int(moment.civil.second().into()),
        "microsecond" => Value::Int(moment.microsecond().into()),
        "tzinfo" => moment.zone.clone().map(Value::object).into(),
        "resolution" => Value::object(TimeDelta(SignedDuration::from_micros(1))),
        _ => return None,
    })
}

/// What `timetuple` and `isocalendar` return.
#[derive(Debug)]
pub(crate) struct NamedTuple {
    pub(crate) type_name: &'static str,
    pub(crate) fields: Vec<(&'static str, i32)>,
}

impl Object for NamedTuple {
    fn type_name(&self) -> &'static str {
        self.type_name
    }

    fn resolve(&self) -> Result<Option<Value>> {
        Ok(Some(Value::Tuple(self.fields.iter().map(|(_, number)| *number).collect())))
    }

    fn get(&self, key: &Value) -> Result<Option<Value>> {
        let field = self.fields.iter().find(|(name, _)| key.as_str() == Some(name));
        Ok(field.map(|(_, number)| (*number).into()))
    }
}
