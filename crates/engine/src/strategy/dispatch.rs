//! Hands one task to the executor for each host that has reached it, `forks` of them at a time.

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use churten_events::{Event, Outcome, Status};
use churten_value::{Error, Result, Str};
use parking_lot::Mutex;

use super::batch::Batch;
use super::frame::{Enclosing, Member, Members, Stack};
use super::results::{self, HostResult};
use super::task_round::{RunsOn, TaskRound, describe, first_hosts_action};
use super::upcoming::Upcoming;
use super::{confirmation, meta};
use crate::context::catch_panic;
use crate::debugger::{Debugger, Decision, Trigger};
use crate::executor::is_quick;
use crate::host::HostState;
use crate::plan::{Builtin, Task};
use crate::render::HostTask;
use crate::result::{ActionResult, TaskResult};

/// A task on the controller that takes longer than this for one host is waiting for something.
const SLOW: Duration = Duration::from_millis(20);

pub(super) fn run_task(
    batch: &Batch<'_>,
    task: &Arc<Task>,
    members: &Members,
    enclosing: Enclosing,
    stack: &mut Stack,
) -> Result<()> {
    let run = batch.run();
    let Some(first) = members.first() else { return Ok(()) };
    // Under `free`, other hosts start nothing while one has the terminal.
    drop(run.progress.terminal_turn.lock());
    batch.play.vars_files.lock().clear();
    let templar = batch.scope(task, first)?.templar();
    let action = first_hosts_action(batch, task, &templar);
    let shown = describe(batch, task, members, &action, &templar);
    if action.is(Builtin::Meta) {
        return meta::run(batch, task, &shown, members, enclosing, stack);
    }
    if !is_stepped_into(batch, &shown, first)? {
        return Ok(());
    }
    let round = TaskRound::new(batch, task, &action, shown, &templar, enclosing)?;
    // While a scope lives, its host's variables can be changed only by copying them.
    drop(templar);
    let arrived = members;
    let mut first = first;
    let mut members = members.clone();
    if round.runs_on != RunsOn::EveryHost {
        // A host that is back in a resumed run must not repeat what another has done for all in its absence.
        first = arrived.iter().find(|member| batch.has_finished_earlier(member, task)).unwrap_or(first);
        members = Members::from([first.clone()]);
    }
    let mut host_results = within_throttle(batch, &round, || {
        run.emit(&Event::TaskStart(&round.shown));
        let skipped = confirmation::ask(batch, &round, &members)?;
        let upcoming = Upcoming::after(batch, &round, &members, stack);
        Ok::<_, Error>(execute_for_all(batch, &round, &members, &skipped, &upcoming))
    })?;
    if let Some(trigger) = round.debugger_trigger {
        for (member, host_result) in members.iter().zip(&mut host_results) {
            debug(batch, &round, trigger, member, host_result)?;
        }
    }
    run.stop.take_error()?;
    results::apply(batch, &round, &members, host_results, enclosing, stack)?;
    // The task that failed was to act for the other hosts too, so none of them may go on without it.
    if enclosing.is_retried && round.runs_on != RunsOn::EveryHost && first.host.state().has_failed() {
        arrived.iter().for_each(|member| member.host.change_state(HostState::fail_for_another));
    }
    Ok(())
}

/// Lets the person look at a result and redo its task, as often as the trigger fires. Only the last result counts.
fn debug(
    batch: &Batch<'_>,
    round: &TaskRound,
    trigger: Trigger,
    member: &Member,
    host_result: &mut HostResult,
) -> Result<()> {
    let mut debugger = Debugger::new(batch.host_task(&round.task, &round.shown, member), batch.nodes);
    while let HostResult::Finished(TaskResult { reported: Some(outcome), .. }) = host_result
        && !outcome.replayed
        && trigger.fires(debugger.host_task(), outcome)
        && debugger.stop_at(outcome)? == Decision::Redo
    {
        if let Some(journal) = batch.executor.journal() {
            journal.note_redo(&member.host, &round.task)?;
        }
        *host_result = execute(batch, round, debugger.host_task());
    }
    Ok(())
}

/// Asks, under `--step`.
fn is_stepped_into(batch: &Batch<'_>, shown: &churten_events::Task, first: &Member) -> Result<bool> {
    let run = batch.run();
    if !run.progress.is_stepping.load(Ordering::Relaxed) {
        return Ok(true);
    }
    run.sink.flush();
    let kind = if shown.handler { "HANDLER" } else { "TASK" };
    let on_host = if batch.is_lockstep() { String::new() } else { format!(" on {}", first.host.name) };
    let question = format!("Perform task: {kind}: {}{on_host} (N)o/(y)es/(c)ontinue: ", shown.name);
    let Some(answer) = run.console.ask(&question, false)? else {
        return Err(Error::failed("--step got no answer: the input has ended."));
    };
    run.emit(&Event::Banner(&question));
    match answer.trim().to_lowercase().as_str() {
        "c" | "continue" => {
            run.progress.is_stepping.store(false, Ordering::Relaxed);
            Ok(true)
        }
        "y" | "yes" => Ok(true),
        _ => Ok(false),
    }
}

/// Hosts that do not go in step reach a throttled task one by one, so they are counted.
fn within_throttle<T>(batch: &Batch<'_>, round: &TaskRound, work: impl FnOnce() -> T) -> T {
    let Some(most) = round.throttle else { return work() };
    if batch.is_lockstep() {
        return work();
    }
    let task_id = round.task.id;
    let mut counts = batch.throttled_hosts.lock();
    batch.throttle_freed.wait_while(&mut counts, |counts| counts.get(&task_id).is_some_and(|count| *count >= most));
    *counts.entry(task_id).or_default() += 1;
    drop(counts);
    let done = work();
    batch.throttled_hosts.lock().entry(task_id).and_modify(|count| *count -= 1);
    batch.throttle_freed.notify_all();
    done
}

/// One result for each member, in their order.
fn execute_for_all(
    batch: &Batch<'_>,
    round: &TaskRound,
    members: &Members,
    skipped: &HashSet<Str>,
    upcoming: &Upcoming,
) -> Vec<HostResult> {
    let run = batch.run();
    let execute_for = |member: &Member| {
        let host_task = batch.host_task(&round.task, &round.shown, member);
        execute(
            batch,
            round,
            HostTask { is_skipped: skipped.contains(&member.host.name), upcoming: &upcoming.of(member), ..host_task },
        )
    };
    let width = round.throttle.unwrap_or(usize::MAX).min(run.forks());
    let mut host_results = Vec::with_capacity(members.len());
    let mut is_quick = is_quick(&round.task);
    for (index, member) in members.iter().enumerate() {
        let is_last = index + 1 == members.len();
        if !is_quick && width > 1 && !is_last {
            break;
        }
        let start = Instant::now();
        host_results.push(execute_for(member));
        is_quick &= start.elapsed() < SLOW;
    }
    let remaining = members.len() - host_results.len();
    if remaining == 0 {
        return host_results;
    }
    let next_index = AtomicUsize::new(host_results.len());
    host_results.resize_with(members.len(), || HostResult::NotRun);
    let host_results = Mutex::new(host_results);
    run.workers.run_copies(width.min(remaining), || {
        loop {
            let index = next_index.fetch_add(1, Ordering::Relaxed);
            let Some(member) = members.get(index) else { break };
            let result = execute_for(member);
            host_results.lock()[index] = result;
        }
        run.sink.flush();
    });
    host_results.into_inner()
}

fn execute(batch: &Batch<'_>, round: &TaskRound, host_task: HostTask<'_>) -> HostResult {
    let stop = &batch.run().stop;
    if stop.is_raised() {
        return HostResult::NotRun;
    }
    let host_task = HostTask { failure_handling: round.enclosing.failure_handling(), ..host_task };
    match catch_panic(|| batch.run().progress.disturbances.around(|| batch.executor.execute(host_task))) {
        Ok(Ok(mut result)) => {
            if round.debugger_trigger.is_none() {
                // Each host's whole output would be kept until the last host has finished.
                result.reported = None;
            }
            HostResult::Finished(result)
        }
        Ok(Err(error)) => {
            stop.raise(Some(error));
            HostResult::NotRun
        }
        Err(panic) => {
            report_panic(host_task, panic);
            HostResult::Panicked
        }
    }
}

/// It renders nothing, since that may be what panicked.
fn report_panic(host_task: HostTask<'_>, panic: Error) {
    let error = if host_task.shown.no_log { Error::failed("Churten has met a fault of its own.") } else { panic };
    let data = ActionResult::from_error(error.clone()).data;
    let error = Some(error.context("Task failed.").at(host_task.task.origin()));
    host_task.run().emit(&Event::Done(&Outcome { error, ..host_task.outcome(Status::Failed, data) }));
}
