//! What `value.name` and `value[key]` give: an entry, a property, a method or an undefined value.

use churten_value::{Error, Result, Str, Value};

use crate::access::entry;
use crate::eval::{Callable, Loop};
use crate::lazy::Lazy;
use crate::methods::names;
use crate::{Marker, calendar, resolve};

/// A Python attribute: a method, or a field of a date, a number or `loop`.
pub(crate) fn property(value: &Value, name: &Str) -> Option<Value> {
    if names::exists(value, name) {
        return Some(Value::object(Callable::Method(value.clone(), name.clone())));
    }
    match value {
        Value::Int(_) | Value::BigInt(_) | Value::Float(_) if name == "real" => Some(value.clone()),
        Value::Object(_) => {
            value.downcast::<Loop>().map_or_else(|| calendar::field(value, name), |state| state.field(name))
        }
        _ => None,
    }
}

fn absent(value: &Value, key: &Value) -> Value {
    let message = match key {
        Value::Str(_) => format!("object of type '{}' has no attribute {}", value.type_name(), key.repr()),
        _ => format!("{} object has no element {}", value.type_name(), key.repr()),
    };
    let error = Error::undefined(&key.to_text(), message);
    // Most misses are only tested for, so a near name is not worth a search of a large mapping.
    let entries =
        value.downcast::<Lazy>().map_or(value, |lazy| &lazy.raw).as_map().filter(|entries| entries.len() <= 50);
    Value::object(Marker(match entries.zip(key.as_str().filter(|name| name.len() > 2)) {
        Some((entries, name)) => error.suggesting(name, entries.keys().filter_map(Value::as_str)),
        None => error,
    }))
}

/// Jinja's `value.name`: a Python attribute, or else an entry.
pub fn attribute(value: &Value, name: &Value) -> Result<Value> {
    if Marker::of(value).is_some() {
        return Ok(value.clone());
    }
    match name.as_text().and_then(|name| property(value, name)) {
        Some(found) => Ok(found),
        None => Ok(entry(value, name)?.unwrap_or_else(|| absent(value, name))),
    }
}

/// Jinja's `value[key]`: an entry, or else a Python attribute. An undefined key fails, whatever `default` follows.
pub fn item(value: &Value, key: &Value) -> Result<Value> {
    if Marker::of(value).is_some() {
        return Ok(value.clone());
    }
    let key = &resolve(key)?;
    let found = entry(value, key)?.or_else(|| property(value, key.as_text()?));
    Ok(found.unwrap_or_else(|| absent(value, key)))
}
