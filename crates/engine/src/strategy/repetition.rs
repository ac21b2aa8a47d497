//! What a retried block or include and a looped block share: their variables, and the way in which they fail a host.

use std::sync::Arc;

use churten_builtins::Templar;
use churten_events::{Event, Outcome, Status};
use churten_playbook::Keyword;
use churten_value::{Error, Result, Value};

use super::batch::Batch;
use super::frame::{Enclosing, Member, Members, Stack};
use super::results::{self, HostResult};
use super::task_round::{TaskRound, describe};
use crate::plan::Task;
use crate::result::{ActionResult, TaskResult, censored};

pub(super) struct Failure {
    pub member: Member,
    pub error: Error,
    /// Where a resumed run takes the host up.
    pub journal_position: usize,
}

impl Failure {
    pub fn here(batch: &Batch<'_>, member: &Member, error: Error) -> Self {
        Self { member: member.clone(), error, journal_position: batch.journal_position(&member.host) }
    }
}

/// The variables at `task`, with the item that the member is at if the task is a loop.
pub(super) fn templar(batch: &Batch<'_>, task: &Task, member: &Member) -> Result<Templar> {
    let mut scope = batch.scope(task, member)?;
    scope.item = member.include_items.at(task.included_depth()).cloned();
    Ok(scope.templar())
}

pub(super) fn all_hold(keyword: &str, conditions: &[Value], templar: &Templar) -> Result<bool> {
    for condition in conditions {
        let explain =
            |error: Error| error.context(format!("The '{keyword}' expression failed.")).at(condition.origin());
        if !templar.condition(condition).map_err(explain)? {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Starts the task in the events, so that what follows is shown under its name.
pub(super) fn announce(
    batch: &Batch<'_>,
    task: &Arc<Task>,
    members: &Members,
    templar: &Templar,
) -> Arc<churten_events::Task> {
    let shown = describe(batch, task, members, &task.action, templar);
    batch.run().emit(&Event::TaskStart(&shown));
    shown
}

/// Fails each host with its error, as if `task` had run and failed.
pub(super) fn fail_hosts(
    batch: &Batch<'_>,
    task: &Arc<Task>,
    failures: Vec<Failure>,
    enclosing: Enclosing,
    stack: &mut Stack,
) -> Result<()> {
    let members: Members = failures.iter().map(|failure| failure.member.clone()).collect();
    let Some(first) = members.first() else { return Ok(()) };
    let first_templar = templar(batch, task, first)?;
    let shown = announce(batch, task, &members, &first_templar);
    let round = TaskRound::new(batch, task, &task.action, shown, &first_templar, enclosing)?;
    let mut host_results = Vec::new();
    for Failure { member, error, journal_position } in failures {
        let mut result = TaskResult::new(Status::Failed);
        let ignore_errors = task.context.flag(Keyword::IgnoreErrors, &templar(batch, task, &member)?);
        result.is_ignored = matches!(ignore_errors, Ok(Some(true)));
        if !result.is_ignored {
            batch.note_failure(&member.host, journal_position, enclosing.failure_handling());
        }
        let data = ActionResult::refusal(error.to_string()).data;
        let host_task = batch.host_task(task, &round.shown, &member);
        let outcome = if round.shown.no_log {
            host_task.outcome(Status::Failed, censored(&data))
        } else {
            Outcome { error: Some(error.at(task.origin())), ..host_task.outcome(Status::Failed, data.clone()) }
        };
        batch.run().emit(&Event::Done(&Outcome { ignored: result.is_ignored || enclosing.is_retried, ..outcome }));
        result.failed_result = Some(data);
        host_results.push(HostResult::Finished(result));
    }
    results::apply(batch, &round, &members, host_results, enclosing, stack)
}
