//! Filters that make or show numbers.

use churten_value::date::TimeDelta;
use churten_value::{Error, Result, Value, literal};

use super::filter::Filter;
use crate::Depth::Shallow;
use crate::{Arg, Args, integers, ops};

pub(super) static FILTERS: &[Filter] = &[
    Filter::new("int", Shallow, |_, input, args| int(&input, args)),
    Filter::new("float", Shallow, |_, input, args| {
        integers::to_float(&input)?;
        args.bind(["default"]).map(|[default]| float(&input).map_or(default.or(0.0), Value::Float))
    }),
    Filter::new("abs", Shallow, |_, input, args| args.none().and_then(|()| absolute(input))),
    Filter::new("round", Shallow, |_, input, args| round(input, args)),
    Filter::new("filesizeformat", Shallow, |_, input, args| file_size(&input, args)),
];

fn float(value: &Value) -> Option<f64> {
    value.as_str().map_or(value.as_f64(), literal::float)
}

fn int(input: &Value, args: Args) -> Result<Value> {
    let [default, base] = args.bind(["default", "base"])?;
    let base = u32::try_from(base.int_or(10)?).ok().filter(|base| matches!(base, 0 | 2..=36));
    let exact = match input {
        Value::Str(text) => base.and_then(|base| literal::any_integer(text, base)),
        Value::BigInt(_) => Some(input.clone()),
        _ => integers::integer(input).map(Value::Int),
    };
    match (exact, float(input).filter(|number| number.is_finite())) {
        (Some(number), _) => Ok(number),
        (None, Some(number)) => integers::truncate(number),
        (None, None) => Ok(default.or(0)),
    }
}

fn absolute(input: Value) -> Result<Value> {
    if input.is_integer() || input.as_bool().is_some() {
        ops::magnitude(&input)
    } else if let Some(delta) = input.downcast::<TimeDelta>() {
        Ok(Value::object(TimeDelta(delta.0.abs())))
    } else {
        Ok(Arg::input(input).number()?.abs().into())
    }
}

fn round(input: Value, args: Args) -> Result<Value> {
    let [precision, method] = args.bind(["precision", "method"])?;
    let precision = precision.int_or(0)?.clamp(-308, 308) as i32;
    let whole = input.to_big_int();
    let number = Arg::input(input).number()?;
    let scale = 10_f64.powi(precision.abs());
    let scaled = |round: fn(f64) -> f64| {
        if precision < 0 { round(number / scale) * scale } else { round(number * scale) / scale }
    };
    Ok(match (&*method.text_or("common")?, whole) {
        ("ceil", _) => (scaled(f64::ceil) + 0.0).into(),
        ("floor", _) => (scaled(f64::floor) + 0.0).into(),
        ("common", Some(whole)) if precision >= 0 => whole.into(),
        ("common", Some(whole)) => integers::round(&whole, precision.unsigned_abs()),
        ("common", None) if precision < 0 => scaled(f64::round_ties_even).into(),
        // Decimal formatting rounds the exact value, as Python does; scaling first would round twice.
        ("common", None) => format!("{number:.0$}", precision as usize).parse().unwrap_or(number).into(),
        _ => return Err(Error::failed("method must be common, ceil or floor")),
    })
}

fn file_size(input: &Value, args: Args) -> Result<Value> {
    let [binary] = args.bind(["binary"])?;
    let binary = binary.flag_or(false)?;
    let bytes = float(input).ok_or_else(|| Error::failed(format!("{} is not a number.", input.repr())))?;
    let base: f64 = if binary { 1024.0 } else { 1000.0 };
    if bytes < base {
        return Ok(format!("{} Byte{}", bytes as i128, if bytes == 1.0 { "" } else { "s" }).into());
    }
    let power = (1..8).find(|power| bytes < base.powi(power + 1)).unwrap_or(8);
    let letter = char::from(if binary { b"KMGTPEZY" } else { b"kMGTPEZY" }[power as usize - 1]);
    Ok(format!("{:.1} {letter}{}B", bytes / base.powi(power), if binary { "i" } else { "" }).into())
}
