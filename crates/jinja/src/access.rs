//! Reading any value as Python would: its truth, length, items and slices.

use churten_value::{Error, List, Result, Str, Value, check_items};

use crate::lazy::Lazy;
use crate::marker::LenientUndefined;
use crate::markup::Markup;
use crate::{Marker, calendar, capture, resolve, shallow};

pub fn truth(value: &Value) -> Result<bool> {
    let Value::Object(object) = value else { return Ok(value.is_truthy()) };
    if let Some(lazy) = value.downcast::<Lazy>() {
        Ok(lazy.raw.is_truthy())
    } else if let Some(keys) = object.keys() {
        Ok(!keys.is_empty())
    } else {
        Ok(value.downcast::<LenientUndefined>().is_none() && calendar::is_true(value) && shallow(value)?.is_truthy())
    }
}

/// Python's `str()`.
pub fn text(value: &Value) -> Result<Str> {
    match value {
        Value::Str(text) => Ok(text.clone()),
        _ if value.type_name() == "range" => Ok(value.to_text()),
        _ => Ok(resolve(value)?.to_text()),
    }
}

pub fn is_mapping(value: &Value) -> bool {
    matches!(value, Value::Map(_)) || matches!(value, Value::Object(object) if object.is_mapping())
}

/// Whether this is a list or a tuple, lazy or not.
pub fn is_list(value: &Value) -> bool {
    matches!(value.type_name(), "list" | "tuple" | "GroupTuple")
}

pub fn length(value: &Value) -> Result<usize> {
    match value.downcast::<Lazy>().map_or(value, |lazy| &lazy.raw) {
        Value::Str(text) => Ok(text.chars().count()),
        Value::Bytes(bytes) => Ok(bytes.len()),
        Value::List(items) | Value::Tuple(items) => Ok(items.len()),
        Value::Map(entries) => Ok(entries.len()),
        _ => match iterate(value) {
            Err(_) if Marker::of(value).is_none() && shallow(value).is_ok() => {
                Err(Error::failed(format!("object of type '{}' has no len()", value.type_name())))
            }
            items => Ok(items?.len()),
        },
    }
}

/// What a `for` loop would go through.
pub fn iterate(value: &Value) -> Result<List> {
    if let Value::Object(object) = value {
        if let Some(keys) = object.keys() {
            return Ok(keys.into());
        } else if value.downcast::<LenientUndefined>().is_some() {
            return Ok(List::new());
        }
    }
    match shallow(value)? {
        Value::List(items) | Value::Tuple(items) => Ok(items),
        Value::Map(entries) => Ok(entries.keys().collect()),
        Value::Str(text) => check_items(text.len() / 4).map(|()| text.chars().map(String::from).collect()),
        Value::Bytes(bytes) => Ok(bytes.iter().copied().collect()),
        other => Err(Error::failed(format!("'{}' object is not iterable", other.type_name()))),
    }
}

/// As [`shallow`], for a filter that reads every item or entry: it fails if one of them is a marker.
pub fn whole(value: &Value) -> Result<Value> {
    let opened = shallow(value)?;
    let failure = match &opened {
        _ if opened.is_plain() => None,
        Value::Map(entries) => entries.values().find_map(Marker::of),
        other => other.as_list().and_then(|items| items.iter().find_map(Marker::of)),
    };
    failure.cloned().map_or(Ok(opened), Err)
}

/// As [`iterate`], failing if an item is a marker.
pub fn defined_items(value: &Value) -> Result<List> {
    let items = iterate(value)?;
    if items.is_plain() {
        return Ok(items);
    }
    items.iter().find_map(Marker::of).cloned().map_or(Ok(items), Err)
}

/// The value as a mapping's key.
pub fn key(value: &Value) -> Result<Value> {
    let key = resolve(value)?;
    match key {
        Value::List(_) | Value::Map(_) => Err(Error::failed(format!("unhashable type: '{}'", key.type_name()))),
        _ => Ok(key),
    }
}

/// The place that a Python index, which may count from the end, stands for.
pub(crate) fn position(index: &Value, length: usize) -> Option<usize> {
    let index = index.as_i64().or(index.as_bool().map(i64::from))?;
    let at = if index < 0 {
        length.checked_sub(usize::try_from(index.unsigned_abs()).ok()?)?
    } else {
        usize::try_from(index).ok()?
    };
    (at < length).then_some(at)
}

/// Python's `value[key]`, or `None` if there is no such entry.
pub fn entry(value: &Value, key: &Value) -> Result<Option<Value>> {
    Ok(match value {
        Value::Map(entries) => entries.get(key).cloned(),
        Value::List(items) | Value::Tuple(items) => position(key, items.len()).map(|at| items[at].clone()),
        Value::Str(text) => {
            position(key, text.chars().count()).and_then(|at| text.chars().nth(at)).map(|c| c.to_string().into())
        }
        Value::Bytes(bytes) => position(key, bytes.len()).map(|at| bytes[at].into()),
        Value::Object(object) if object.is_mapping() => match object.get(key) {
            Ok(found) => found,
            Err(error) => Some(capture(Err(error))?),
        },
        Value::Object(object) => {
            if let Some((lazy, items)) = value.downcast::<Lazy>().and_then(|lazy| Some((lazy, lazy.raw.as_list()?))) {
                position(key, items.len()).map(|at| lazy.entry(at, &items[at])).transpose()?
            } else if let Some(found) = object.get(key)? {
                Some(found)
            } else {
                match shallow(value)? {
                    Value::Object(_) => None,
                    opened => entry(&opened, key)?.map(|found| Markup::like(value, found)),
                }
            }
        }
        _ => None,
    })
}

/// The positions that a Python slice takes from a sequence of this length.
fn positions(length: usize, bounds: &[Value; 3]) -> Result<impl Iterator<Item = usize>> {
    let read = |bound: &Value| match resolve(bound)? {
        Value::None => Ok(None),
        Value::Int(number) => Ok(Some(number.clamp(i64::MIN.into(), i64::MAX.into()))),
        Value::BigInt(digits) => Ok(Some(if digits.is_negative() { i64::MIN } else { i64::MAX }.into())),
        Value::Bool(flag) => Ok(Some(flag.into())),
        _ => Err(Error::failed("slice indices must be integers or None")),
    };
    let length = length as i128;
    let step = read(&bounds[2])?.unwrap_or(1);
    if step == 0 {
        return Err(Error::failed("slice step cannot be zero"));
    }
    let (low, high) = if step > 0 { (0, length) } else { (-1, length - 1) };
    let place = |bound: i128| (if bound < 0 { bound + length } else { bound }).clamp(low, high);
    let start = read(&bounds[0])?.map_or(if step > 0 { low } else { high }, place);
    let stop = read(&bounds[1])?.map_or(if step > 0 { high } else { low }, place);
    let places = std::iter::successors(Some(start), move |at| Some(at + step));
    Ok(places.take_while(move |at| if step > 0 { *at < stop } else { *at > stop }).map(|at| at as usize))
}

/// Python's `value[start:stop:step]`.
pub fn slice(value: &Value, bounds: &[Value; 3]) -> Result<Value> {
    if Marker::of(value).is_some() {
        return Ok(value.clone());
    }
    Ok(match shallow(value)? {
        Value::List(items) => positions(items.len(), bounds)?.map(|at| &items[at]).collect(),
        Value::Tuple(items) => Value::Tuple(positions(items.len(), bounds)?.map(|at| &items[at]).collect()),
        Value::Bytes(bytes) => Value::Bytes(positions(bytes.len(), bounds)?.map(|at| bytes[at]).collect()),
        Value::Str(text) => {
            let chars: Vec<char> = text.chars().collect();
            Markup::like(value, positions(chars.len(), bounds)?.map(|at| chars[at]).collect::<String>().into())
        }
        other => return Err(Error::failed(format!("'{}' object is not subscriptable", other.type_name()))),
    })
}

pub fn tuple(items: impl IntoIterator<Item = impl Into<Value>>) -> Value {
    Value::Tuple(items.into_iter().collect())
}
