//! Renders what can be known before a run, and finds the files that a computed name could mean.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;

use churten_builtins::outline::{HOLE, Use};
use churten_builtins::{Scope as _, Templar};
use churten_playbook::Loop;
use churten_value::{Error, Interruption, Map, Result, Str, Value, glob, map};
use parking_lot::Mutex;

use crate::host::Host;
use crate::inherit::{IncludeItems, TaskContext};
use crate::plan::Task;
use crate::vars::PlayContext;
use crate::vars::{ReadBarrier, Scope, Viewpoint, leaves};

/// Names are worked out for this many of a play's hosts, and this many of a loop's items.
pub(super) const SAMPLE: usize = 20;

/// One host's view from one place in a play.
pub(super) struct StaticScope {
    pub scope: Scope,
    /// The variables that tasks set.
    unknown: Arc<HashSet<Str>>,
    /// Every variable that has been read.
    pub read: Arc<Mutex<Vec<Str>>>,
}

/// Stops rendering at a variable that only a run can tell, so that no `default` stands in for it.
struct Unknown {
    names: Arc<HashSet<Str>>,
    below: Scope,
    read: Arc<Mutex<Vec<Str>>>,
}

impl churten_builtins::Scope for Unknown {
    fn variable(&self, name: &str) -> Result<Option<Value>> {
        self.read.lock().push(name.into());
        let is_item = self.below.item.as_ref().is_some_and(|item| item.contains_key(name));
        let reason = if self.names.contains(name) && !is_item {
            "which is set during the run"
        } else if is_fact(name) && self.below.variable(name)?.is_none_or(|value| value == Map::new().into()) {
            "which comes from the host"
        } else {
            return Ok(None);
        };
        Err(Error::interrupted(Interruption::KnownOnlyAtRunTime, format!("it reads '{name}', {reason}")))
    }

    fn variable_names(&self) -> Vec<Str> {
        Vec::new()
    }
}

/// Whether gathering could give a variable of this name.
pub(super) fn is_fact(name: &str) -> bool {
    name.starts_with("ansible_") && !crate::host::is_connection_variable(name)
}

impl StaticScope {
    pub fn new(
        play: &Arc<PlayContext>,
        host: Option<&Arc<Host>>,
        context: Option<&Arc<TaskContext>>,
        items: &IncludeItems,
        unknown: &Arc<HashSet<Str>>,
    ) -> Result<Self> {
        let mut scope =
            Scope::new(play, Viewpoint { host, context, include_items: items.clone(), role_exports: None })?;
        scope.barrier = ReadBarrier::ahead_of_turn(false);
        Ok(Self { scope, unknown: unknown.clone(), read: Arc::default() })
    }

    pub fn with_item(&self, item: Map) -> Self {
        let mut scope = self.scope.clone();
        scope.item = Some(item);
        Self { scope, unknown: self.unknown.clone(), read: self.read.clone() }
    }

    pub fn with_unknown_item(&self, task: &Task) -> Self {
        let unknown = Arc::new(self.unknown.iter().cloned().chain([loop_variable(task)]).collect());
        Self { unknown, ..self.with_item(Map::new()) }
    }

    pub fn templar(&self) -> Templar {
        let top = Unknown { names: self.unknown.clone(), below: self.scope.clone(), read: self.read.clone() };
        self.scope.templar().with_variables(top)
    }

    pub fn value(&self, written: &Value) -> Option<Value> {
        self.templar().render(written).ok().flatten()
    }

    /// The variables of each of a task's items. A task with no loop has one item, with none.
    pub fn items(&self, task: &Task) -> Option<Vec<Map>> {
        let items = match &task.written.source {
            None => return Some(vec![Map::new()]),
            Some(Loop::List(written)) => self.value(written)?.as_list()?.clone(),
            Some(Loop::With { lookup, terms }) => self.templar().loop_items(lookup, terms).ok()?,
        };
        Some(items.iter().map(|item| map! { loop_variable(task) => item }).collect())
    }

    /// What one of a task's arguments comes to, for each item.
    pub fn values(&self, task: &Task, written: &Value) -> Option<Vec<Value>> {
        let inner = |item| self.with_item(item).value(written);
        let items = self.items(task).filter(|items| !items.is_empty() && !written.is_plain());
        let Some(items) = items else {
            return Some(vec![self.with_unknown_item(task).value(written)?]);
        };
        items.into_iter().take(SAMPLE).map(inner).collect()
    }

    /// The files that fit a computed name, in a `section` such as `tasks`. Each is named as a task would name it.
    pub fn guesses(&self, play: &PlayContext, task: &Task, written: &Value, section: &str) -> Vec<Str> {
        let mut patterns = Vec::new();
        self.add_patterns(play, task, written, 0, &mut patterns);
        let folders: Vec<PathBuf> =
            self.scope.search_path().iter().flat_map(|root| [root.join(section), root.clone()]).collect();
        let mut names = Vec::new();
        for pattern in
            patterns.iter().filter(|pattern| !pattern.starts_with(['/', '~']) && !pattern.contains(['[', '?']))
        {
            // A name that is computed whole could be any file, even the playbook.
            let is_vague = pattern.split('.').next().is_some_and(|stem| stem.trim_matches(['*', '/']).is_empty());
            let is_own = |folder: &&PathBuf| !is_vague || pattern.contains('.') && folder.ends_with(section);
            let within = |folder: &PathBuf| {
                let files =
                    glob::paths(&folder.join(pattern).to_string_lossy()).into_iter().filter(|file| file.is_file());
                files.filter_map(|file| Some(Str::from(file.strip_prefix(folder).ok()?.to_str()?))).collect::<Vec<_>>()
            };
            names.extend(folders.iter().filter(is_own).map(within).find(|found| !found.is_empty()).unwrap_or_default());
        }
        names.sort();
        names.dedup();
        names
    }

    /// A name such as `{{ item }}` leads to the texts that the variable is made of, as for `first_found`.
    fn add_patterns(&self, play: &PlayContext, task: &Task, written: &Value, depth: usize, patterns: &mut Vec<String>) {
        for text in texts_in(written) {
            let Some(template) = play.run.runtime.template(text).ok().filter(|_| text.is_template()) else {
                patterns.push(text.to_string());
                continue;
            };
            patterns.extend(template.possible_texts().iter().map(|sketch| sketch.trim().replace(HOLE, "*")));
            let terms = template.mentions().strings.iter().filter(|term| term.contains('.') && !term.contains('*'));
            patterns.extend(terms.filter(|_| template.is_one_expression()).map(Str::to_string));
            for (used, _) in template.uses().into_iter().filter(|_| template.is_one_expression() && depth < 3) {
                let Use::Variable(name) = used else { continue };
                let made_of = match &task.written.source {
                    Some(Loop::List(terms) | Loop::With { terms, .. }) if name == loop_variable(task) => {
                        Some(terms.clone())
                    }
                    _ => self.scope.defined(&name).ok().flatten(),
                };
                made_of.iter().for_each(|value| self.add_patterns(play, task, value, depth + 1, patterns));
            }
        }
    }
}

pub(super) fn loop_variable(task: &Task) -> Str {
    task.written.loop_control.loop_var.as_ref().map_or("item".into(), Value::to_text)
}

/// Every string in a value, but for the keys.
pub(super) fn texts_in(value: &Value) -> Vec<&Str> {
    leaves(value).into_iter().filter_map(Value::as_text).collect()
}
