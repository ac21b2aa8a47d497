//! What `value.__class__` gives in the releases that let templates read it. Roles use its `__name__` to test a type.

use std::fmt;

use churten_value::{Object, Result, Str, Value};

#[derive(Debug)]
pub(crate) struct Class(pub Str);

impl Object for Class {
    fn type_name(&self) -> &'static str {
        "type"
    }

    fn resolve(&self) -> Result<Option<Value>> {
        Ok(None)
    }

    fn get(&self, key: &Value) -> Result<Option<Value>> {
        Ok(if key.as_str() == Some("__name__") { Some((&self.0).into()) } else { None })
    }

    fn display(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "<class '{}'>", self.0)
    }
}
