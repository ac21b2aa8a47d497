//! Renders one keyword, and converts its value to the type that the keyword takes.

use churten_builtins::Templar;
use churten_value::{Error, Result, Value};

/// `None` for `omit`.
pub(crate) fn render_keyword(name: &str, written: &Value, templar: &Templar) -> Result<Option<Value>> {
    if written.is_plain() {
        return Ok(Some(written.clone()));
    }
    templar
        .render(written)
        .map_err(|error| error.context(format!("Error processing keyword '{name}'.")).at(written.origin()))
}

/// A keyword that only a task takes, such as `retries`. `None` if it is not written, empty or `omit`.
pub(crate) fn render_number(name: &str, written: Option<&Value>, templar: &Templar) -> Result<Option<f64>> {
    let Some(written) = written else { return Ok(None) };
    match render_keyword(name, written, templar)? {
        None | Some(Value::None) => Ok(None),
        Some(value) => to_number(name, &value).map(Some).map_err(|error| error.at(written.origin())),
    }
}

/// The value of one of our own variables that says how many go at once.
pub(crate) fn render_count(name: &str, written: &Value, templar: &Templar) -> Result<usize> {
    let value = templar.render(written)?.unwrap_or_default();
    match value.to_string().parse() {
        Ok(count) if count > 0 => Ok(count),
        _ => {
            Err(Error::failed(format!("{name} must be a whole number above 0, not {}.", value.repr()))
                .at(written.origin()))
        }
    }
}

pub(crate) fn to_flag(name: &str, value: &Value) -> Result<bool> {
    value.to_flag().ok_or_else(|| unconvertible(name, value, "bool"))
}

pub(crate) fn to_number(name: &str, value: &Value) -> Result<f64> {
    finite_number(value).ok_or_else(|| unconvertible(name, value, "int"))
}

/// For a keyword that takes a fraction.
pub(crate) fn to_float(name: &str, value: &Value) -> Result<f64> {
    finite_number(value).ok_or_else(|| unconvertible(name, value, "float"))
}

fn finite_number(value: &Value) -> Option<f64> {
    let number = value.as_f64().or_else(|| value.as_str()?.trim().parse().ok());
    number.filter(|number| number.is_finite())
}

/// Whether the value is a template with no text around it, which may therefore give a list or a mapping.
pub(crate) fn is_one_template(value: &Value) -> bool {
    value.as_text().is_some_and(|text| text.is_template() && text.starts_with('{') && text.trim_end().ends_with('}'))
}

/// A condition's text, as data that nothing will render.
pub(crate) fn untrusted(value: &Value) -> Value {
    match value.as_text() {
        Some(text) => text.clone().with_trust(false).into(),
        None => value.clone(),
    }
}

fn unconvertible(name: &str, value: &Value, kind: &str) -> Error {
    let message =
        format!("Error processing keyword '{name}': The value {} could not be converted to '{kind}'.", value.repr());
    Error::parse(message).at(value.origin())
}
