//! How the parts that a template prints become its result. Macros and `set` blocks follow the same way.

use churten_value::{Result, Value, literal};

use crate::marker::is_lenient_undefined;
use crate::resolve;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Joining {
    /// One part keeps its type, several make text, and none make null.
    Values,
    /// The result is always text.
    Text,
    /// The result is text, unless that spells a list, a mapping or a boolean.
    TextOrCollection,
    /// One part that is not text keeps its type. Text becomes whatever Python literal it spells.
    AnyLiteral,
}

impl Joining {
    /// A value as one part of the output. Anything undefined in it fails at once.
    pub fn part(self, value: &Value) -> Result<Value> {
        let is_empty = value.is_none() && self != Self::AnyLiteral || is_lenient_undefined(value);
        if is_empty { Ok("".into()) } else { resolve(value) }
    }

    /// The result, from the only part, or from the text of several.
    pub(crate) fn result(self, printed: Option<Value>) -> Value {
        let Some(printed) = printed else {
            return if matches!(self, Self::Values | Self::AnyLiteral) { Value::None } else { "".into() };
        };
        match (self, &printed) {
            (Self::Values, _) => printed,
            (Self::Text, _) => text_of(&printed).into(),
            (_, Value::Str(text)) if text.stays_text() => printed,
            (Self::AnyLiteral, Value::Str(text)) if text.ciphertext().is_none() => {
                any_literal(text).unwrap_or_else(|| text_of(&printed).into())
            }
            (Self::AnyLiteral, _) => printed,
            (Self::TextOrCollection, Value::List(_) | Value::Map(_)) if printed.is_literal() => printed,
            (Self::TextOrCollection, _) => {
                let text = text_of(&printed);
                collection_or_boolean(&text).unwrap_or_else(|| text.into())
            }
        }
    }
}

fn text_of(value: &Value) -> String {
    match value {
        Value::Bytes(bytes) => churten_value::stray_bytes::decode(bytes),
        other => other.to_string(),
    }
}

fn collection_or_boolean(text: &str) -> Option<Value> {
    let is_candidate = text.starts_with(['[', '{']) || matches!(text, "True" | "False");
    if is_candidate && !has_indented_line(text) { literal::parse_with_json_words(text) } else { None }
}

fn any_literal(text: &str) -> Option<Value> {
    let first_line = text.lines().find(|line| !line.trim().is_empty() && !line.trim_start().starts_with('#'))?;
    if first_line.starts_with([' ', '\t']) || has_indented_line(text) {
        return None;
    }
    Some(match literal::parse(text)? {
        // A quoted string keeps the character that it starts with, on both sides.
        Value::Str(inner) => {
            let quote = text.chars().next().filter(|first| matches!(first, '"' | '\''))?;
            format!("{quote}{inner}{quote}").into()
        }
        other => other,
    })
}

/// Python refuses source that ends in a line of only spaces.
fn has_indented_line(text: &str) -> bool {
    text.rsplit_once('\n').is_some_and(|(_, last)| !last.is_empty() && last.trim().is_empty())
}
