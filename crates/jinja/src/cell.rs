//! Lists and mappings that a template changes in place, with Python's sharing between names.
//! Only a template that calls a changing method pays for them, and the variables that it read stay as they were.

use churten_value::{Identity, Result, Value};
use parking_lot::Mutex;

use crate::depth;
use crate::lazy::Lazy;

#[derive(Debug)]
pub(crate) struct Cell(pub Mutex<Content>, pub Option<Identity>);

#[derive(Debug)]
pub(crate) struct Content {
    pub value: Value,
    /// Whether the lists and mappings inside are cells already.
    opened: bool,
}

/// A list or mapping in a cell of its own; any other value as it is.
pub(crate) fn share(value: Value) -> Result<Value> {
    let identity = value.identity();
    let value = match value.downcast::<Lazy>() {
        Some(lazy) => lazy.open()?,
        None => value,
    };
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

/// A loop can chain cells and namespaces to any length, and they are dropped by recursion.
impl Drop for Cell {
    fn drop(&mut self) {
        depth::with_stack(|| drop(std::mem::take(&mut self.0.get_mut().value)));
    }
}
