//! Lists and mappings that a template changes in place, with Python's sharing between names.
//! Only a template that calls a changing method pays for them, and the variables that it read stay as they were.

use churten_value::{Identity, Map, Object, Result, Value};
use parking_lot::Mutex;

use crate::lazy::Lazy;
use crate::{depth, resolve, shallow};

#[derive(Debug)]
pub(crate) struct Cell(Mutex<Content>, Option<Identity>);

#[derive(Debug)]
struct Content {
    value: Value,
    /// Whether the lists and mappings inside are cells already.
    opened: bool,
}

/// A list or mapping in a cell of its own; any other value as it is.
pub(crate) fn share(value: Value) -> Result<Value> {
    let identity = value.identity();
    let value = if value.downcast::<Lazy>().is_some() { shallow(&value)? } else { value };
    Ok(match value {
        Value::List(_) | Value::Map(_) => Value::object(Cell(Mutex::new(Content { value, opened: false }), identity)),
        Value::Tuple(items) => Value::Tuple(items.iter().cloned().map(share).collect::<Result<_>>()?),
        other => other,
    })
}

impl Cell {
    pub fn content(&self) -> Value {
        let unopened = {
            let content = self.0.lock();
            if content.opened { None } else { Some(content.value.clone()) }
        };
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

/// A loop can chain cells and namespaces to any length, and they are dropped by recursion.
impl Drop for Cell {
    fn drop(&mut self) {
        depth::with_stack(|| drop(std::mem::take(&mut self.0.get_mut().value)));
    }
}

impl Drop for Namespace {
    fn drop(&mut self) {
        depth::with_stack(|| drop(std::mem::take(self.0.get_mut())));
    }
}
