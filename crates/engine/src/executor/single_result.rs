//! Reports a task that is no loop, and has the steps of that which a loop takes too.

use std::sync::Arc;

use churten_events::{Event, Outcome, Status};
use churten_value::{Error, Map, Str, Value, map};

use super::item::Item;
use super::retries;
use crate::connection::connection_name;
use crate::render::HostTask;
use crate::result::{ActionResult, IncludeRequest, TaskResult};
use crate::vars::Scope;

/// `scope` is the task's, which has no delegate.
pub(super) fn report(item: &Item<'_>, scope: &Scope, mut result: ActionResult) -> TaskResult {
    let mut task_result = TaskResult::new(Status::Ok);
    result.settle(item.host_task().run().config.rules());
    result.list_notices(&item.vars.scope.take_notices());
    if let Some(progress) = &scope.progress
        && !item.task().written.register.is_empty()
    {
        progress.propose(&result.data);
    }
    task_result.registered = register(item.host_task(), scope, &mut result);
    let outcome = item.outcome(&result);
    announce_diff(item, &result, &outcome);
    match (outcome.status, result.include.take()) {
        (Status::Ok, Some(target)) => task_result.includes.push(IncludeRequest { target, item: None, position: 0 }),
        (Status::Failed, _) => task_result.rendered_keywords = rendered_keywords(item),
        _ => {}
    }
    let data = result.data.clone();
    add_effects(&mut task_result, item, result);
    announce_end(item.host_task(), task_result, outcome, data)
}

pub(super) fn announce_diff(item: &Item<'_>, result: &ActionResult, outcome: &Outcome) {
    let is_wanted = item.rendered.diff || result.shows_diff;
    if is_wanted && matches!(outcome.status, Status::Ok | Status::Changed) && outcome.result.is_set("diff") {
        item.host_task().run().emit(&Event::Diff(outcome));
    }
}

/// `data` is the task's whole result, not censored.
pub(super) fn announce_end(
    host_task: HostTask<'_>,
    mut task_result: TaskResult,
    mut outcome: Outcome,
    data: Map,
) -> TaskResult {
    task_result.status = outcome.status;
    task_result.is_ignored = outcome.ignored;
    outcome.ignored |= host_task.failure_handling.is_retried && outcome.status == Status::Failed;
    host_task.run().emit(&Event::Done(&outcome));
    task_result.changed = data.is_set("changed");
    if outcome.status == Status::Failed {
        task_result.failed_result = Some(data);
    }
    task_result.reported = Some(Box::new(outcome));
    task_result
}

/// Adds an item's notifications, statistics and variables to the task's.
pub(super) fn add_effects(task_result: &mut TaskResult, item: &Item<'_>, result: ActionResult) {
    if result.is_final {
        return;
    }
    for name in &item.rendered.notify {
        if !task_result.notify.contains(name) {
            task_result.notify.push(name.clone());
        }
    }
    task_result.stats.extend(result.data.get("ansible_stats").and_then(Value::as_map).cloned());
    if result.changes.is_empty() {
        return;
    }
    let owner = if item.rendered.delegate_facts { item.vars.delegate().cloned() } else { None };
    match task_result.changes.last_mut() {
        Some((last_owner, changes)) if last_owner.as_ref().map(Arc::as_ptr) == owner.as_ref().map(Arc::as_ptr) => {
            changes.add(&result.changes, item.host_task().run());
        }
        _ => task_result.changes.push((owner, result.changes)),
    }
}

/// Works out what `register` stores. An expression that fails fails the task.
pub(super) fn register(host_task: HostTask<'_>, scope: &Scope, result: &mut ActionResult) -> Option<Map> {
    let projections = &host_task.task.written.register;
    if projections.is_empty() {
        return None;
    }
    let mut whole = Value::from(result.data.clone());
    if host_task.run().config.rules().templates_give_text {
        // What an action copies from its arguments into its result must not be rendered again.
        whole = whole.with_trust(false);
    }
    let mut registered = Map::new();
    for projection in projections {
        let name = &projection.name;
        let value = match projection.expression.as_ref().map(|expression| scope.templar().evaluate(expression)) {
            None => whole.clone(),
            Some(Ok(value)) => value,
            Some(Err(error)) => {
                let undefined = undefined_because(name, &error);
                result.fail(error.context(format!("Register projection '{name}' failed.")));
                undefined
            }
        };
        registered.insert(name, value);
    }
    Some(registered)
}

/// A template that is undefined when it is read, and says why.
fn undefined_because(name: &str, error: &Error) -> Value {
    let reason = format!("The variable '{name}' is undefined because its register expression failed: {error}");
    // The reason may quote a host, so it must stay inside the literal.
    let literal = Value::from(reason.replace(['{', '}', '\\', '\'', '"'], "`")).repr();
    Str::from(format!("{{{{ undef({literal}) }}}}")).with_trust(true).into()
}

/// What `ansible_failed_task` shows in place of the templates.
fn rendered_keywords(item: &Item<'_>) -> Map {
    let mut keywords = rendered_connection(item);
    if !item.rendered.args.is_empty() {
        keywords.insert("args", item.rendered.args.clone());
    }
    if let Some(delegate) = item.vars.delegate() {
        keywords.insert("delegate_to", &delegate.name);
    }
    if !item.rendered.notify.is_empty() {
        keywords.insert("notify", item.rendered.notify.clone());
    }
    if let Ok(delay) = retries::delay(item) {
        keywords.insert("delay", delay);
    }
    keywords
}

/// The one keyword that a loop's `ansible_failed_task` shows rendered. The others gave each item another value.
pub(super) fn rendered_connection(item: &Item<'_>) -> Map {
    match connection_name(item.host_task(), &item.vars).as_deref() {
        Ok(name @ ("local" | "ssh")) => map! { "connection" => format!("ansible.builtin.{name}") },
        _ => Map::new(),
    }
}
