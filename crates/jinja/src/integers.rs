//! Arithmetic on integers of any size. `ops` comes here only when 128 bits are not enough.

use churten_value::{BigInt, Error, MAX_DIGITS, Result, Value};
use num_integer::Integer;
use num_traits::{Signed, ToPrimitive, Zero};

use crate::Args;
use crate::operator::Operator;

/// A digit is worth a little more than 3.32 bits, so such a number is within `MAX_DIGITS`.
const MAX_BITS: u64 = MAX_DIGITS as u64 * 332 / 100;

fn check_bits(bits: u64) -> Result<()> {
    if bits > MAX_BITS {
        return Err(Error::failed(format!("An integer would be longer than the limit of {MAX_DIGITS} digits.")));
    }
    Ok(())
}

fn too_large_for_float() -> Error {
    Error::failed("An integer is too large to convert to a float.")
}

/// Python's `float()` of a number, or `None` for any other value.
pub(crate) fn to_float(value: &Value) -> Result<Option<f64>> {
    match value.as_f64() {
        Some(number) if number.is_infinite() && value.is_integer() => Err(too_large_for_float()),
        number => Ok(number),
    }
}

/// The divisor is not zero, and the exponent is not negative.
pub(crate) fn apply(operator: Operator, left: &BigInt, right: &BigInt) -> Result<Value> {
    let result = match operator {
        Operator::Add => left + right,
        Operator::Subtract => left - right,
        Operator::Multiply => left * right,
        Operator::Divide => return divide(left, right).map(Value::Float),
        Operator::FloorDivide => left.div_floor(right),
        Operator::Modulo => left.mod_floor(right),
        Operator::Power => power(left, right)?,
    };
    check_bits(result.bits())?;
    Ok(result.into())
}

fn power(base: &BigInt, exponent: &BigInt) -> Result<BigInt> {
    // The powers of 0, 1 and -1 repeat.
    if base.bits() <= 1 && !exponent.is_zero() {
        return Ok(base.pow(if exponent.is_odd() { 1 } else { 2 }));
    }
    let exponent = exponent.to_u32().unwrap_or(u32::MAX);
    check_bits(base.bits().saturating_sub(1) * u64::from(exponent))?;
    Ok(base.pow(exponent))
}

/// Rounds once, where making floats of the operands would round three times or overflow.
fn divide(dividend: &BigInt, divisor: &BigInt) -> Result<f64> {
    // The quotient is scaled to about 64 bits, and its last bit records whether anything was left over.
    let scale = 64 + divisor.bits() as i64 - dividend.bits() as i64;
    let (quotient, remainder) = (dividend.abs() << scale.max(0)).div_rem(&(divisor.abs() << (-scale).max(0)));
    let scaled = (quotient.to_u128().unwrap_or(u128::MAX) | u128::from(!remainder.is_zero())) as f64;
    let exponent = (-scale).clamp(-2000, 2000) as i32;
    let size = scaled * 2_f64.powi(exponent / 2) * 2_f64.powi(exponent - exponent / 2);
    if size.is_infinite() {
        return Err(too_large_for_float());
    }
    Ok(if dividend.is_negative() == divisor.is_negative() { size } else { -size })
}

/// To the nearest multiple of a power of ten, and from halfway to the even one.
pub(crate) fn round(number: &BigInt, zeros: u32) -> Value {
    let unit = BigInt::from(10).pow(zeros);
    let (quotient, remainder) = number.div_mod_floor(&unit);
    let twice = remainder * 2;
    let goes_up = twice > unit || twice == unit && quotient.is_odd();
    ((quotient + u8::from(goes_up)) * unit).into()
}

/// One of the methods of Python's `int`.
pub(crate) fn call(number: &BigInt, name: &str, args: Args) -> Result<Value> {
    match name {
        "bit_length" => return args.none().map(|()| number.bits().into()),
        "bit_count" => return args.none().map(|()| number.magnitude().count_ones().into()),
        "is_integer" => return args.none().map(|()| true.into()),
        _ => {}
    }
    let other = args.one("value")?.to_big_int().ok_or_else(|| Error::failed("The argument must be an integer."))?;
    let shift = || other.to_u32().ok_or_else(|| Error::failed("The shift count is negative or too large."));
    Ok(Value::from(match name {
        "__and__" => number & &other,
        "__or__" => number | &other,
        "__xor__" => number ^ &other,
        "__rshift__" => number >> shift()?,
        _ => {
            check_bits(number.bits() + u64::from(shift()?))?;
            number << shift()?
        }
    }))
}

/// An integer that fits in 128 bits, or a boolean as one.
pub fn integer(value: &Value) -> Option<i128> {
    match value {
        Value::Int(number) => Some(*number),
        other => other.as_bool().map(i128::from),
    }
}

/// Python's `int()` of a float.
pub fn truncate(number: f64) -> Result<Value> {
    Value::from_whole_part(number).ok_or_else(|| Error::failed(format!("cannot convert float {number} to integer")))
}
