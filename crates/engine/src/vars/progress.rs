//! What a running task shows to its own templates: `_task`, the names that it registers, and facts from its items.

use std::fmt;
use std::sync::Arc;

use churten_value::{List, Map, Object, Result, Str, Value, map};
use parking_lot::Mutex;

use super::lazy_mapping::all_entries;
use super::read_barrier::ReadBarrier;
use crate::plan::Task;

pub(crate) struct TaskProgress {
    task: Arc<Task>,
    state: Mutex<State>,
}

pub(super) enum TaskVariable {
    Value(Value),
    /// An expression of `register`, which the scope evaluates.
    Projection(Str),
}

#[derive(Default)]
struct State {
    latest: Option<Map>,
    /// For a loop, the results of the items that are over.
    results: Option<List>,
    /// Whether `latest` is that of an item whose conditions are still being worked out.
    unsettled: bool,
    loop_over: bool,
    carried: Option<Map>,
}

impl TaskProgress {
    pub fn new(task: &Arc<Task>) -> Arc<Self> {
        Arc::new(Self { task: task.clone(), state: Mutex::default() })
    }

    pub fn begin_loop(&self) {
        self.state.lock().results = Some(List::new());
    }

    /// A result that `changed_when` and its kin may yet alter.
    pub fn propose(&self, result: &Map) {
        let mut state = self.state.lock();
        state.latest = Some(result.clone());
        state.unsettled = true;
    }

    /// An item's last word.
    pub fn settle(&self, result: Map) {
        let mut state = self.state.lock();
        state.latest = Some(result.clone());
        state.unsettled = false;
        state.results.get_or_insert_default().push(result);
    }

    pub fn end_loop(&self) -> Map {
        let mut state = self.state.lock();
        state.loop_over = true;
        state.loop_result().unwrap_or_default()
    }

    /// Gives the rest of the task some variables, above all others.
    pub fn carry(&self, variables: &Map) {
        self.state.lock().carried.get_or_insert_default().update(variables);
    }

    pub fn carried(&self, name: &str) -> Option<Value> {
        self.state.lock().carried.as_ref()?.get(name).cloned()
    }

    /// Replaces a carried value with what `change` makes of it. `change` owns it, and so may add to it without a copy.
    pub fn change_carried(&self, name: &str, change: impl FnOnce(Value) -> Value) -> Option<Value> {
        let mut state = self.state.lock();
        let value = state.carried.as_mut()?.to_mut().get_mut(name)?;
        *value = change(std::mem::take(value));
        Some(value.clone())
    }

    pub(super) fn names(&self) -> Vec<Str> {
        let state = self.state.lock();
        let registered = self.task.written.register.iter().filter(|_| state.latest.is_some());
        let carried = state.carried.iter().flat_map(|carried| carried.keys().map(Value::to_text));
        registered.map(|projection| projection.name.clone()).chain(carried).collect()
    }

    pub(super) fn variable(self: &Arc<Self>, name: &str, barrier: &ReadBarrier) -> Result<Option<TaskVariable>> {
        if name == "_task" {
            let current = CurrentTask { progress: self.clone(), barrier: barrier.clone() };
            return Ok(Some(TaskVariable::Value(Value::object(current))));
        }
        if let Some(projection) = self.task.written.register.iter().find(|projection| projection.name == name) {
            barrier.read_results()?;
            let result = self.state.lock().polymorphic();
            match (result, &projection.expression) {
                (None, _) => {}
                (Some(result), None) => return Ok(Some(TaskVariable::Value(result.into()))),
                (Some(_), Some(expression)) => return Ok(Some(TaskVariable::Projection(expression.clone()))),
            }
        }
        let state = self.state.lock();
        Ok(state.carried.as_ref().and_then(|carried| carried.get(name)).cloned().map(TaskVariable::Value))
    }
}

impl State {
    fn polymorphic(&self) -> Option<Map> {
        if self.loop_over { self.loop_result() } else { self.latest.clone() }
    }

    fn loop_result(&self) -> Option<Map> {
        let mut results = self.results.clone()?;
        if let Some(latest) = self.latest.as_ref().filter(|_| self.unsettled) {
            results.push(latest.clone());
        }
        let each = || results.iter().filter_map(Value::as_map);
        let any = |key| each().any(|item| item.is_set(key));
        let mut result = map! { "changed" => any("changed"), "failed" => any("failed") };
        if any("unreachable") {
            result.insert("unreachable", true);
        }
        for key in ["warnings", "deprecations"] {
            let all = each().filter_map(|item| item.get(key)?.as_list()).flatten().collect::<indexmap::IndexSet<_>>();
            if !all.is_empty() {
                result.insert(key, all.into_iter().collect::<Value>());
            }
        }
        if each().all(|item| item.is_set("skipped")) {
            result.update(&map! { "skipped" => true, "msg" => "All items skipped" });
        } else {
            result.insert("msg", if any("failed") { "One or more items failed" } else { "All items completed" });
        }
        result.insert("results", results);
        Some(result)
    }
}

struct CurrentTask {
    progress: Arc<TaskProgress>,
    barrier: ReadBarrier,
}

impl Object for CurrentTask {
    fn type_name(&self) -> &'static str {
        "CurrentTask"
    }

    fn resolve(&self) -> Result<Option<Value>> {
        all_entries(self)
    }

    fn keys(&self) -> Option<Vec<Value>> {
        Some(["result", "loop_result", "polymorphic_result"].map(Value::from).into())
    }

    fn is_mapping(&self) -> bool {
        true
    }

    fn get(&self, key: &Value) -> Result<Option<Value>> {
        self.barrier.read_results()?;
        let state = self.progress.state.lock();
        let result = match key.as_str() {
            Some("result") => state.latest.clone(),
            Some("loop_result") => state.loop_result(),
            Some("polymorphic_result") => state.polymorphic(),
            _ => None,
        };
        Ok(result.map(Value::from))
    }
}

impl fmt::Debug for CurrentTask {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.display(f)
    }
}
