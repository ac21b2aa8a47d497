//! Text that is fit for HTML already, and is not escaped again. What is added to it is escaped first.

use churten_value::{Object, Result, Str, Value};

/// To all that does not ask, it is a string.
#[derive(Debug)]
pub(crate) struct Markup(Str);

impl Markup {
    pub fn value(text: impl Into<Str>) -> Value {
        Value::object(Self(text.into()))
    }

    pub fn of(value: &Value) -> Option<&Str> {
        value.downcast::<Self>().map(|markup| &markup.0)
    }

    /// A part of `whole`, which is escaped text if the whole is.
    pub fn like(whole: &Value, part: Value) -> Value {
        if Self::of(whole).is_some() { marked(&part) } else { part }
    }
}

impl Object for Markup {
    fn type_name(&self) -> &'static str {
        "Markup"
    }

    fn resolve(&self) -> Result<Option<Value>> {
        Ok(Some((&self.0).into()))
    }
}

pub(crate) fn escape_html(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&#34;").replace('\'', "&#39;")
}

/// A string, or each string of a list or tuple, as escaped text.
pub(crate) fn marked(value: &Value) -> Value {
    match value {
        Value::Str(text) => Markup::value(text.clone()),
        Value::List(items) => items.iter().map(marked).collect(),
        Value::Tuple(items) => Value::Tuple(items.iter().map(marked).collect()),
        other => other.clone(),
    }
}
