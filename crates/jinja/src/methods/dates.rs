//! The methods of dates, times, zones and differences. `calendar::has_method` says which type has which.

use churten_value::date::{DateTime, TimeDelta, TimeOfDay, Zone};
use churten_value::{Result, Value};
use jiff::{SignedDuration, civil};

use crate::args::{Arg, Args};
use crate::calendar::{
    NamedTuple, checked_year, from_iso_format, from_seconds, in_zone, instant, invalid, now, strftime, strptime,
};

const FIRST_DAY: civil::Date = civil::date(1, 1, 1);

pub(crate) fn call(owner: &Value, name: &str, args: Args) -> Result<Value> {
    if let Some(moment) = owner.downcast::<DateTime>() {
        on_date(moment, name, args)
    } else if let Some(time) = owner.downcast::<TimeOfDay>() {
        on_time(time.on_default_date(), name, args)
    } else if let Some(zone) = owner.downcast::<Zone>() {
        args.one("dt")?;
        Ok(on_zone(Some(zone), name))
    } else {
        args.none()?;
        Ok(owner.downcast::<TimeDelta>().map(|delta| delta.0.as_micros() as f64 / 1e6).into())
    }
}

fn on_zone(zone: Option<&Zone>, name: &str) -> Value {
    match (zone, name) {
        (Some(zone), "tzname") => zone.tzname().into(),
        (Some(zone), "utcoffset") => Value::object(TimeDelta(SignedDuration::from_secs(zone.offset.into()))),
        _ => Value::None,
    }
}

fn on_time(moment: &DateTime, name: &str, args: Args) -> Result<Value> {
    match name {
        "isoformat" => {
            let [timespec] = args.bind(["timespec"])?;
            iso_time(moment, &timespec).map(Value::from)
        }
        "replace" => {
            let parts = args.bind(["hour", "minute", "second", "microsecond", "tzinfo"])?;
            Ok(Value::object(TimeOfDay::of(&replace_time(moment, parts)?)))
        }
        _ => on_date(moment, name, args),
    }
}

fn on_date(moment: &DateTime, name: &str, args: Args) -> Result<Value> {
    match name {
        "strftime" => {
            let [pattern] = args.bind(["format"])?;
            strftime(moment, &pattern.text()?).map(Value::from)
        }
        "isoformat" if moment.has_time => {
            let [separator, timespec] = args.bind(["sep", "timespec"])?;
            let separator = separator.text_or("T")?;
            if separator.chars().count() != 1 {
                return Err(invalid("The separator must be one character."));
            }
            Ok(format!("{}{separator}{}", moment.civil.date(), iso_time(moment, &timespec)?).into())
        }
        "replace" if moment.has_time => {
            let [year, month, day, time @ ..] =
                args.bind(["year", "month", "day", "hour", "minute", "second", "microsecond", "tzinfo"])?;
            replace_time(&replace_date(moment, [year, month, day])?, time).map(Value::object)
        }
        "replace" => replace_date(moment, args.bind(["year", "month", "day"])?).map(Value::object),
        "astimezone" => {
            let [zone] = args.bind(["tz"])?;
            in_zone(moment, zone_argument(&zone)?).map(Value::object)
        }
        "fromisoformat" => {
            let [text] = args.bind(["date_string"])?;
            from_iso_format(&text.text()?, moment.has_time).map(Value::object)
        }
        "now" | "utcnow" | "today" | "strptime" | "combine" | "fromtimestamp" | "utcfromtimestamp" | "fromordinal"
        | "fromisocalendar" => {
            let made = construct(name, args)?;
            Ok(Value::object(if moment.has_time { made } else { DateTime::from_date(made.civil.date()) }))
        }
        _ => args.none().and_then(|()| read(moment, name)),
    }
}

/// The class methods, which take nothing from the value that they are called on.
fn construct(name: &str, args: Args) -> Result<DateTime> {
    let in_given_zone = |zone: &Arg, at: &dyn Fn(bool) -> Result<DateTime>| match zone_argument(zone)? {
        Some(zone) => in_zone(&DateTime::new(at(true)?.civil, Some(Zone::unnamed(0))), Some(zone)),
        None => at(false),
    };
    match name {
        "now" => {
            let [zone] = args.bind(["tz"])?;
            in_given_zone(&zone, &|utc| Ok(now(utc)))
        }
        "fromtimestamp" => {
            let [seconds, zone] = args.bind(["timestamp", "tz"])?;
            in_given_zone(&zone, &|utc| from_seconds(seconds.number()?, utc))
        }
        "utcfromtimestamp" => {
            let [seconds] = args.bind(["timestamp"])?;
            from_seconds(seconds.number()?, true)
        }
        "strptime" => {
            let [text, pattern] = args.bind(["text", "format"])?;
            strptime(&text.text()?, &pattern.text()?)
        }
        "fromordinal" => {
            let [ordinal] = args.bind(["ordinal"])?;
            let days = i64::from(integer::<i32>(&ordinal)?) - 1;
            let date = FIRST_DAY.checked_add(SignedDuration::from_hours(24 * days)).map_err(invalid)?;
            Ok(DateTime::new(checked_year(date.into())?, None))
        }
        "fromisocalendar" => {
            let [year, week, day] = args.bind(["year", "week", "day"])?;
            let weekday = civil::Weekday::from_monday_one_offset(integer(&day)?).map_err(invalid)?;
            let date = civil::ISOWeekDate::new(integer(&year)?, integer(&week)?, weekday).map_err(invalid)?.date();
            Ok(DateTime::new(checked_year(date.into())?, None))
        }
        "combine" => combine(args),
        _ => args.none().map(|()| now(name == "utcnow")),
    }
}

fn combine(args: Args) -> Result<DateTime> {
    let [date, time, zone] = args.bind(["date", "time", "tzinfo"])?;
    let date = date.required()?;
    let time = time.required()?;
    let (Some(date), Some(time)) = (date.downcast::<DateTime>(), time.downcast::<TimeOfDay>()) else {
        return Err(invalid("The arguments must be a date and a time."));
    };
    let time = time.on_default_date();
    let zone = if zone.value.is_some() { zone_argument(&zone)? } else { time.zone.clone() };
    Ok(DateTime::new(date.civil.date().to_datetime(time.civil.time()), zone))
}

/// The methods that take no arguments.
fn read(moment: &DateTime, name: &str) -> Result<Value> {
    let date = moment.civil.date();
    Ok(match name {
        "weekday" => Value::Int(date.weekday().to_monday_zero_offset().into()),
        "isoweekday" => Value::Int(date.weekday().to_monday_one_offset().into()),
        "isocalendar" => {
            let week = date.iso_week_date();
            let weekday = week.weekday().to_monday_one_offset();
            let fields = vec![("year", week.year().into()), ("week", week.week().into()), ("weekday", weekday.into())];
            Value::object(NamedTuple { type_name: "IsoCalendarDate", fields })
        }
        "timetuple" => time_tuple(moment.civil, -1),
        "utctimetuple" if moment.zone.is_some() => time_tuple(in_zone(moment, Some(Zone::unnamed(0)))?.civil, 0),
        "utctimetuple" => time_tuple(moment.civil, 0),
        "toordinal" => (date.duration_since(FIRST_DAY).as_hours() / 24 + 1).into(),
        "isoformat" => moment.iso('T').into(),
        "ctime" => strftime(moment, "%a %b %e %T %4Y")?.into(),
        "timestamp" => (instant(moment)?.as_microsecond() as f64 / 1e6).into(),
        "date" => Value::object(DateTime::from_date(date)),
        "time" => Value::object(TimeOfDay::of(&DateTime::new(moment.civil, None))),
        "timetz" => Value::object(TimeOfDay::of(moment)),
        _ => on_zone(moment.zone.as_ref(), name),
    })
}

fn time_tuple(civil: civil::DateTime, is_summer_time: i32) -> Value {
    let fields = vec![
        ("tm_year", civil.year().into()),
        ("tm_mon", civil.month().into()),
        ("tm_mday", civil.day().into()),
        ("tm_hour", civil.hour().into()),
        ("tm_min", civil.minute().into()),
        ("tm_sec", civil.second().into()),
        ("tm_wday", civil.weekday().to_monday_zero_offset().into()),
        ("tm_yday", civil.day_of_year().into()),
        ("tm_isdst", is_summer_time),
    ];
    Value::object(NamedTuple { type_name: "struct_time", fields })
}

fn iso_time(moment: &DateTime, timespec: &Arg) -> Result<String> {
    let length = match &*timespec.text_or("auto")? {
        "auto" => return Ok(moment.iso_time()),
        "hours" => 2,
        "minutes" => 5,
        "seconds" => 8,
        "milliseconds" => 12,
        "microseconds" => 15,
        other => return Err(invalid(format!("Unknown timespec value '{other}'"))),
    };
    let time = strftime(moment, "%H:%M:%S.%f")?;
    Ok(format!("{}{}", &time[..length], moment.offset_text(":")))
}

fn zone_argument(argument: &Arg) -> Result<Option<Zone>> {
    let Some(given) = argument.given() else { return Ok(None) };
    match given.downcast::<Zone>() {
        Some(zone) => Ok(Some(zone.clone())),
        None => Err(invalid(format!("'{}' must be None or a tzinfo, not {}.", argument.name, given.type_name()))),
    }
}

fn integer<T: TryFrom<i64>>(argument: &Arg) -> Result<T> {
    argument.int()?.try_into().map_err(|_| invalid(format!("{} is out of range", argument.name)))
}

fn integer_or<T: TryFrom<i64>>(argument: &Arg, current: T) -> Result<T> {
    if argument.value.is_some() { integer(argument) } else { Ok(current) }
}

fn replace_date(moment: &DateTime, [year, month, day]: [Arg; 3]) -> Result<DateTime> {
    let old = moment.civil;
    let date = civil::Date::new(
        integer_or(&year, old.year())?,
        integer_or(&month, old.month())?,
        integer_or(&day, old.day())?,
    );
    let civil = checked_year(date.map_err(invalid)?.to_datetime(old.time()))?;
    Ok(DateTime { civil, is_from_yaml: false, ..moment.clone() })
}

fn replace_time(moment: &DateTime, [hour, minute, second, microsecond, zone]: [Arg; 5]) -> Result<DateTime> {
    let old = moment.civil;
    let time = civil::Time::new(
        integer_or(&hour, old.hour())?,
        integer_or(&minute, old.minute())?,
        integer_or(&second, old.second())?,
        integer_or(&microsecond, moment.microsecond())?.saturating_mul(1000),
    );
    let zone = if zone.value.is_some() { zone_argument(&zone)? } else { moment.zone.clone() };
    Ok(DateTime::new(old.date().to_datetime(time.map_err(invalid)?), zone))
}
