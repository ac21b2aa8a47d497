//! Catches a template that reads something which items still on their way could change.

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use churten_value::{Error, ErrorKind, Result, Str, Value};

use super::Scope;

#[derive(Clone)]
pub(crate) enum Gate {
    Open,
    /// Earlier items have not been answered. `local` says that they run on the controller's own files.
    Ahead {
        tripped: Arc<AtomicBool>,
        local: bool,
    },
    /// The items run side by side, so none can read another's result.
    Apart,
}

impl Gate {
    pub fn ahead(local: bool) -> Self {
        Self::Ahead { tripped: Arc::default(), local }
    }

    /// Whether what was rendered must be thrown away, whatever became of the error.
    pub fn is_tripped(&self) -> bool {
        matches!(self, Self::Ahead { tripped, .. } if tripped.load(Ordering::Relaxed))
    }

    /// Before a lookup, a file test or anything else that looks outside the variables.
    pub fn world(&self) -> Result<()> {
        let Self::Ahead { tripped, .. } = self else { return Ok(()) };
        tripped.store(true, Ordering::Relaxed);
        Err(Error::new(ErrorKind::Abort, "This item must wait for the earlier ones."))
    }

    /// Before a source file is looked for or read.
    pub fn file(&self) -> Result<()> {
        if matches!(self, Self::Ahead { local: true, .. }) { self.world() } else { Ok(()) }
    }

    /// Before the result of an earlier item is read.
    pub fn results(&self) -> Result<()> {
        if matches!(self, Self::Apart) {
            return Err(Error::new(ErrorKind::Abort, "An item reads the results of the others, which run beside it.")
                .with_help("Remove churten_loop_forks from this task, or read its results in a later one."));
        }
        self.world()
    }
}

/// What some expressions could reach, through any chain of variables, found without evaluating them.
#[derive(Default)]
pub(crate) struct Reach {
    /// A lookup or a file test.
    pub world: bool,
    pub variables: HashSet<Str>,
}

impl Reach {
    /// Adds a condition or other bare expression.
    pub fn expression(&mut self, expression: &Str, scope: &Scope) {
        let mut pending = vec![expression.clone()];
        while let Some(text) = pending.pop() {
            let reach = scope.base.stage.run.runtime.may_observe(&text);
            self.world |= reach.world;
            for name in reach.variables {
                // These lead to variables that cannot be named in advance.
                self.world |= ["hostvars", "vars", "ansible_delegated_vars"].contains(&name.as_str());
                if let Some(value) = scope.in_layers(&name).filter(|_| !self.variables.contains(&name)) {
                    templates_in(&value, &mut pending);
                }
                self.variables.insert(name);
            }
        }
    }

    pub fn value(&mut self, value: &Value, scope: &Scope) {
        let mut templates = Vec::new();
        templates_in(value, &mut templates);
        templates.iter().for_each(|template| self.expression(template, scope));
    }
}

fn templates_in(value: &Value, found: &mut Vec<Str>) {
    match value {
        _ if value.is_plain() => {}
        Value::Str(text) => found.push(text.clone()),
        Value::List(items) | Value::Tuple(items) => items.iter().for_each(|item| templates_in(item, found)),
        Value::Map(entries) => entries.values().for_each(|entry| templates_in(entry, found)),
        _ => {}
    }
}
