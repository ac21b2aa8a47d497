//! A stack of layers of variables, and the search for a name in it. `precedence.rs` stacks the layers.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use churten_builtins::Templar;
use churten_value::{Error, ErrorKind, Map, Notice, Result, Str, Value};
use parking_lot::Mutex;

use super::play_context::PlayContext;
use super::progress::{TaskProgress, TaskVariable};
use super::read_barrier::ReadBarrier;
use super::read_log::{ReadLogger, Reading};
use crate::context::RunContext;
use crate::host::{Host, is_connection_variable};
use crate::inherit::{IncludeItems, RoleExports, TaskContext};

/// The connection variables that say on which machine a task acts, and as whom. The others, such as a password or a
/// timeout, may be mended before a run is resumed.
const IDENTIFYING_VARIABLES: [&str; 9] = [
    "ansible_become",
    "ansible_become_user",
    "ansible_connection",
    "ansible_host",
    "ansible_port",
    "ansible_ssh_host",
    "ansible_ssh_port",
    "ansible_ssh_user",
    "ansible_user",
];

#[derive(Clone)]
pub(crate) struct Scope {
    pub(super) shared: Arc<SharedScope>,
    /// The variables of the task's own loop.
    pub item: Option<Map>,
    /// What the task has done so far.
    pub progress: Option<Arc<TaskProgress>>,
    /// Whether it has the variables that say how the host is reached, where nothing defines them.
    pub sees_connection: bool,
    pub barrier: ReadBarrier,
    pub action: Option<Str>,
    /// In a delegate's scope, the host for which the task runs.
    pub on_behalf_of: Option<Str>,
    pub delegate: Option<Arc<Scope>>,
    /// Set when a variable is read that an enclosing include's loop gives.
    pub item_read: Option<Arc<AtomicBool>>,
    /// The warnings that this item's templates and action have given, for its result.
    pub notices: Option<Arc<Mutex<Vec<Notice>>>>,
    /// Set if the run keeps a journal.
    pub reads: Option<ReadLogger>,
    /// The `register` expressions that are being worked out.
    projecting: Vec<Str>,
}

/// The part of a scope that is the same for all the items of a task.
#[derive(Clone)]
pub(super) struct SharedScope {
    pub play: Arc<PlayContext>,
    /// `None` within `hostvars`, which knows nothing of the play.
    pub role_exports: Option<Arc<RoleExports>>,
    pub host: Option<Arc<Host>>,
    pub context: Option<Arc<TaskContext>>,
    pub include_items: IncludeItems,
    /// From low to high.
    pub layers: Vec<Map>,
}

impl Scope {
    pub(super) fn over(mut shared: SharedScope) -> Self {
        shared.layers.retain(|layer| !layer.is_empty());
        Self {
            shared: Arc::new(shared),
            item: None,
            progress: None,
            sees_connection: false,
            barrier: ReadBarrier::Open,
            action: None,
            on_behalf_of: None,
            delegate: None,
            item_read: None,
            notices: None,
            reads: None,
            projecting: Vec::new(),
        }
    }

    pub fn add_top_layer(&mut self, layer: Map) {
        Arc::make_mut(&mut self.shared).layers.push(layer);
    }

    pub fn run(&self) -> &RunContext {
        &self.shared.play.run
    }

    pub fn host(&self) -> Option<&Arc<Host>> {
        self.shared.host.as_ref()
    }

    pub fn templar(&self) -> Templar {
        Templar::new(&self.run().runtime, Arc::new(self.clone()))
    }

    /// Shows a notice, and keeps it for the result of the running item.
    pub fn show_notice(&self, notice: Notice) {
        if self.barrier.is_for_probe() {
            return;
        }
        if let Some(notices) = &self.notices {
            notices.lock().push(notice.clone());
        }
        self.run().notice(notice);
    }

    pub fn take_notices(&self) -> Vec<Notice> {
        self.notices.as_ref().map(|notices| std::mem::take(&mut *notices.lock())).unwrap_or_default()
    }

    /// The names of the variables that the user or a task has set.
    pub fn defined_names(&self) -> impl Iterator<Item = &Value> {
        self.shared.layers.iter().flat_map(|layer| layer.keys())
    }

    /// Each layer that defines a variable, from low to high.
    pub fn layers_with(&self, name: &str) -> impl Iterator<Item = &Map> {
        self.shared.layers.iter().filter(move |layer| layer.contains_key(name))
    }

    /// A variable that the user or a task has set, not rendered. It leaves out those that we provide.
    pub fn defined(&self, name: &str) -> Result<Option<Value>> {
        if let Some(reads) = &self.reads
            && IDENTIFYING_VARIABLES.contains(&name)
        {
            reads.note_variable(name, || self.in_layers_with_source(name));
        }
        Ok(self.of_task(name)?.or_else(|| self.in_layers(name)))
    }

    /// Whether the journal keeps track of a variable that a template reads.
    pub(super) fn is_logged(name: &str) -> bool {
        !is_connection_variable(name) || IDENTIFYING_VARIABLES.contains(&name)
    }

    pub(super) fn in_layers_with_source(&self, name: &str) -> Reading {
        match self.in_layers(name) {
            None => Reading::Undefined,
            Some(value) if self.host().is_some_and(|host| host.variables.has_from_task(name, &value)) => {
                Reading::FromTask(value)
            }
            Some(value) => Reading::Written(value),
        }
    }

    /// A variable that the running task gives itself.
    pub(super) fn of_task(&self, name: &str) -> Result<Option<Value>> {
        if let Some(value) = self.item.as_ref().and_then(|item| item.get(name)) {
            return Ok(Some(value.clone()));
        }
        let Some(progress) = &self.progress else { return Ok(None) };
        match progress.variable(name, &self.barrier)? {
            None => Ok(None),
            Some(TaskVariable::Value(value)) => Ok(Some(value)),
            Some(TaskVariable::Projection(expression)) => self.project(name, &expression),
        }
    }

    fn project(&self, name: &str, expression: &Str) -> Result<Option<Value>> {
        if self.projecting.iter().any(|outer| *outer == name) {
            let message = format!("The register expression for '{name}' refers to itself.");
            return Err(Error::failed(message).at(expression.origin()));
        }
        let mut scope = self.clone();
        scope.projecting.push(name.into());
        match scope.templar().evaluate(expression) {
            Err(error) if error.kind() == ErrorKind::Undefined => Ok(None),
            value => value.map(Some),
        }
    }

    pub(super) fn in_layers(&self, name: &str) -> Option<Value> {
        if let Some(item_read) = &self.item_read
            && self.shared.include_items.defines(name)
        {
            item_read.store(true, Ordering::Relaxed);
        }
        let mut found = self.shared.layers.iter().rev().filter_map(|layer| layer.get(name));
        match found.next()? {
            Value::Map(top) if self.run().merges_hashes() => {
                let below = found.map_while(Value::as_map).collect::<Vec<_>>();
                let merge = |low: Map, high: &Map| churten_builtins::combine(&low, high, true);
                Some(below.into_iter().rev().chain([top]).fold(Map::new(), merge).into())
            }
            value => Some(value.clone()),
        }
    }
}
