//! An integer that does not fit in 128 bits, kept as its decimal digits.

use std::sync::Arc;

/// A minus sign if there is one, then digits of which the first is not zero.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Digits(pub(crate) Arc<str>);

impl Digits {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn is_negative(&self) -> bool {
        self.0.starts_with('-')
    }

    /// The nearest float, which may be infinite.
    pub(crate) fn to_f64(&self) -> f64 {
        self.0.parse().unwrap_or(f64::NAN)
    }
}
