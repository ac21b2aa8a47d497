//! Notes the variables and files that a task reads, so that a resumed run can tell whether they have changed.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use churten_value::{Str, Value};
use indexmap::{IndexMap, IndexSet};
use parking_lot::Mutex;

#[derive(Default)]
pub(crate) struct ReadLog {
    variables: Mutex<IndexMap<(VariableOwner, Str), Reading>>,
    files: Mutex<IndexSet<PathBuf>>,
}

/// Whose variables a scope has, as seen from a running task.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum VariableOwner {
    Task,
    Hostvars(Str),
    Delegate(Str),
}

/// A variable, not rendered.
#[derive(Clone)]
pub(crate) enum Reading {
    Undefined,
    /// From the inventory, the command line or the project's files.
    Written(Value),
    /// A fact, or what `set_fact` or `register` stored.
    FromTask(Value),
}

/// The way by which one scope writes to a task's log.
#[derive(Clone)]
pub(crate) struct ReadLogger {
    pub log: Arc<ReadLog>,
    pub owner: VariableOwner,
}

impl ReadLog {
    pub fn variables(&self) -> IndexMap<(VariableOwner, Str), Reading> {
        self.variables.lock().clone()
    }

    pub fn files(&self) -> IndexSet<PathBuf> {
        self.files.lock().clone()
    }
}

impl ReadLogger {
    pub(super) fn for_owner(&self, owner: VariableOwner) -> Self {
        Self { log: self.log.clone(), owner }
    }

    /// Only the first reading counts, since a resumed run compares it with what holds before the task.
    pub(super) fn note_variable(&self, name: &str, reading: impl FnOnce() -> Reading) {
        let key = (self.owner.clone(), Str::from(name));
        if !self.log.variables.lock().contains_key(&key) {
            let reading = reading();
            self.log.variables.lock().entry(key).or_insert(reading);
        }
    }

    pub fn note_file(&self, file: &Path) {
        self.log.files.lock().insert(file.to_owned());
    }
}
