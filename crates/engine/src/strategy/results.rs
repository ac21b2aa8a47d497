//! Applies what a task left behind: variables, counts, notifications and failures. Under `linear` that waits until
//! every host has finished the task, so that no host sees another's result early.

use std::collections::HashMap;
use std::sync::Arc;

use churten_events::Status;
use churten_playbook::Keyword;
use churten_value::{Map, Result, Value, map};

use super::batch::Batch;
use super::fatal::{self, FatalCause};
use super::frame::{Enclosing, Frame, Member, Members, PendingInclude, Stack, Work};
use super::task_round::{RunsOn, TaskRound};
use super::{failed_task, flush, lost_handlers};
use crate::context::RunContext;
use crate::host::{Host, HostState};
use crate::render::FailureHandling;
use crate::result::TaskResult;

pub(super) enum HostResult {
    Finished(TaskResult),
    /// The run stopped first.
    NotRun,
    /// Churten has met a fault of its own.
    Panicked,
}

pub(super) fn apply(
    batch: &Batch<'_>,
    round: &TaskRound,
    members: &Members,
    host_results: Vec<HostResult>,
    enclosing: Enclosing,
    stack: &mut Stack,
) -> Result<()> {
    let mut failed = Vec::new();
    let mut unreachable = Vec::new();
    let mut requests = HashMap::new();
    let mut has_unexcused_failure = false;
    let mut has_lost_host = false;
    for (member, host_result) in members.iter().zip(host_results) {
        let host = &member.host;
        let result = match host_result {
            HostResult::Finished(result) => result,
            HostResult::NotRun => continue,
            HostResult::Panicked => {
                give_up_on(batch, host);
                failed.push(host.clone());
                has_unexcused_failure = true;
                continue;
            }
        };
        if round.task.is_handler && result.status == Status::Unreachable {
            lost_handlers::note(batch, round.shown.name.clone(), &host.name);
        }
        count(batch, round, member, &result, enclosing);
        apply_effects(batch, round, host, &result, enclosing)?;
        match result.status {
            Status::Failed => {
                failed.push(host.clone());
                has_unexcused_failure |= !result.is_ignored && !enclosing.is_retried;
            }
            Status::Unreachable => {
                has_lost_host = true;
                if !result.is_ignored {
                    unreachable.push(host.clone());
                }
                // As in Ansible, `ignore_unreachable` does not lift `any_errors_fatal`.
                has_unexcused_failure |= !round.task.context.may_be_on(Keyword::IgnoreErrors);
            }
            Status::Ok | Status::Changed if !result.includes.is_empty() => {
                requests.insert(host.name.clone(), result.includes);
            }
            _ => {}
        }
    }
    if !unreachable.is_empty() {
        batch.positions.lock().park(&unreachable, stack.clone());
    }
    if !requests.is_empty() {
        let include = PendingInclude { task: round.task.clone(), shown: round.shown.clone(), requests };
        stack.push(Frame::new(Work::Include(Arc::new(include)), members, enclosing));
    }
    if has_unexcused_failure && (round.any_errors_fatal || round.runs_on != RunsOn::EveryHost) {
        let is_run_once = round.runs_on == RunsOn::FirstHostForAll && !failed.is_empty();
        let cause = if is_run_once { FatalCause::RunOnce } else { FatalCause::Other };
        // No `rescue` takes up a host that is lost, so a resumed run goes live there, and spares the others.
        let handling = if has_lost_host { FailureHandling::default() } else { enclosing.failure_handling() };
        if !batch.run().config.rules().fatal_errors_end_the_run_or_nothing {
            fatal::fail_all_but(batch, &failed, cause, handling, stack);
        } else if has_lost_host || !is_taken_up(enclosing) {
            fatal::end_run_at_once(batch, &failed, stack);
            return Ok(());
        } else if is_run_once {
            fatal::fail_along_with(batch, &failed, handling, stack);
        }
    }
    fatal::check_max_fail_percentage(batch, &failed, stack);
    Ok(())
}

/// Whether a host that fails here goes straight on to a `rescue`, or to its own block's `always`.
fn is_taken_up(enclosing: Enclosing) -> bool {
    enclosing.has_rescue || enclosing.has_own_always && enclosing.block.is_some()
}

/// After a panic nothing is known of the host's state, so no `rescue` or `always` takes it up.
fn give_up_on(batch: &Batch<'_>, host: &Host) {
    host.progress.lock().tally.failed += 1;
    host.change_state(|state| state.fail().end_play());
    batch.remove_from_play_hosts(host);
    batch.fail_for_good(host);
}

/// Adds the result to the recap, and stops a host that has failed or is unreachable.
fn count(batch: &Batch<'_>, round: &TaskRound, member: &Member, result: &TaskResult, enclosing: Enclosing) {
    let mut progress = member.host.progress.lock();
    if let Some(role) = &round.task.context.role
        && !matches!(result.status, Status::Skipped | Status::Unreachable)
    {
        progress.roles_begun.insert(role.id);
    }
    match result.status {
        Status::Skipped => progress.tally.skipped += 1,
        // An include counts once for each file that the host enters.
        Status::Ok | Status::Changed if round.task.is_include() => {}
        Status::Unreachable if !result.is_ignored => {
            progress.tally.unreachable += 1;
            progress.state = HostState::Unreachable;
            drop(progress);
            batch.remove_from_play_hosts(&member.host);
        }
        Status::Failed if !result.is_ignored => {
            drop(progress);
            count_failure(batch, round, member, result, enclosing);
        }
        status => {
            progress.tally.ok += 1;
            progress.tally.ignored += u64::from(result.is_ignored);
            progress.tally.changed += u64::from(result.changed && status != Status::Unreachable);
        }
    }
}

fn count_failure(batch: &Batch<'_>, round: &TaskRound, member: &Member, result: &TaskResult, enclosing: Enclosing) {
    let host = &member.host;
    host.change_state(HostState::fail);
    if enclosing.is_retried {
        return keep_handler_due(host, enclosing);
    }
    // As in Ansible, a handler's failure counts as rescued anywhere in an outermost block that has a `rescue`.
    let counts_as_rescued = if !enclosing.is_flushing {
        enclosing.has_rescue
    } else if batch.run().config.rules().failed_handlers_never_count_as_rescued {
        false
    } else {
        enclosing.has_rescue || enclosing.outermost_has_rescue == Some(true)
    };
    if counts_as_rescued {
        host.progress.lock().tally.rescued += 1;
        let task = failed_task::describe(batch.host_task(&round.task, &round.shown, member), &result.rendered_keywords);
        let mut failed = result.failed_result.clone();
        if let (Some(failed), Some(arguments)) = (&mut failed, result.rendered_keywords.get("args"))
            && batch.run().config.rules().failed_results_have_invocation
            && crate::actions::controller_action(&round.task.action).is_none()
            && !round.shown.no_log
            && !failed.contains_key("invocation")
        {
            failed.insert("invocation", map! { "module_args" => arguments });
        }
        let (mut task, mut failed) = (Value::from(task), Value::from(failed));
        if batch.run().config.rules().variables_are_rendered_whole {
            // One template that cannot be rendered in the rescue, such as `{{ item }}`, would make all of it undefined.
            (task, failed) = (task.with_trust(false), failed.with_trust(false));
        }
        host.variables.set(&map! { "ansible_failed_task" => task, "ansible_failed_result" => failed });
    } else {
        host.progress.lock().tally.failed += 1;
        batch.remove_from_play_hosts(host);
    }
    if !enclosing.has_rescue && !enclosing.has_always {
        batch.fail_for_good(host);
    }
}

/// The next attempt may notify nothing, so a handler that has failed stays due.
fn keep_handler_due(host: &Host, enclosing: Enclosing) {
    let mut progress = host.progress.lock();
    if enclosing.is_flush_retried
        && let Some(index) = progress.next_handler.checked_sub(1)
    {
        progress.handlers_due.insert(index);
    }
}

fn apply_effects(
    batch: &Batch<'_>,
    round: &TaskRound,
    host: &Arc<Host>,
    result: &TaskResult,
    enclosing: Enclosing,
) -> Result<()> {
    let run = batch.run();
    let sharing = if round.runs_on == RunsOn::FirstHostForAll { batch.hosts } else { std::slice::from_ref(host) };
    let receivers =
        || sharing.iter().filter(|other| Arc::ptr_eq(other, host) || other.state() != HostState::Unreachable);
    if matches!(result.status, Status::Ok | Status::Changed) {
        for (delegate, changes) in &result.changes {
            match delegate {
                Some(delegate) => delegate.variables.apply(changes, run),
                None => receivers().for_each(|host| host.variables.apply(changes, run)),
            }
        }
        for stats in &result.stats {
            if stats.is_set("per_host") {
                receivers().for_each(|host| keep_stats(run, &host.name, stats));
            } else {
                keep_stats(run, "_run", stats);
            }
        }
        if result.changed {
            for name in &result.notify {
                let locate = |error: churten_value::Error| error.at(name.origin()).at(round.task.origin());
                flush::notify(batch, name, host, enclosing).map_err(locate)?;
            }
        }
    }
    if let Some(registered) = &result.registered {
        receivers().for_each(|host| host.variables.set(registered));
    }
    Ok(())
}

fn keep_stats(run: &RunContext, owner: &str, stats: &Map) {
    let mut all = run.progress.custom_stats.lock();
    let mut own = all.get(owner).and_then(Value::as_map).cloned().unwrap_or_default();
    for (name, new) in stats.get("data").and_then(Value::as_map).into_iter().flatten() {
        let sum = match (own.get(name).filter(|_| stats.is_set("aggregate")), new) {
            (None, _) => new.clone(),
            (Some(old), _) if old.is_integer() && new.is_integer() => {
                (old.to_big_int().unwrap_or_default() + new.to_big_int().unwrap_or_default()).into()
            }
            (Some(Value::Float(old)), Value::Float(new)) => (old + new).into(),
            (Some(Value::Str(old)), Value::Str(new)) => format!("{old}{new}").into(),
            (Some(Value::List(old)), Value::List(new)) => old.iter().chain(new).collect(),
            (Some(Value::Map(old)), Value::Map(new)) => churten_builtins::combine(old, new, true).into(),
            (Some(old), _) => old.clone(),
        };
        own.insert(name, sum);
    }
    all.insert(owner, own);
}
