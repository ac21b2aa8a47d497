//! What a template needs from the program that renders it.

use std::sync::Arc;

use churten_value::{Error, Result, Str, Value};

use crate::ast::Placement;
use crate::{Args, Syntax, Template};

pub trait Environment {
    /// A variable's value, which may be lazy or a marker.
    fn variable(&self, name: &str) -> Result<Option<Value>>;

    fn has_filter(&self, name: &str) -> bool;

    /// Runs a filter. A failure inside it comes back as a marker.
    fn filter(&self, name: &str, input: Value, args: Args) -> Result<Value>;

    fn has_test(&self, name: &str) -> bool;

    /// Runs a test, whose result is a boolean or a marker.
    fn test(&self, name: &str, input: Value, args: Args) -> Result<Value>;

    /// Whether there is such a global function, besides Jinja's own.
    fn has_function(&self, name: &str) -> bool;

    fn call(&self, name: &str, args: Args) -> Result<Value>;

    /// The template to include, import or extend, read with the same syntax as the one that names it.
    fn load(&self, name: &str, syntax: &Syntax) -> Result<Option<Arc<Template>>>;

    /// The value of a string constant that itself looks like a template.
    fn embedded(&self, text: &Str, placement: Placement) -> Result<Value>;

    /// The outcome of a call that gave a marker: the marker itself, or its error where failures are not passed on.
    fn failed_call(&self, marker: Value) -> Result<Value>;

    /// Whether a null among a text's parts is spelt `None`, where it is usually empty.
    fn spells_none(&self) -> bool {
        false
    }

    /// What to print in place of a value that failed, or the error if rendering is strict.
    fn failure(&self, error: Error) -> Result<Value>;
}
