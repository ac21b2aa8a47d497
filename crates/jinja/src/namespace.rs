//! The object that Jinja's `namespace()` makes.

use churten_value::{Map, Object, Result, Value};
use parking_lot::Mutex;

use crate::depth;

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

impl Drop for Namespace {
    fn drop(&mut self) {
        depth::with_stack(|| drop(std::mem::take(self.0.get_mut())));
    }
}
