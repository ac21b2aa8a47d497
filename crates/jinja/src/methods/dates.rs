//! The methods of dates, times and their differences.

use churten_value::date::{DateTime, TimeDelta};
use churten_value::{Result, Value};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, civil};

use crate::calendar::{at, from_seconds, instant, invalid, now, strftime};
use crate::strptime::strptime;
use crate::{Args, access};

pub(crate) fn call(owner: &Value, name: &str, args: Args) -> Result<Value> {
    let Some(moment) = owner.downcast::<DateTime>() else {
        return args.none().map(|()| owner.downcast::<TimeDelta>().map(|delta| delta.0.as_secs_f64()).into());
    };
    match name {
        "strftime" => args.bind(["format"]).and_then(|[pattern]| strftime(moment, &pattern.text()?)).map(Value::from),
        "strptime" => args
            .bind(["text", "format"])
            .and_then(|[text, pattern]| strptime(&text.text()?, &pattern.text()?))
            .map(Value::object),
        "fromtimestamp" | "utcfromtimestamp" => args
            .bind(["timestamp"])
            .and_then(|[seconds]| from_seconds(seconds.number()?, name.starts_with("utc")))
            .map(Value::object),
        "isoformat" => isoformat(moment, args),
        "replace" => replace(moment, args),
        _ => args.none().and_then(|()| read(moment, name)),
    }
}

fn read(moment: &DateTime, name: &str) -> Result<Value> {
    let date = moment.civil.date();
    Ok(match name {
        "weekday" => Value::Int(date.weekday().to_monday_zero_offset().into()),
        "isoweekday" => Value::Int(date.weekday().to_monday_one_offset().into()),
        "isocalendar" => {
            let week = date.iso_week_date();
            access::tuple([i32::from(week.year()), week.week().into(), week.weekday().to_monday_one_offset().into()])
        }
        "toordinal" => (date.duration_since(civil::date(1, 1, 1)).as_hours() / 24 + 1).into(),
        "ctime" => strftime(moment, "%c")?.into(),
        "timestamp" => (instant(moment)?.as_microsecond() as f64 / 1e6).into(),
        "date" => Value::object(DateTime { civil: date.into(), has_time: false, offset: None, is_from_yaml: false }),
        "utcoffset" => {
            moment.offset.map(|offset| Value::object(TimeDelta(SignedDuration::from_secs(offset.into())))).into()
        }
        "astimezone" => {
            let instant = instant(moment)?;
            Value::object(DateTime {
                offset: Some(TimeZone::system().to_offset(instant).seconds()),
                ..at(instant, false)
            })
        }
        _ => Value::object(now(name == "utcnow")),
    })
}

fn isoformat(moment: &DateTime, args: Args) -> Result<Value> {
    let [separator, detail] = args.bind(["sep", "timespec"])?;
    let separator = separator.text_or("T")?.chars().next().unwrap_or('T');
    let length = match &*detail.text_or("auto")? {
        "auto" => return Ok(moment.iso(separator).into()),
        "hours" => 2,
        "minutes" => 5,
        "seconds" => 8,
        "milliseconds" => 12,
        "microseconds" => 15,
        other => return Err(invalid(format!("Unknown timespec value '{other}'"))),
    };
    let time = strftime(moment, "%H:%M:%S.%f")?;
    Ok(format!("{}{separator}{}{}", moment.civil.date(), &time[..length], moment.offset_text(":")).into())
}

fn replace(moment: &DateTime, args: Args) -> Result<Value> {
    let [year, month, day, hour, minute, second, micros, zone] =
        args.bind(["year", "month", "day", "hour", "minute", "second", "microsecond", "tzinfo"])?;
    fn part<T: TryFrom<i64> + Into<i64>>(given: &crate::Arg, current: T) -> Result<T> {
        given.int_or(current.into())?.try_into().map_err(|_| invalid(format!("{} is out of range", given.name)))
    }
    let now = moment.civil;
    let civil = civil::DateTime::new(
        part(&year, now.year())?,
        part(&month, now.month())?,
        part(&day, now.day())?,
        part(&hour, now.hour())?,
        part(&minute, now.minute())?,
        part(&second, now.second())?,
        part(&micros, moment.microsecond())?.saturating_mul(1000),
    );
    if zone.given().is_some() {
        return Err(invalid("tzinfo can only be set to None"));
    }
    Ok(Value::object(DateTime {
        civil: civil.map_err(invalid)?,
        offset: moment.offset.filter(|_| zone.value.is_none()),
        ..*moment
    }))
}
