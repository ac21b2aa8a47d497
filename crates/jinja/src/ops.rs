//! Python's arithmetic and comparisons.

use std::cmp::Ordering;

use churten_value::date::TimeDelta;
use churten_value::{Error, Result, Value, check_items, check_size};
use jiff::SignedDuration;

pub use crate::integers::{integer, truncate};
use crate::markup::Markup;
use crate::methods::markup;
pub use crate::operator::{Comparison, Operator};
use crate::{access, calendar, format, integers, resolve, shallow};

impl Operator {
    pub fn symbol(self) -> &'static str {
        match self {
            Self::Add => "+",
            Self::Subtract => "-",
            Self::Multiply => "*",
            Self::Divide => "/",
            Self::FloorDivide => "//",
            Self::Modulo => "%",
            Self::Power => "**",
        }
    }

    pub fn apply(self, left: Value, right: &Value) -> Result<Value> {
        if Markup::of(&left).is_some() || Markup::of(right).is_some() {
            return markup::operate(self, &left, right);
        }
        let left = if matches!(left, Value::Object(_)) { shallow(&left)? } else { left };
        let right = &shallow(right)?;
        if let (Some(a), Some(b)) = (integer(&left), integer(right))
            && let Some(result) = self.small_integers(a, b)
        {
            return Ok(result);
        } else if left.as_f64().is_some() && right.as_f64().is_some() {
            return self.numbers(&left, right);
        }
        match (self, left, right) {
            (Self::Add, Value::Str(a), Value::Str(b)) => {
                check_size(a.len() + b.len()).map(|()| [&*a, b].concat().into())
            }
            (Self::Add, Value::Bytes(a), Value::Bytes(b)) => {
                check_size(a.len() + b.len()).map(|()| Value::Bytes([&*a, b].concat().into()))
            }
            (Self::Add, Value::List(a), Value::List(b)) => check_items(a.len() + b.len()).map(|()| a.joined(b).into()),
            (Self::Add, Value::Tuple(a), Value::Tuple(b)) => {
                check_items(a.len() + b.len()).map(|()| Value::Tuple(a.joined(b)))
            }
            (Self::Modulo, Value::Str(pattern), _) => Ok(format::percent(&pattern, &resolve(right)?)?.into()),
            (_, left, _) => {
                let repeated =
                    if self == Self::Multiply { repeat(&left, right).or_else(|| repeat(right, &left)) } else { None };
                repeated
                    .or_else(|| calendar::arithmetic(self, &left, right))
                    .unwrap_or_else(|| Err(self.mismatch(&left, right)))
            }
        }
    }

    fn mismatch(self, left: &Value, right: &Value) -> Error {
        let a = left.type_name();
        let b = right.type_name();
        Error::failed(match (self, left) {
            (Self::Add, Value::Str(_) | Value::List(_)) => format!("can only concatenate {a} (not \"{b}\") to {a}"),
            _ => format!("unsupported operand type(s) for {}: '{a}' and '{b}'", self.symbol()),
        })
    }

    /// `None` for all that is not quick and exact.
    fn small_integers(self, a: i128, b: i128) -> Option<Value> {
        let inexact = |remainder: i128| remainder != 0 && (remainder < 0) != (b < 0);
        let result = match self {
            Self::Divide if b != 0 && a.unsigned_abs().max(b.unsigned_abs()) < 1 << f64::MANTISSA_DIGITS => {
                return Some(Value::Float(a as f64 / b as f64));
            }
            Self::Divide => None,
            Self::Add => a.checked_add(b),
            Self::Subtract => a.checked_sub(b),
            Self::Multiply => a.checked_mul(b),
            Self::FloorDivide => a.checked_div(b).map(|quotient| quotient - i128::from(inexact(a % b))),
            Self::Modulo => {
                a.checked_rem(b).map(|remainder| if inexact(remainder) { remainder + b } else { remainder })
            }
            Self::Power => u32::try_from(b).ok().and_then(|exponent| a.checked_pow(exponent)),
        };
        result.map(Value::Int)
    }

    fn numbers(self, left: &Value, right: &Value) -> Result<Value> {
        if matches!(self, Self::Divide | Self::FloorDivide | Self::Modulo) && !right.is_truthy() {
            return Err(Error::failed("division by zero"));
        }
        let is_reciprocal = self == Self::Power && right.as_f64().is_some_and(|exponent| exponent < 0.0);
        if let (Some(a), Some(b), false) = (left.to_big_int(), right.to_big_int(), is_reciprocal) {
            return integers::apply(self, &a, &b);
        }
        let a = integers::to_float(left)?.unwrap_or(f64::NAN);
        let b = integers::to_float(right)?.unwrap_or(f64::NAN);
        self.floats(a, b).map(Value::Float)
    }

    fn floats(self, a: f64, b: f64) -> Result<f64> {
        let remainder = || {
            let rest = a % b;
            if rest != 0.0 && (rest < 0.0) != (b < 0.0) { rest + b } else { rest.copysign(b) }
        };
        Ok(match self {
            Self::Add => a + b,
            Self::Subtract => a - b,
            Self::Multiply => a * b,
            Self::Divide => a / b,
            Self::FloorDivide => ((a - remainder()) / b).round(),
            Self::Modulo => remainder(),
            Self::Power if a.is_finite() && b.is_finite() && !a.powf(b).is_finite() => {
                return Err(Error::failed(format!("{a} to the power of {b} is not a real number in range")));
            }
            Self::Power => a.powf(b),
        })
    }
}

/// Python's `abs()` of an integer.
pub fn magnitude(integer: &Value) -> Result<Value> {
    let is_negative = integer.as_f64().is_some_and(|number| number < 0.0);
    signed(if is_negative { Operator::Subtract } else { Operator::Add }, integer)
}

fn repeat(sequence: &Value, times: &Value) -> Option<Result<Value>> {
    let times = usize::try_from(integer(times)?.clamp(0, i64::MAX.into())).ok()?;
    match sequence {
        Value::Str(text) => Some(check_size(text.len().saturating_mul(times)).map(|()| text.repeat(times).into())),
        Value::List(items) | Value::Tuple(items) => {
            let length = items.len().saturating_mul(times);
            let wrap = if matches!(sequence, Value::List(_)) { Value::List } else { Value::Tuple };
            Some(check_items(length).map(|()| wrap(items.iter().cycle().take(length).collect())))
        }
        _ => None,
    }
}

/// Python's unary `-` and `+`.
pub(crate) fn signed(sign: Operator, value: &Value) -> Result<Value> {
    match shallow(value)? {
        Value::Float(number) => Ok(Value::Float(if sign == Operator::Subtract { -number } else { number })),
        value if value.downcast::<TimeDelta>().is_some() => {
            sign.apply(Value::object(TimeDelta(SignedDuration::ZERO)), &value)
        }
        value if value.as_f64().is_some() => sign.apply(Value::Int(0), &value),
        other => Err(Error::failed(format!("bad operand type for unary {}: '{}'", sign.symbol(), other.type_name()))),
    }
}

impl Comparison {
    pub fn symbol(self) -> &'static str {
        match self {
            Self::Equal => "==",
            Self::NotEqual => "!=",
            Self::Less => "<",
            Self::LessOrEqual => "<=",
            Self::Greater => ">",
            Self::GreaterOrEqual => ">=",
            Self::In => "in",
            Self::NotIn => "not in",
        }
    }

    pub fn holds(self, left: &Value, right: &Value) -> Result<bool> {
        match self {
            Self::Equal | Self::NotEqual => Ok(equal(left, right)? == (self == Self::Equal)),
            Self::In | Self::NotIn => Ok(contains(right, left)? == (self == Self::In)),
            _ => Ok(order(&resolve(left)?, &resolve(right)?, self.symbol())?.is_some_and(|order| self.accepts(order))),
        }
    }

    pub fn accepts(self, order: Ordering) -> bool {
        match self {
            Self::Equal | Self::In => order.is_eq(),
            Self::NotEqual | Self::NotIn => order.is_ne(),
            Self::Less => order.is_lt(),
            Self::LessOrEqual => order.is_le(),
            Self::Greater => order.is_gt(),
            Self::GreaterOrEqual => order.is_ge(),
        }
    }
}

/// Python's `==`. Values of different shapes differ without their items being rendered.
pub fn equal(left: &Value, right: &Value) -> Result<bool> {
    if left.is_plain() && right.is_plain() {
        return Ok(left == right);
    }
    let shape = |value: &Value| -> Result<_> {
        let value = shallow(value)?;
        Ok(value.as_list().map(|items| items.len()).or(value.as_map().map(|entries| entries.len())))
    };
    Ok(shape(left)? == shape(right)? && resolve(left)? == resolve(right)?)
}

/// Python's `item in container`.
pub fn contains(container: &Value, item: &Value) -> Result<bool> {
    if access::is_mapping(container) {
        let key = access::key(item)?;
        return Ok(match container.downcast::<crate::lazy::Lazy>() {
            Some(lazy) => access::entry(&lazy.raw, &key)?.is_some(),
            None => access::entry(container, &key)?.is_some(),
        });
    }
    match (shallow(container)?, resolve(item)?) {
        (Value::Str(text), Value::Str(part)) => Ok(text.contains(&*part)),
        (Value::List(items), Value::Str(text)) if items.is_plain() => Ok(items.holds_text(&text)),
        (Value::Str(_), other) => {
            Err(Error::failed(format!("'in <string>' requires string as left operand, not {}", other.type_name())))
        }
        (Value::Bytes(bytes), Value::Bytes(part)) => {
            Ok(part.is_empty() || bytes.windows(part.len()).any(|window| *window == *part))
        }
        (container, item) => {
            let items = access::iterate(&container)
                .map_err(|_| Error::failed(format!("argument of type '{}' is not iterable", container.type_name())))?;
            Ok(find(&items, &item)?.is_some())
        }
    }
}

/// Where the first item equal to `wanted` is.
pub fn find(items: &[Value], wanted: &Value) -> Result<Option<usize>> {
    for (at, item) in items.iter().enumerate() {
        if equal(item, wanted)? {
            return Ok(Some(at));
        }
    }
    Ok(None)
}

/// How two ordinary values compare. `None` if either is not a number (NaN).
pub fn order(left: &Value, right: &Value, symbol: &str) -> Result<Option<Ordering>> {
    match (left, right) {
        (Value::Str(a), Value::Str(b)) => Ok(Some(a.cmp(b))),
        (Value::Int(a), Value::Int(b)) => Ok(Some(a.cmp(b))),
        (Value::Bytes(a), Value::Bytes(b)) => Ok(Some(a.cmp(b))),
        (Value::List(a), Value::List(b)) | (Value::Tuple(a), Value::Tuple(b)) => {
            match a.iter().zip(b).find(|(a, b)| a != b) {
                Some((a, b)) => order(a, b, symbol),
                None => Ok(Some(a.len().cmp(&b.len()))),
            }
        }
        _ => match left.as_f64().zip(right.as_f64()) {
            Some(_) => Ok(left.number_order(right)),
            None => calendar::order(left, right).map(Some).ok_or_else(|| {
                let a = left.type_name();
                let b = right.type_name();
                Error::failed(format!("'{symbol}' not supported between instances of '{a}' and '{b}'"))
            }),
        },
    }
}

/// The items in the stable order of their keys. A merge sort of our own, since the library's may panic on an order
/// that is not total, and cannot stop at an error.
pub fn sorted<T: Clone>(keyed: &[(Value, T)], reverse: bool) -> Result<Vec<(Value, T)>> {
    if keyed.len() < 2 {
        return Ok(keyed.to_vec());
    }
    let (left, right) = keyed.split_at(keyed.len() / 2);
    let mut right = sorted(right, reverse)?.into_iter().peekable();
    let before = Some(if reverse { Ordering::Greater } else { Ordering::Less });
    let mut merged = Vec::with_capacity(keyed.len());
    for entry in sorted(left, reverse)? {
        while let Some(other) = right.peek()
            && order(&other.0, &entry.0, "<")? == before
        {
            merged.extend(right.next());
        }
        merged.push(entry);
    }
    merged.extend(right);
    Ok(merged)
}
