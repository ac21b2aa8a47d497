//! Says why a variable could not be rendered: the cycle that it is in, or the variables that led to an undefined one.

use std::cell::RefCell;
use std::sync::Arc;

use churten_jinja::Marker;
use churten_value::{Error, ErrorKind, Result, Str, Value, nearest};

use crate::Scope;

const TRAIL: &str = "It was reached through ";

/// A template that is being rendered on this thread.
struct ActiveTemplate {
    scope: *const (),
    text: Str,
    name: Option<Box<str>>,
}

thread_local! {
    static ACTIVE: RefCell<Vec<ActiveTemplate>> = const { RefCell::new(Vec::new()) };
}

/// Renders, unless this very text is already being rendered in this scope.
pub(crate) fn without_cycle(
    scope: &Arc<dyn Scope>,
    name: Option<&str>,
    text: &Str,
    render: impl FnOnce() -> Result<Value>,
) -> Result<Value> {
    let entered = ActiveTemplate { scope: Arc::as_ptr(scope).cast(), text: text.clone(), name: name.map(Box::from) };
    ACTIVE.with_borrow_mut(|active| {
        match active.iter().position(|outer| outer.scope == entered.scope && outer.text.as_ptr() == text.as_ptr()) {
            Some(start) => {
                let label = |step: &ActiveTemplate| {
                    step.name.as_deref().map_or_else(|| Value::from(&step.text).repr(), str::to_owned)
                };
                let steps: Vec<String> = active[start..].iter().chain([&active[start]]).map(label).collect();
                Err(Error::failed(format!("Recursive loop detected in template: {}.", steps.join(" -> "))))
            }
            None => {
                active.push(entered);
                Ok(())
            }
        }
    })?;
    let rendered = render();
    ACTIVE.with_borrow_mut(Vec::pop);
    rendered
}

/// Says what was being done when an operator or a method failed, whose error says nothing of that.
pub(crate) fn name_the_step(value: Value, step: &str) -> Value {
    match Marker::of(&value) {
        Some(error) if error.kind() == ErrorKind::Failed && error.origin().is_none() && error.chain().count() == 1 => {
            Value::object(Marker(error.clone().context(step)))
        }
        _ => value,
    }
}

/// Gives a marker the position of the template that made it.
pub(crate) fn locate(value: Value, template: &Str) -> Value {
    match Marker::of(&value) {
        Some(error) if error.origin().is_none() => Value::object(Marker(error.clone().at(template.origin()))),
        _ => value,
    }
}

/// Notes on an undefined value that it came out of this variable.
pub(crate) fn note_variable(name: &str, value: Value) -> Value {
    let Some(error) = Marker::of(&value).filter(|error| error.kind() == ErrorKind::Undefined) else { return value };
    let help = match error.help().map(|help| help.strip_prefix(TRAIL)) {
        None => format!("{TRAIL}{name}."),
        Some(Some(rest)) => format!("{TRAIL}{name} -> {rest}"),
        Some(None) => format!("{TRAIL}{name}. {}", error.help().unwrap_or_default()),
    };
    Value::object(Marker(error.clone().with_help(help)))
}

/// The variable that an error says is undefined, for a hint. A plugin in Python says so only in words.
fn undefined_name(error: &Error) -> Option<&str> {
    error.message().strip_prefix('\'')?.strip_suffix("' is undefined")
}

/// Adds the defined variable whose name is nearest to an undefined one.
pub(crate) fn suggest(error: Error, scope: &dyn Scope) -> Error {
    let trail = error.help().unwrap_or_default();
    let Some(wrong) = undefined_name(&error).filter(|name| name.len() > 2 && !trail.contains("Did you mean")) else {
        return error;
    };
    let names = scope.variable_names();
    match nearest(wrong, names.iter().map(Str::as_str).filter(|name| *name != wrong)) {
        Some(name) => {
            let help = format!("{trail} Did you mean '{name}'?");
            error.with_help(help.trim_start())
        }
        None => error,
    }
}
