//! Integers that do not fit in 128 bits. They are kept as decimal digits, so that reading, comparing and writing one
//! takes no arithmetic.

use std::cmp::Ordering;

#[cfg(feature = "arithmetic")]
use num_bigint::BigInt;

use crate::digits::Digits;
use crate::{MAX_DIGITS, Value};

impl Value {
    /// The integer that is written as an optional `-` and digits in this radix, from 2 to 36.
    /// `None` for any other text, and for more than [`MAX_DIGITS`] digits.
    pub fn from_digits(text: &str, radix: u32) -> Option<Self> {
        let digits = text.strip_prefix('-').unwrap_or(text);
        if digits.is_empty() || digits.len() > MAX_DIGITS || !digits.chars().all(|c| c.is_digit(radix)) {
            return None;
        }
        if let Ok(small) = i128::from_str_radix(text, radix) {
            return Some(Self::Int(small));
        }
        if radix == 10 {
            let sign = if text.starts_with('-') { "-" } else { "" };
            return Some(Self::BigInt(Digits([sign, digits.trim_start_matches('0')].concat().into())));
        }
        from_other_radix(text, radix)
    }

    /// The whole part of a float. `None` if it is infinite or not a number.
    pub fn from_whole_part(number: f64) -> Option<Self> {
        if number.abs() < 1e38 {
            Some(Self::Int(number as i128))
        } else {
            Self::from_digits(&format!("{number:.0}"), 10)
        }
    }

    /// Whether this is an integer of any size, and no boolean.
    pub fn is_integer(&self) -> bool {
        matches!(self, Self::Int(_) | Self::BigInt(_))
    }

    /// How two numbers compare by their exact values. `None` if either is NaN or no number.
    pub fn number_order(&self, other: &Self) -> Option<Ordering> {
        let rounded = self.as_f64()?.partial_cmp(&other.as_f64()?)?;
        if rounded.is_ne() {
            return Some(rounded);
        }
        // Integers that round to the same float have the same sign, and may still differ.
        Some(match (self, other) {
            (Self::Int(a), Self::Int(b)) => a.cmp(b),
            (Self::Float(_), Self::Float(_)) | (Self::Bool(_), _) | (_, Self::Bool(_)) => rounded,
            (Self::Float(a), _) => match Self::from_whole_part(*a) {
                Some(whole) => whole.number_order(other)?,
                None => a.total_cmp(&0.0),
            },
            (_, Self::Float(_)) => other.number_order(self)?.reverse(),
            _ => {
                let left = self.to_string();
                let right = other.to_string();
                let by_size = left.len().cmp(&right.len()).then_with(|| left.cmp(&right));
                if left.starts_with('-') { by_size.reverse() } else { by_size }
            }
        })
    }

    /// An integer of any size, or a boolean as one.
    #[cfg(feature = "arithmetic")]
    pub fn to_big_int(&self) -> Option<BigInt> {
        match self {
            Self::Bool(flag) => Some(u8::from(*flag).into()),
            Self::Int(number) => Some((*number).into()),
            Self::BigInt(digits) => digits.as_str().parse().ok(),
            _ => None,
        }
    }
}

#[cfg(feature = "arithmetic")]
fn from_other_radix(text: &str, radix: u32) -> Option<Value> {
    BigInt::parse_bytes(text.as_bytes(), radix).map(Value::from)
}

#[cfg(not(feature = "arithmetic"))]
fn from_other_radix(_text: &str, _radix: u32) -> Option<Value> {
    None
}

impl From<u128> for Value {
    fn from(number: u128) -> Self {
        i128::try_from(number).map_or_else(|_| Self::BigInt(Digits(number.to_string().into())), Self::Int)
    }
}

#[cfg(feature = "arithmetic")]
impl From<BigInt> for Value {
    fn from(number: BigInt) -> Self {
        i128::try_from(&number).map_or_else(|_| Self::BigInt(Digits(number.to_string().into())), Self::Int)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_integer_makes_no_value_larger() {
        assert!(size_of::<Value>() <= 48);
        assert!(size_of::<Digits>() <= size_of::<i128>());
    }
}
