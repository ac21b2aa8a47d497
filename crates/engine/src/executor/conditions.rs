//! The conditions that judge an attempt's result: `changed_when`, `failed_when`, `until` and `break_when`.

use churten_value::{Error, Map, Result, Value, map};

use super::item::Item;
use crate::host::{injected_facts, without_prefix};
use crate::result::{ActionResult, add_loop_variables};

/// Shows an attempt's variables to the rest of the task, and lets `changed_when` and `failed_when` overrule its result.
pub(super) fn apply(item: &mut Item<'_>, result: &mut ActionResult) {
    if result.is_final {
        return;
    }
    carry_variables(item, result);
    if result.data.is_set("skipped") {
        return;
    }
    let written = &item.task().written;
    if !written.changed_when.is_empty() {
        match all_hold(item, &result.data, &written.changed_when) {
            Ok(changed) => result.data.update(&map! { "changed" => changed, "changed_when_result" => changed }),
            Err(error) => return fail_attempt_for_condition(result, "changed_when", error),
        }
    }
    if written.failed_when.is_empty() {
        return;
    }
    let failed = match all_hold(item, &result.data, &written.failed_when) {
        Ok(failed) => failed,
        Err(error) => return fail_attempt_for_condition(result, "failed_when", error),
    };
    result.data.update(&map! { "failed" => failed, "failed_when_result" => failed });
    if !failed {
        result.suppress_error("failed_when");
    } else if result.error.is_none() {
        result.fail(Error::failed("A 'failed_when' expression evaluated to 'True'.").context("Action failed."));
        result.error_names_culprit = true;
    } else {
        let exception = result.data.get("exception").cloned();
        result.data.insert("failed_when_suppressed_exception", exception);
    }
}

/// Whether the loop ends with this item.
pub(super) fn apply_break_when(item: &mut Item<'_>, result: &mut ActionResult) -> bool {
    let break_when = &item.task().written.loop_control.break_when;
    // The strategy asks that of a block, after the item's tasks.
    if break_when.is_empty() || item.task().looped_block.is_some() {
        return false;
    }
    match all_hold(item, &result.data, break_when) {
        Ok(holds) => {
            result.data.insert("break_when_result", holds);
            holds
        }
        Err(error) => {
            fail_for_condition(result, "break_when", error);
            true
        }
    }
}

/// Whether all of some conditions hold, with `data` as the task's latest result.
pub(super) fn all_hold(item: &mut Item<'_>, data: &Map, conditions: &[Value]) -> Result<bool> {
    let mut data = data.clone();
    if let Some(variables) = &item.vars.scope.item {
        add_loop_variables(&mut data, variables);
    }
    if let Some(progress) = &item.vars.scope.progress {
        progress.propose(&data);
    }
    item.vars.open_barrier();
    for condition in conditions {
        if !item.vars.templar.condition(condition).map_err(|error| error.at(condition.origin()))? {
            return Ok(false);
        }
    }
    Ok(true)
}

fn fail_for_condition(result: &mut ActionResult, keyword: &str, error: Error) {
    result.data.insert(format!("{keyword}_result"), error.to_string());
    result.suppress_error(keyword);
    result.fail(error.context(format!("A '{keyword}' expression failed.")));
}

/// Until an attempt has been judged, the `msg` of a module that crashed follows its error.
fn fail_attempt_for_condition(result: &mut ActionResult, keyword: &str, error: Error) {
    fail_for_condition(result, keyword, error);
    if result.has_crashed
        && let Some(error) = &result.error
    {
        result.data.insert("msg", format!("Task failed: Module failed: {error}"));
    }
}

pub(super) fn carry_variables(item: &Item<'_>, result: &ActionResult) {
    let run = item.host_task().run();
    let written = &item.task().written;
    let may_be_read = written.source.is_some()
        || written.retries.is_some()
        || [&written.until, &written.changed_when, &written.failed_when]
            .iter()
            .any(|conditions| !conditions.is_empty())
        || written.register.iter().any(|projection| projection.expression.is_some());
    let are_the_delegates = item.rendered.delegate_facts && item.vars.delegate().is_some();
    let Some(progress) = &item.vars.scope.progress else { return };
    if !may_be_read || are_the_delegates {
        return;
    }
    if let Some(new_facts) = &result.changes.facts {
        let mut all_facts = match item.vars.scope.defined("ansible_facts") {
            Ok(Some(Value::Map(known))) => known,
            _ => Map::new(),
        };
        run.combine(&mut all_facts, &without_prefix(new_facts));
        progress.carry(&injected_facts(new_facts, run));
        progress.carry(&map! { "ansible_facts" => all_facts });
    }
    for variables in result.changes.included.iter().chain(&result.changes.set) {
        progress.carry(variables);
    }
}
