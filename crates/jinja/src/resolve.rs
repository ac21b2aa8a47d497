//! The ways from any value, such as a lazy list or a cell, back to an ordinary one.

use std::sync::Arc;

use churten_value::{Error, Identity, Map, Object, Result, Value, check_depth};

use crate::cell::Cell;
use crate::lazy::Lazy;
use crate::{Marker, capture, depth, is_omit};

/// Variables that each hold the next one twice would otherwise be rendered for ever.
const MAX_OPENED: usize = 2_000_000;

impl Object for Lazy {
    fn type_name(&self) -> &'static str {
        self.raw.type_name()
    }

    fn resolve(&self) -> Result<Option<Value>> {
        finish(&self.open()?, Finalization::Printed, &Err)
    }

    fn keys(&self) -> Option<Vec<Value>> {
        Some(self.raw.as_map()?.keys().cloned().collect())
    }

    fn identity(&self) -> Option<Identity> {
        self.identity
    }

    fn is_mapping(&self) -> bool {
        self.raw.as_map().is_some()
    }

    fn get(&self, key: &Value) -> Result<Option<Value>> {
        let found = self.raw.as_map().and_then(|entries| entries.get_full(key));
        found.map(|(index, _, raw)| self.entry(index, raw)).transpose()
    }
}

/// The value with its outermost layer made ordinary. Its items may be lazy, or markers; a marker itself fails.
pub fn shallow(value: &Value) -> Result<Value> {
    let Value::Object(object) = value else { return Ok(value.clone()) };
    if let Some(lazy) = value.downcast::<Lazy>() {
        lazy.open()
    } else if let Some(cell) = value.downcast::<Cell>() {
        Ok(cell.content())
    } else if let Some(keys) = object.keys() {
        let entry = |key: Value| Ok((key.clone(), capture(object.get(&key).map(Option::unwrap_or_default))?));
        Ok(Value::Map(keys.into_iter().map(entry).collect::<Result<_>>()?))
    } else {
        Ok(object.resolve()?.unwrap_or_else(|| value.clone()))
    }
}

/// The value made ordinary at every depth. The first marker in it fails; `omit` and tuples stay.
pub fn resolve(value: &Value) -> Result<Value> {
    Ok(finish(value, Finalization::Operand, &Err)?.unwrap_or_default())
}

/// What a value is made ordinary for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Finalization {
    /// An operator or a filter.
    Operand,
    /// A filter that can write vaulted text as it is.
    Vaulted,
    /// Part of a text: `omit` drops out, and tuples become lists.
    Printed,
    /// A template's result: as for text, and what no variable can hold is refused.
    Stored,
}

/// The ordinary value, or `None` for `omit`. `failure` decides what becomes of a marker.
pub fn finish(value: &Value, purpose: Finalization, failure: &dyn Fn(Error) -> Result<Value>) -> Result<Option<Value>> {
    Finalizer { purpose, failure, opened: 0.into() }.value(value, 0)
}

struct Finalizer<'a> {
    purpose: Finalization,
    failure: &'a dyn Fn(Error) -> Result<Value>,
    opened: std::cell::Cell<usize>,
}

impl Finalizer<'_> {
    fn is_output(&self) -> bool {
        matches!(self.purpose, Finalization::Printed | Finalization::Stored)
    }

    fn value(&self, value: &Value, level: usize) -> Result<Option<Value>> {
        if value.is_plain() && !(self.is_output() && value.holds_tuple()) {
            return Ok(Some(value.clone()));
        }
        check_depth(level).map_err(|error| error.context("Recursive loop detected in template"))?;
        self.opened.set(self.opened.get() + usize::from(!value.is_plain()));
        if self.opened.get() > MAX_OPENED {
            return Err(Error::failed(format!("A value has more parts to render than the limit of {MAX_OPENED}.")));
        }
        let finished = depth::with_stack(|| match value {
            Value::List(items) | Value::Tuple(items) => {
                let items = items.iter().filter_map(|item| self.value(item, level + 1).transpose());
                let items = items.collect::<Result<_>>()?;
                let is_tuple = matches!(value, Value::Tuple(_)) && !self.is_output();
                Ok(Some(if is_tuple { Value::Tuple(items) } else { Value::List(items) }))
            }
            Value::Map(entries) => {
                let mut finished = Map::new();
                let target = finished.to_mut();
                for (key, value) in entries {
                    target.extend(self.value(value, level + 1)?.map(|value| (key.clone(), value)));
                }
                Ok(Some(finished.into()))
            }
            Value::Object(object) => self.object(value, object, level),
            other => Ok(Some(other.clone())),
        })?;
        Ok(finished.map(|finished| match value.identity() {
            None => finished,
            identity => finished.with_identity(identity),
        }))
    }

    fn object(&self, value: &Value, object: &Arc<dyn Object>, level: usize) -> Result<Option<Value>> {
        if is_omit(value) {
            return Ok((!self.is_output()).then(|| value.clone()));
        }
        if self.purpose == Finalization::Vaulted && object.ciphertext().is_some() {
            return Ok(Some(value.clone()));
        }
        let refuse = || {
            let error = Error::failed(format!("Type '{}' is unsupported for variable storage.", object.type_name()));
            Err(if object.type_name() == "range" { error.with_help("Add `| list` after the range.") } else { error })
        };
        if object.type_name() == "range" && self.is_output() {
            return if self.purpose == Finalization::Stored { refuse() } else { Ok(Some(value.clone())) };
        }
        let opened = capture(shallow(value))?;
        if let Some(error) = Marker::of(&opened) {
            return (self.failure)(error.clone()).map(Some);
        }
        let is_time = matches!(opened.type_name(), "date" | "datetime" | "time");
        match opened {
            Value::Object(_) if self.purpose == Finalization::Stored && !is_time => refuse(),
            Value::Object(_) => Ok(Some(opened)),
            _ => self.value(&opened, level + 1),
        }
    }
}

impl Object for Cell {
    fn type_name(&self) -> &'static str {
        self.0.lock().value.type_name()
    }

    fn resolve(&self) -> Result<Option<Value>> {
        resolve(&self.content()).map(Some)
    }

    fn keys(&self) -> Option<Vec<Value>> {
        Some(self.0.lock().value.as_map()?.keys().cloned().collect())
    }

    fn identity(&self) -> Option<Identity> {
        self.1
    }

    fn is_mapping(&self) -> bool {
        self.0.lock().value.as_map().is_some()
    }

    fn get(&self, key: &Value) -> Result<Option<Value>> {
        Ok(self.content().as_map().and_then(|entries| entries.get(key)).cloned())
    }
}
