//! Repeats a block or an include for each host until it passes and its `until` holds, or its `retries` are used up.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;
use std::time::Duration;

use churten_events::{Event, Status};
use churten_value::{Error, Result, Str, map};

use super::batch::{Batch, BatchEnd};
use super::frame::{Attempt, AttemptLimits, Enclosing, Frame, Member, Members, Stack, Work, running_members};
use super::repetition::{self, Failure, all_hold};
use crate::host::{Host, HostState};
use crate::keywords::render_number;
use crate::plan::{Nodes, Task, tasks_in};

/// `task` has the keywords, and `nodes` are what is repeated.
pub(super) fn begin(
    batch: &Batch<'_>,
    task: &Arc<Task>,
    nodes: &Nodes,
    members: &Members,
    enclosing: Enclosing,
    stack: &mut Stack,
) -> Result<()> {
    // Tags may have left nothing to repeat.
    if tasks_in(nodes).is_empty() {
        return Ok(());
    }
    let mut limits = HashMap::<Str, AttemptLimits>::new();
    let mut failures = Vec::new();
    for member in running_members(members).iter() {
        match read_limits(batch, task, member) {
            Ok(own) => drop(limits.insert(member.host.name.clone(), own)),
            Err(error) => failures.push(Failure::here(batch, member, error)),
        }
    }
    let entering: Vec<Member> =
        members.iter().filter(|member| limits.contains_key(&member.host.name)).cloned().collect();
    let first = Attempt { task: task.clone(), nodes: nodes.clone(), number: 1, limits: Arc::new(limits) };
    push(first, entering, enclosing, stack);
    repetition::fail_hosts(batch, task, failures, enclosing, stack)
}

fn read_limits(batch: &Batch<'_>, task: &Task, member: &Member) -> Result<AttemptLimits> {
    let templar = repetition::templar(batch, task, member)?;
    // An include has passed its conditions. Those of a block are asked again by each of its tasks.
    let is_skipped = !task.is_include() && matches!(all_hold("when", &task.context.when, &templar), Ok(false));
    let read = |name, written: &Option<_>| match render_number(name, written.as_ref(), &templar) {
        Err(_) if is_skipped => Ok(None),
        number => number,
    };
    let retries = read("retries", &task.written.retries)?.unwrap_or(3.0) as u64;
    let seconds = read("delay", &task.written.delay)?.unwrap_or(5.0);
    let delay = Duration::try_from_secs_f64(if seconds < 0.0 { 1.0 } else { seconds }).unwrap_or(Duration::MAX);
    let had_failed_for_good = batch.failed.lock().contains(&member.host.name);
    let progress = member.host.progress.lock();
    Ok(AttemptLimits {
        retries,
        delay,
        ok_count_if_skipped: if is_skipped { Some(progress.tally.ok) } else { None },
        roles_completed: progress.roles_completed.clone(),
        had_failed_for_good,
        journal_position: batch.journal_position(&member.host),
    })
}

/// The hosts for which this is the last attempt go apart from the others, since only their failures count.
fn push(attempt: Attempt, members: Vec<Member>, enclosing: Enclosing, stack: &mut Stack) {
    let (with_retries, without): (Vec<_>, Vec<_>) =
        members.into_iter().partition(|member| retries_left(&attempt, member) > 0);
    let attempt = Arc::new(attempt);
    let before_retry = Enclosing { has_rescue: true, is_retried: true, is_flush_retried: false, ..enclosing };
    for (members, inside) in [(with_retries, before_retry), (without, enclosing)] {
        let members = Members::from(members);
        if !members.is_empty() {
            stack.push(Frame::new(Work::EndOfAttempt(attempt.clone()), &members, enclosing));
            stack.push(Frame::new(Work::start_of(&attempt.nodes), &members, inside));
        }
    }
}

fn retries_left(attempt: &Attempt, member: &Member) -> u64 {
    attempt.limits.get(&member.host.name).map_or(0, |limits| limits.retries.saturating_sub(attempt.number - 1))
}

enum Verdict {
    /// The host has passed, or has stopped in a way that no attempt mends.
    Over,
    /// For the reason given.
    Retry(&'static str),
}

pub(super) fn end(
    batch: &Batch<'_>,
    attempt: &Attempt,
    members: &Members,
    enclosing: Enclosing,
    stack: &mut Stack,
) -> Result<()> {
    let mut retrying = Vec::new();
    let mut failures = Vec::new();
    for member in members.iter() {
        match judge(batch, attempt, member) {
            Ok(Verdict::Over) => {}
            Ok(Verdict::Retry(reason)) => retrying.push((member.clone(), reason)),
            Err(error) => {
                let start = attempt.limits.get(&member.host.name).map_or(0, |limits| limits.journal_position);
                failures.push(Failure { member: member.clone(), error, journal_position: start });
            }
        }
    }
    announce_retries(batch, attempt, &retrying)?;
    let mut delay = Duration::ZERO;
    for (member, _) in &retrying {
        let Some(limits) = attempt.limits.get(&member.host.name) else { continue };
        prepare_retry(member, &limits.roles_completed, enclosing);
        if !batch.is_replaying(&member.host) {
            delay = delay.max(limits.delay);
        }
    }
    let next = Attempt { number: attempt.number + 1, ..attempt.clone() };
    push(next, retrying.into_iter().map(|(member, _)| member).collect(), enclosing, stack);
    repetition::fail_hosts(batch, &attempt.task, failures, enclosing, stack)?;
    // An interruption ends the wait, and the strategy then starts nothing more.
    let _ = batch.run().sleep(delay);
    Ok(())
}

/// An error fails the host.
fn judge(batch: &Batch<'_>, attempt: &Attempt, member: &Member) -> Result<Verdict> {
    let host = &member.host;
    let has_retries = retries_left(attempt, member) > 0;
    let Some(limits) = attempt.limits.get(&host.name) else { return Ok(Verdict::Over) };
    match host.state() {
        HostState::Running => {}
        HostState::Failed if has_retries && !is_given_up(batch, host, limits) => {
            return Ok(Verdict::Retry("A task failed."));
        }
        _ => return Ok(Verdict::Over),
    }
    if limits.ok_count_if_skipped == Some(host.progress.lock().tally.ok) {
        return Ok(Verdict::Over);
    }
    let task = &attempt.task;
    if all_hold("until", &task.written.until, &repetition::templar(batch, task, member)?)? {
        Ok(Verdict::Over)
    } else if has_retries {
        Ok(Verdict::Retry("The condition did not hold."))
    } else {
        Err(Error::failed(format!("The condition did not hold after {} retries.", attempt.number - 1)))
    }
}

/// Whether the host has been stopped for another's sake during its attempts, or by a file that cannot be loaded.
fn is_given_up(batch: &Batch<'_>, host: &Host, limits: &AttemptLimits) -> bool {
    *batch.end.lock() == BatchEnd::Abort || !limits.had_failed_for_good && batch.failed.lock().contains(&host.name)
}

fn announce_retries(batch: &Batch<'_>, attempt: &Attempt, retrying: &[(Member, &str)]) -> Result<()> {
    let members: Members = retrying.iter().map(|(member, _)| member.clone()).collect();
    let Some(first) = members.first() else { return Ok(()) };
    let task = &attempt.task;
    let shown = repetition::announce(batch, task, &members, &repetition::templar(batch, task, first)?);
    for (member, reason) in retrying {
        let left = retries_left(attempt, member);
        // Ansible's callbacks take the difference of the two counts for the retries that are left.
        let retries = left.saturating_add(attempt.number);
        let data = map! { "changed" => false, "attempts" => attempt.number, "retries" => retries, "msg" => *reason };
        let outcome = batch.host_task(task, &shown, member).outcome(Status::Failed, data);
        batch.run().emit(&Event::Retry { outcome: &outcome, left });
    }
    Ok(())
}

/// A role that the last attempt completed runs again, and a flush that it cut short starts from the first handler.
fn prepare_retry(member: &Member, roles_completed: &BTreeSet<usize>, enclosing: Enclosing) {
    let mut progress = member.host.progress.lock();
    progress.state = progress.state.take_up();
    progress.roles_completed.clone_from(roles_completed);
    if !enclosing.is_flushing {
        progress.next_handler = 0;
    }
}
