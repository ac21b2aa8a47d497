//! The operators on dates, times and their differences.

use std::cmp::Ordering;

use churten_value::date::{DateTime, TimeDelta, TimeOfDay};
use churten_value::{Result, Value};
use jiff::SignedDuration;

use super::clock::{checked_year, invalid};
use crate::operator::Operator;

pub(crate) fn is_true(value: &Value) -> bool {
    value.downcast::<TimeDelta>().is_none_or(|delta| !delta.0.is_zero())
}

pub(crate) fn order(left: &Value, right: &Value) -> Option<Ordering> {
    if let Some((a, b)) = left.downcast::<TimeDelta>().zip(right.downcast::<TimeDelta>()) {
        return Some(a.0.cmp(&b.0));
    }
    let (a, b) = match left.downcast::<TimeOfDay>().zip(right.downcast::<TimeOfDay>()) {
        Some((a, b)) => (a.on_default_date(), b.on_default_date()),
        None => left.downcast::<DateTime>().zip(right.downcast::<DateTime>())?,
    };
    if a.is_comparable(b) { Some(a.since_epoch().cmp(&b.since_epoch())) } else { None }
}

/// `None` if the operator does not apply to these types.
pub(crate) fn arithmetic(operator: Operator, left: &Value, right: &Value) -> Option<Result<Value>> {
    let moments = (left.downcast::<DateTime>(), right.downcast::<DateTime>());
    let deltas = (left.downcast::<TimeDelta>(), right.downcast::<TimeDelta>());
    match (operator, moments, deltas) {
        (Operator::Subtract, (Some(a), Some(b)), _) if a.is_comparable(b) => {
            Some(Ok(Value::object(TimeDelta(a.since_epoch() - b.since_epoch()))))
        }
        (Operator::Add, (Some(moment), _), (_, Some(delta))) | (Operator::Add, (_, Some(moment)), (Some(delta), _)) => {
            Some(shift(moment, delta, 1))
        }
        (Operator::Subtract, (Some(moment), _), (_, Some(delta))) => Some(shift(moment, delta, -1)),
        (_, _, (Some(a), Some(b))) => between_deltas(operator, a.0.as_micros(), b.0.as_micros()),
        (_, _, (Some(delta), None)) => scale(operator, delta.0.as_micros(), right),
        (Operator::Multiply, _, (None, Some(delta))) => scale(operator, delta.0.as_micros(), left),
        _ => None,
    }
}

/// A date moves by the whole days alone.
fn shift(moment: &DateTime, delta: &TimeDelta, sign: i32) -> Result<Value> {
    let span = if moment.has_time { delta.0 } else { SignedDuration::from_hours(delta.parts().0 as i64 * 24) };
    let civil = checked_year(moment.civil.checked_add(span * sign).map_err(invalid)?)?;
    Ok(Value::object(DateTime { civil, is_from_yaml: false, ..moment.clone() }))
}

fn delta_of(microseconds: i128) -> Result<Value> {
    if !(TimeDelta::MIN.0.as_micros()..=TimeDelta::MAX.0.as_micros()).contains(&microseconds) {
        return Err(invalid("the difference is more than 999999999 days"));
    }
    let span = SignedDuration::new((microseconds / 1_000_000) as i64, (microseconds % 1_000_000) as i32 * 1000);
    Ok(Value::object(TimeDelta(span)))
}

fn floor_divide(dividend: i128, divisor: i128) -> i128 {
    if divisor < 0 { (-dividend).div_euclid(divisor.saturating_neg()) } else { dividend.div_euclid(divisor) }
}

fn between_deltas(operator: Operator, a: i128, b: i128) -> Option<Result<Value>> {
    Some(match operator {
        Operator::Add => delta_of(a + b),
        Operator::Subtract => delta_of(a - b),
        Operator::Divide | Operator::FloorDivide | Operator::Modulo if b == 0 => Err(invalid("division by zero")),
        Operator::Divide => Ok((a as f64 / b as f64).into()),
        Operator::FloorDivide => Ok(floor_divide(a, b).into()),
        Operator::Modulo => delta_of(a - floor_divide(a, b) * b),
        _ => return None,
    })
}

fn scale(operator: Operator, microseconds: i128, number: &Value) -> Option<Result<Value>> {
    let factor = number.as_f64()?;
    let rounded = |result: f64| {
        if result.is_nan() {
            Err(invalid("the factor is no number"))
        } else {
            delta_of(result.round_ties_even() as i128)
        }
    };
    Some(match (operator, number) {
        (Operator::Multiply, Value::Int(count)) => delta_of(microseconds.saturating_mul(*count)),
        (Operator::Multiply, _) => rounded(microseconds as f64 * factor),
        (Operator::Divide | Operator::FloorDivide, _) if factor == 0.0 => Err(invalid("division by zero")),
        (Operator::Divide, _) => rounded(microseconds as f64 / factor),
        (Operator::FloorDivide, Value::Int(count)) => delta_of(floor_divide(microseconds, *count)),
        _ => return None,
    })
}
