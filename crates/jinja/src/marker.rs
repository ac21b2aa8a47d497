//! Values that stand for the lack of one: markers, `omit`, and the result of an inline `if` with no `else`.

use std::fmt;
use std::sync::LazyLock;

use churten_value::{Error, ErrorKind, Object, Result, Value};

/// An error kept as a value. It passes through attributes, filters and calls, and fails whatever else uses it.
#[derive(Debug)]
pub struct Marker(pub Error);

impl Marker {
    pub fn of(value: &Value) -> Option<&Error> {
        value.downcast::<Self>().map(|marker| &marker.0)
    }

    pub fn is_undefined(value: &Value) -> bool {
        Self::of(value).is_some_and(|error| error.kind() == ErrorKind::Undefined)
    }
}

impl Object for Marker {
    fn type_name(&self) -> &'static str {
        if self.0.kind() == ErrorKind::Undefined { "UndefinedMarker" } else { "CapturedExceptionMarker" }
    }

    fn resolve(&self) -> Result<Option<Value>> {
        Err(self.0.clone())
    }
}

pub fn undefined(message: impl Into<String>) -> Value {
    Value::object(Marker(Error::new(ErrorKind::Undefined, message)))
}

/// Stands for a variable or an attribute that does not exist.
pub fn undefined_name(name: &str, message: String) -> Value {
    Value::object(Marker(Error::undefined(name, message)))
}

/// Turns a failure into a marker, unless it must stop the rendering.
pub fn capture(result: Result<Value>) -> Result<Value> {
    match result {
        Err(error) if error.interruption().is_none() => Ok(Value::object(Marker(error))),
        other => other,
    }
}

#[derive(Debug)]
struct Omit;

impl Object for Omit {
    fn type_name(&self) -> &'static str {
        "_OmitType"
    }

    fn resolve(&self) -> Result<Option<Value>> {
        Ok(None)
    }

    fn display(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("<<Omit>>")
    }
}

/// The value that drops out of whatever list, mapping or text holds it.
pub fn omit() -> Value {
    static OMIT: LazyLock<Value> = LazyLock::new(|| Value::object(Omit));
    OMIT.clone()
}

pub fn is_omit(value: &Value) -> bool {
    value.downcast::<Omit>().is_some()
}

/// Jinja's lenient undefined value: false, empty, and printed as nothing.
#[derive(Debug)]
pub(crate) struct LenientUndefined;

pub fn is_lenient_undefined(value: &Value) -> bool {
    value.downcast::<LenientUndefined>().is_some()
}

impl Object for LenientUndefined {
    fn type_name(&self) -> &'static str {
        "Undefined"
    }

    fn resolve(&self) -> Result<Option<Value>> {
        Ok(None)
    }

    fn display(&self, _: &mut fmt::Formatter<'_>) -> fmt::Result {
        Ok(())
    }

    fn repr(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Undefined")
    }
}
