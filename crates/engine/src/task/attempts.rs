//! Tries an item until its `until` holds, and lets `changed_when` and `failed_when` judge each try.

use std::time::Duration;

use churten_events::{Event, Status};
use churten_value::{Error, Map, Result, Value, map};

use super::call::Step;
use super::verdict::add_item;
use super::{Call, Verdict};
use crate::actions::{self, Plan};
use crate::facts;

pub(super) fn finish(call: &mut Call<'_>, step: Step) -> Verdict {
    match step {
        Step::Over(verdict) => verdict,
        Step::Act(plan) => try_until(call, plan).unwrap_or_else(|error| Verdict::from_error(error, call.job.task)),
    }
}

fn try_until(call: &mut Call<'_>, mut plan: Plan) -> Result<Verdict> {
    let written = &call.job.task.written;
    let usual = if written.until.is_empty() { 0.0 } else { 3.0 };
    let retries = call.number("retries", &written.retries)?.unwrap_or(usual) as u64;
    let delay = call.number("delay", &written.delay)?.map_or(5.0, |delay| if delay < 0.0 { 1.0 } else { delay });
    let mut attempt = 1;
    loop {
        let mut verdict = match plan {
            Plan::Request(request) => call.perform(*request)?,
            Plan::Here(act) | Plan::Talk(act) => act(call)?,
        };
        if retries > 0 && !verdict.is_final {
            verdict.data.insert("attempts", attempt);
        }
        judge(call, &mut verdict);
        if retries == 0 || verdict.is_final {
            return Ok(verdict);
        }
        let done = match written.until.is_empty() {
            true => verdict.status() != Status::Failed,
            false => holds(call, &verdict.data, &written.until)
                .map_err(|error| error.context("An 'until' expression failed."))?,
        };
        if done {
            return Ok(verdict);
        }
        if attempt > retries {
            verdict.data.insert("attempts", retries);
            let reason = verdict.data.get("msg").filter(|message| message.is_truthy()).map(Value::to_string);
            let error =
                Error::failed(reason.unwrap_or_else(|| format!("The condition did not hold after {retries} retries.")));
            // `failed_when` has the last word, even over a condition that never held.
            if verdict.data.get("failed_when_result") != Some(&false.into()) {
                verdict.data.insert("failed", true);
                verdict.error.get_or_insert(error);
            }
            return Ok(verdict);
        }
        verdict.data.update(&map! { "retries" => retries.saturating_add(1), "attempts" => attempt + 1 });
        call.scope.item.iter().for_each(|item| add_item(&mut verdict.data, item));
        call.run().emit(&Event::Retry { outcome: &call.outcome(&verdict), left: retries - attempt });
        call.run().sleep(Duration::try_from_secs_f64(delay).unwrap_or(Duration::MAX))?;
        attempt += 1;
        plan = actions::plan(call)?;
    }
}

/// Whether all of some conditions hold, with `result` as the task's latest.
pub(super) fn holds(call: &mut Call<'_>, result: &Map, conditions: &[Value]) -> Result<bool> {
    let mut result = result.clone();
    call.scope.item.iter().for_each(|item| add_item(&mut result, item));
    call.scope.progress.iter().for_each(|progress| progress.propose(&result));
    call.refresh();
    for condition in conditions {
        if !call.templar.condition(condition).map_err(|error| error.at(condition.origin()))? {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Shows a try's variables to the rest of the task, and applies the task's conditions to it.
pub(super) fn judge(call: &mut Call<'_>, verdict: &mut Verdict) {
    if verdict.is_final {
        return;
    }
    carry(call, verdict);
    let written = &call.job.task.written;
    if verdict.data.is_set("skipped") {
        return;
    }
    for (keyword, key, conditions) in
        [("changed_when", "changed", &written.changed_when), ("failed_when", "failed", &written.failed_when)]
    {
        if conditions.is_empty() {
            continue;
        }
        match holds(call, &verdict.data, conditions) {
            Ok(holds) => {
                verdict.data.update(&map! { key => holds, format!("{keyword}_result") => holds });
                match (key, holds) {
                    ("failed", false) => verdict.suppress_error(keyword),
                    ("failed", true) if verdict.error.is_none() => {
                        verdict.fail(
                            Error::failed("A 'failed_when' expression evaluated to 'True'.").at(conditions[0].origin()),
                        );
                    }
                    ("failed", true) => {
                        let exception = verdict.data.get("exception").cloned();
                        verdict.data.insert("failed_when_suppressed_exception", exception);
                    }
                    _ => {}
                }
            }
            Err(error) => return condition_failed(verdict, keyword, error),
        }
    }
}

pub(super) fn condition_failed(verdict: &mut Verdict, keyword: &str, error: Error) {
    verdict.data.insert(format!("{keyword}_result"), error.to_string());
    verdict.suppress_error(keyword);
    verdict.fail(error.context(format!("A '{keyword}' expression failed.")));
}

fn carry(call: &Call<'_>, verdict: &Verdict) {
    let written = &call.job.task.written;
    let lists = [&written.until, &written.changed_when, &written.failed_when];
    let may_be_read = written.source.is_some()
        || written.retries.is_some()
        || lists.iter().any(|conditions| !conditions.is_empty())
        || written.register.iter().any(|projection| projection.expression.is_some());
    let Some(progress) =
        call.scope.progress.as_ref().filter(|_| may_be_read && !(call.delegate_facts && call.delegate().is_some()))
    else {
        return;
    };
    if let Some(new) = &verdict.changes.facts {
        let known = call.scope.defined("ansible_facts").ok().flatten();
        let mut all = known.as_ref().and_then(Value::as_map).cloned().unwrap_or_default();
        call.run().combine(&mut all, &facts::without_prefix(new));
        progress.carry(&facts::top_level(new, call.run()));
        progress.carry(&map! { "ansible_facts" => all });
    }
    verdict.changes.included.iter().chain(&verdict.changes.set).for_each(|variables| progress.carry(variables));
}
