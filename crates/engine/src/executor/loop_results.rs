//! Reports each item of a loop as it ends, and folds the items into the task's one result.

use churten_events::{Event, Outcome, Status};
use churten_playbook::Loop;
use churten_value::{ErrorKind, Map, Notice, Value, map};

use super::growing_fact::GrowingFact;
use super::item::{Item, RunningTask};
use super::single_result::{add_effects, announce_diff, announce_end, register, rendered_connection};
use crate::host::VariableChanges;
use crate::plan::{Builtin, Task};
use crate::render::HostTask;
use crate::result::{ActionResult, IncludeRequest, TaskResult, add_loop_variables, censored};
use crate::vars::{PossibleReads, Scope};

pub(super) struct LoopResults<'a> {
    host_task: HostTask<'a>,
    scope: &'a Scope,
    task_result: TaskResult,
    /// Whether anything could read an earlier item's facts from the loop's results.
    keeps_facts: bool,
    growing_fact: Option<&'a GrowingFact>,
    has_set_growing_fact: bool,
    /// Each of these holds for the task if it held for any item.
    is_hidden: bool,
    has_failed: bool,
    ignore_errors: bool,
    ignore_unreachable: bool,
    has_replayed: bool,
    has_run: bool,
    /// The statuses of the items that failed or were unreachable, and were not ignored themselves.
    unignored: Vec<Status>,
    /// Of the last item.
    delegate_label: Option<String>,
    /// Those of the last item, which `register`'s expressions see.
    loop_variables: Option<Map>,
    /// The failure that ended the loop, and stands for all of it.
    replacement: Option<ActionResult>,
}

impl<'a> LoopResults<'a> {
    pub fn new(running: &'a RunningTask<'a>, scope: &'a Scope) -> Self {
        let host_task = running.host_task;
        if let Some(progress) = &scope.progress {
            progress.begin_loop();
        }
        Self {
            host_task,
            scope,
            task_result: TaskResult::new(Status::Ok),
            keeps_facts: may_read_earlier_facts(host_task.task, scope),
            growing_fact: running.growing_fact.as_ref(),
            has_set_growing_fact: false,
            is_hidden: false,
            has_failed: false,
            ignore_errors: false,
            ignore_unreachable: false,
            has_replayed: false,
            has_run: false,
            unignored: Vec::new(),
            delegate_label: None,
            loop_variables: None,
            replacement: None,
        }
    }

    /// `value` is the item itself, and `position` its place in the loop.
    pub fn add(&mut self, position: usize, value: Value, item: &mut Item<'_>, mut result: ActionResult) {
        let variables = item.vars.scope.item.clone().unwrap_or_default();
        result.settle(self.host_task.run().config.rules());
        add_loop_variables(&mut result.data, &variables);
        // The label may read what the item registers, and may add a warning to it.
        if let Some(progress) = &self.scope.progress
            && item.task().written.loop_control.label.is_some()
        {
            progress.propose(&result.data);
        }
        let label = label(item, &mut result).unwrap_or(value);
        result.list_notices(&item.vars.scope.take_notices());
        if let Some(progress) = &self.scope.progress {
            let kept = if self.keeps_facts { result.data.clone() } else { without_bulk(&result.data) };
            progress.settle(kept);
        }
        let mut outcome = Outcome { label: Some(label.clone()), ..item.outcome(&result) };
        if matches!(outcome.status, Status::Failed | Status::Unreachable) && !outcome.ignored {
            self.unignored.push(outcome.status);
        }
        outcome.ignored |= self.host_task.failure_handling.is_retried && outcome.status == Status::Failed;
        announce_diff(item, &result, &outcome);
        self.host_task.run().emit(&Event::Item(&outcome));
        match (outcome.status, result.include.take()) {
            (Status::Ok, Some(target)) => {
                self.task_result.includes.push(IncludeRequest { target, item: Some((variables, label)), position });
            }
            (Status::Failed, _) => self.task_result.rendered_keywords = rendered_connection(item),
            _ => {}
        }
        self.has_replayed |= outcome.replayed;
        self.has_run |= !outcome.replayed;
        self.has_failed |= outcome.status == Status::Failed;
        self.delegate_label = outcome.delegate;
        self.loop_variables = item.vars.scope.item.clone();
        self.is_hidden |= item.hides(&result);
        self.ignore_errors |= item.rendered.ignore_errors;
        self.ignore_unreachable |= item.rendered.ignore_unreachable;
        if self.growing_fact.is_some() {
            // Holding each version of the fact would make the next item copy it.
            self.has_set_growing_fact |= result.changes.set.take().is_some();
        }
        add_effects(&mut self.task_result, item, result);
    }

    pub fn is_ended_by(&self, result: &ActionResult) -> bool {
        result.is_evaluation_error && self.host_task.run().config.rules().errors_end_the_loop
    }

    /// Makes one item's failure the whole task's result. What the earlier items asked of the engine is forgotten.
    pub fn replace_with(&mut self, item: &Item<'_>, mut failure: ActionResult) {
        failure.settle(self.host_task.run().config.rules());
        let outcome = item.outcome(&failure);
        self.has_replayed |= outcome.replayed;
        self.has_run |= !outcome.replayed;
        failure.error = outcome.error;
        self.delegate_label = outcome.delegate;
        self.task_result = TaskResult::new(Status::Ok);
        self.is_hidden |= item.hides(&failure);
        self.ignore_errors = item.rendered.ignore_errors;
        self.unignored.clear();
        self.has_set_growing_fact = false;
        self.replacement = Some(failure);
    }

    pub fn finish(mut self) -> TaskResult {
        let data = self.scope.progress.as_ref().map(|progress| progress.end_loop()).unwrap_or_default();
        let rules = self.host_task.run().config.rules();
        if let (Some(fact), Some(progress), true) = (self.growing_fact, &self.scope.progress, self.has_set_growing_fact)
        {
            let set = Some(map! { &fact.name => progress.carried(&fact.name) });
            self.task_result.changes.push((None, VariableChanges { set, ..VariableChanges::default() }));
        }
        let is_replaced = self.replacement.is_some();
        let mut result = self.replacement.unwrap_or_else(|| {
            let mut result = ActionResult { data, is_excused: !self.has_failed, ..ActionResult::default() };
            result.settle_loop(rules);
            result
        });
        let mut scope = self.scope.clone();
        scope.item = self.loop_variables;
        self.task_result.registered = register(self.host_task, &scope, &mut result);
        let status = result.status();
        let mut shown = result.data.clone();
        if self.is_hidden && is_replaced {
            shown = censored(&shown);
        } else if self.is_hidden {
            let items = shown.get("results").and_then(Value::as_list).cloned().unwrap_or_default();
            shown = censored(&shown);
            shown.insert("results", items.iter().filter_map(Value::as_map).map(censored).collect::<Value>());
        }
        let is_ignored_by_any =
            status == Status::Failed && self.ignore_errors || status == Status::Unreachable && self.ignore_unreachable;
        let ignored =
            is_ignored_by_any && !(rules.loops_ignore_errors_item_by_item && self.unignored.contains(&status));
        let outcome = Outcome {
            delegate: self.delegate_label,
            // Ansible's callback takes `with_items: ""` for no loop.
            looped: !is_replaced
                && !matches!(&self.host_task.task.written.source, Some(Loop::With { terms, .. }) if !terms.is_truthy()),
            ignored,
            replayed: self.has_replayed && !self.has_run,
            error: if self.is_hidden { None } else { result.error },
            ..self.host_task.outcome(status, shown)
        };
        announce_end(self.host_task, self.task_result, outcome, result.data)
    }
}

/// `None` if the item is its own label.
pub(super) fn label(item: &mut Item<'_>, result: &mut ActionResult) -> Option<Value> {
    if item.hides(result) {
        return Some("(censored due to no_log)".into());
    }
    let written = item.task().written.loop_control.label.as_ref().filter(|label| label.is_truthy())?;
    item.vars.open_barrier();
    item.vars.templar.render(written).unwrap_or_else(|error| {
        let message = format!("Failed to template loop_control label: {error}");
        if error.kind() == ErrorKind::Undefined && item.vars.templar.rules().undefined_labels_fail_their_item {
            result.data.update(&map! { "failed" => true, "msg" => message });
            result.error = Some(error);
            result.is_excused = false;
            return Some(Value::None);
        }
        item.vars.scope.show_notice(Notice::warning(message).at(written.origin()));
        None
    })
}

fn may_read_earlier_facts(task: &Task, scope: &Scope) -> bool {
    let written = &task.written;
    if !task.is(Builtin::SetFact) || !written.register.is_empty() {
        return true;
    }
    let mut reads = PossibleReads::default();
    reads.add_value(&written.args.clone().into(), scope);
    let conditions = [
        &task.context.when,
        &written.changed_when,
        &written.failed_when,
        &written.until,
        &written.loop_control.break_when,
    ];
    for condition in conditions.into_iter().flatten().filter_map(Value::as_text) {
        reads.add_expression(condition, scope);
    }
    reads.variables.contains("_task")
}

/// A `set_fact` item's result without the long lists and mappings that it set, each of which is a copy.
fn without_bulk(result: &Map) -> Map {
    let is_bulky = |value: &Value| match value {
        Value::List(items) => items.len() > 64,
        Value::Map(entries) => entries.len() > 64,
        Value::Str(text) => text.len() > 4096,
        _ => false,
    };
    let mut kept = result.clone();
    if result.get("ansible_facts").and_then(Value::as_map).is_some_and(|facts| facts.values().any(is_bulky)) {
        kept.remove("ansible_facts");
    }
    kept
}
