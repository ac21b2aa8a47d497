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
            Value::Str(text) => Self {
                has_template_or_object: text.is_template(),
                has_trusted_text: text.is_trusted(),
                has_untrusted_text: !text.is_trusted() && text.ciphertext().is_none(),
                has_more_than_literals: text.stays_text() || text.ciphertext().is_some(),
                ..scalar(text.len())
            },
            Value::BigInt(digits) => scalar(digits.as_str().len()),
            Value::Bytes(bytes) => Self { has_untrusted_text: true, ..scalar(bytes.len()) },
            Value::Float(number) => Self { has_more_than_literals: !number.is_finite(), ..scalar(0) },
            Value::Object(object) => Self {
                has_template_or_object: true,
                has_untrusted_text: object.is_mapping(),
                has_more_than_literals: true,
                ..scalar(0)
            },
            Value::None | Value::Bool(_) | Value::Int(_) => scalar(0),
        }
    }

    pub fn of_all<'a>(values: impl IntoIterator<Item = &'a Value>) -> Self {
        values.into_iter().map(Self::of).fold(Self::default(), Self::beside)
    }

    pub fn beside(self, other: Self) -> Self {
        Self {
            has_template_or_object: self.has_template_or_object || other.has_template_or_object,
            has_tuple: self.has_tuple || other.has_tuple,
            has_trusted_text: self.has_trusted_text || other.has_trusted_text,
            has_untrusted_text: self.has_untrusted_text || other.has_untrusted_text,
            has_more_than_literals: self.has_more_than_literals || other.has_more_than_literals,
            depth: self.depth.max(other.depth),
            size: self.size.saturating_add(other.size),
        }
    }
}

impl Value {
    /// Whether rendering would leave this as it is: it holds no template and no object, at any depth.
    /// A list or map remembers the answer.
    pub fn is_plain(&self) -> bool {
        match self {
            Self::Str(text) => !text.is_template(),
            Self::List(items) | Self::Tuple(items) => items.is_plain(),
            Self::Map(entries) => entries.is_plain(),
            other => !matches!(other, Self::Object(_)),
        }
    }

    /// Whether this is a tuple or has one inside. A list or map remembers the answer.
    pub fn holds_tuple(&self) -> bool {
        matches!(self, Self::List(_) | Self::Tuple(_) | Self::Map(_)) && Summary::of(self).has_tuple
    }

    /// Whether this may hold text that does not come from the user's own files.
    pub fn holds_untrusted_text(&self) -> bool {
        Summary::of(self).has_untrusted_text
    }

    /// Whether reading this back from its `repr` gives the same value.
    pub fn is_literal(&self) -> bool {
        !Summary::of(self).has_more_than_literals
    }

    /// The value with all its text trusted, or all untrusted. Objects stay as they are.
    #[must_use]
    pub fn with_trust(&self, trusted: bool) -> Self {
        let summary = Summary::of(self);
        let has_other_text = if trusted { summary.has_untrusted_text } else { summary.has_trusted_text };
        if !has_other_text {
            return self.clone();
        }
        let marked = |value: &Self| value.with_trust(trusted);
        match self {
            Self::Str(text) => text.clone().with_trust(trusted).into(),
            Self::List(items) => items.iter().map(marked).collect(),
            Self::Tuple(items) => Self::Tuple(items.iter().map(marked).collect()),
            Self::Map(entries) => Self::Map(entries.iter().map(|(key, value)| (marked(key), marked(value))).collect()),
            other => other.clone(),
        }
    }
}
