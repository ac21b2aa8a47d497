//! Makes one attempt at a planned action. This is the one place that hands a task to Python when native code cannot run it.

use churten_protocol::Reply;
use churten_transport::LinkError;
use churten_value::{Error, Result};

use super::async_job;
use super::item::{Item, NextStep};
use crate::actions::{self, ActionContext, ActionError, HostPlan};
use crate::connection::HostConnection;
use crate::plan::Builtin;
use crate::result::ActionResult;

pub(super) fn attempt(item: &Item<'_>, step: NextStep<'_>) -> Result<ActionResult> {
    let context = item.action_context();
    match step {
        NextStep::Done(result) => Ok(result),
        NextStep::OnController(action) => {
            if item.rendered.action.is(Builtin::Pause) {
                item.host_task().run().progress.disturbances.note();
            }
            action(&context)
        }
        NextStep::OnHost(connection, plan) => follow_up(item, &connection, start(&context, &connection, plan)),
    }
}

/// Ends an attempt whose request the caller has sent.
pub(super) fn finish_sent(
    item: &Item<'_>,
    connection: &HostConnection<'_>,
    reply: Result<Reply, LinkError>,
) -> ActionResult {
    if !reply.as_ref().is_ok_and(Reply::is_nothing_to_change) {
        item.host_task().run().progress.disturbances.note();
    }
    let started = actions::result_of_reply(&item.action_context(), reply);
    follow_up(item, connection, started).unwrap_or_else(ActionResult::from_error)
}

fn start(
    context: &ActionContext<'_>,
    connection: &HostConnection<'_>,
    plan: HostPlan,
) -> Result<ActionResult, ActionError> {
    context.host_task.run().progress.disturbances.note();
    match plan {
        HostPlan::Request(request) => actions::send(context, connection, *request),
        HostPlan::Failure(message) => Ok(ActionResult::failure(message)),
        HostPlan::Conversation(action) => action(context, connection),
    }
}

fn follow_up(
    item: &Item<'_>,
    connection: &HostConnection<'_>,
    mut started: Result<ActionResult, ActionError>,
) -> Result<ActionResult> {
    let context = item.action_context();
    if let Err(ActionError::Declined(reason)) = &started {
        started = start(&context, connection, actions::plan_after_decline(&context, reason)?);
    }
    let result = match started {
        Ok(result) => result,
        Err(ActionError::NoAgent(reason)) => actions::run_without_agent(&context, connection, &reason)?,
        Err(ActionError::Declined(reason)) => return Err(Error::failed(reason)),
        Err(ActionError::Failed(error)) => return Err(error),
    };
    match result.job {
        Some(job) => async_job::wait(item, connection, job, result),
        None => Ok(result),
    }
}
