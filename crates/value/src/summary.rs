//! What a list or mapping remembers about all that is inside it, so that a large shared value is walked only once.

use crate::Value;
use crate::value::Summary;

/// What each value counts for in a size, besides its text.
const OVERHEAD: usize = 16;

impl Summary {
    pub fn of(value: &Value) -> Self {
        let around =
            |inside: Self| Self { depth: inside.depth + 1, size: inside.size.saturating_add(OVERHEAD), ..inside };
        let scalar = |length: usize| Self { size: OVERHEAD + length, ..Self::default() };
        match value {
            Value::List(items) => around(items.summary()),
            Value::Tuple(items) => Self { has_tuple: true, ..around(items.summary()) },
            Value::Map(entries) => around(entries.summary()),
            Value::Str(text) => Self { has_template_or_object: text.is_template(), ..scalar(text.len()) },
            Value::BigInt(digits) => scalar(digits.as_str().len()),
            Value::Bytes(bytes) => scalar(bytes.len()),
            other => Self { has_template_or_object: matches!(other, Value::Object(_)), ..scalar(0) },
        }
    }

    pub fn of_all<'a>(values: impl IntoIterator<Item = &'a Value>) -> Self {
        values.into_iter().map(Self::of).fold(Self::default(), Self::beside)
    }

    pub fn beside(self, other: Self) -> Self {
        Self {
            has_template_or_object: self.has_template_or_object || other.has_template_or_object,
            has_tuple: self.has_tuple || other.has_tuple,
            depth: self.depth.max(other.depth),
            size: self.size.saturating_add(other.size),
        }
    }
}

impl Value {
    /// Whether rendering would leave this as it is: it holds no template and no object, at any depth.
    /// A list or map remembers the answer.
    pub fn is_plain(&self) -> bool {
        !Summary::of(self).has_template_or_object
    }

    /// Whether this is a tuple or has one inside. A list or map remembers the answer.
    pub fn holds_tuple(&self) -> bool {
        Summary::of(self).has_tuple
    }
}
