//! Lists and mappings that a template changes in place, with Python's sharing between names.
//! Only a template that calls a changing method pays for them, and the variables that it read stay as they were.

use churten_value::{MAX_DEPTH, Map, Object, Result, Value, check_depth};
use parking_lot::Mutex;

use crate::lazy::Lazy;
use crate::{resolve, shallow};

#[derive(Debug)]
pub(crate) struct Cell(Mutex<Content>);

#[derive(Debug)]
struct Content {
    value: Value,
    /// Whether the lists and mappings inside are cells already.
    opened: bool,
}

/// A list or mapping in a cell of its own; any other value as it is.
pub(crate) fn share(value: Value) -> Result<Value> {
    let value = if value.downcast::<Lazy>().is_some() { shallow(&value)? } else { value };
    Ok(match value {
        Value::List(_) | Value::Map(_) => Value::object(Cell(Mutex::new(Content { value, opened: false }))),
        Value::Tuple(items) => Value::Tuple(items.iter().cloned().map(share).collect::<Result<_>>()?),
        other => other,
    })
}

impl Cell {
    pub fn content(&self) -> Value {
        let unopened = Some(self.0.lock()).filter(|content| !content.opened).map(|content| content.value.clone());
        if let Some(mut value) = unopened {
            // A failure to render an item fails again, and is reported, when the item is read.
            let open = |item: &mut Value| *item = share(item.clone()).unwrap_or_else(|_| item.clone());
            match &mut value {
                Value::List(items) => items.to_mut().iter_mut().for_each(open),
                Value::Map(entries) => entries.to_mut().values_mut().for_each(open),
                _ => {}
            }
            *self.0.lock() = Content { value, opened: true };
        }
        self.0.lock().value.clone()
    }

    /// `change` must not read any value that could hold this cell.
    pub fn change<T>(&self, change: impl FnOnce(&mut Value) -> T) -> T {
        drop(self.content());
        change(&mut self.0.lock().value)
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

    fn is_mapping(&self) -> bool {
        self.0.lock().value.as_map().is_some()
    }

    fn get(&self, key: &Value) -> Result<Option<Value>> {
        Ok(self.content().as_map().and_then(|entries| entries.get(key)).cloned())
    }
}

/// Attributes that `set` can assign from inside a loop.
#[derive(Debug)]
pub(crate) struct Namespace(pub Mutex<Map>);

impl Object for Namespace {
    fn type_name(&self) -> &'static str {
        "Namespace"
    }

    fn resolve(&self) -> Result<Option<Value>> {
        Ok(None)
    }

    fn get(&self, key: &Value) -> Result<Option<Value>> {
        Ok(self.0.lock().get(key).cloned())
    }
}

/// Refuses a value that a loop keeps wrapping in itself. Only a few items at the ends of each level are looked at.
pub(crate) fn check_nesting(value: &Value) -> Result<()> {
    let inner = |value: &Value| {
        let value = match (value.downcast::<Cell>(), value.downcast::<Namespace>()) {
            (Some(cell), _) => cell.0.lock().value.clone(),
            (_, Some(namespace)) => namespace.0.lock().clone().into(),
            _ => value.clone(),
        };
        let items = value.as_list().into_iter().flat_map(|items| items.iter().take(4).chain(items.last()));
        let entries = value.as_map().into_iter().flat_map(|entries| entries.values().take(8));
        items.chain(entries).find(|item| matches!(item.type_name(), "list" | "tuple" | "dict" | "Namespace")).cloned()
    };
    check_depth(std::iter::successors(inner(value), inner).take(MAX_DEPTH + 1).count())
}
