//! `async_status`, as a task and as the executor's own look at a job.

use churten_config::settings;
use churten_protocol::Request;
use churten_value::{Error, Map, Result};

use super::context::ActionContext;
use super::host_plan::{ActionError, HostPlan};
use super::python;
use super::request::{foreground_request, send};
use crate::connection::HostConnection;
use crate::result::{ActionResult, AsyncJob};

pub(super) fn plan(context: &ActionContext<'_>) -> Result<HostPlan> {
    Ok(HostPlan::Request(Box::new(status_request(context, context.args().clone())?)))
}

/// The job is running, so nothing that goes wrong here may hand the task to Python.
pub(crate) fn job_status(
    context: &ActionContext<'_>,
    connection: &HostConnection<'_>,
    job: AsyncJob,
    args: Map,
) -> Result<ActionResult> {
    let status = match job {
        AsyncJob::ThroughAgent => {
            send(context, connection, Request { timeout: None, ..status_request(context, args)? })
        }
        AsyncJob::ThroughPythonConnection => python::job_status(context, connection, args),
    };
    status.map_err(|error| match error {
        ActionError::Failed(error) => error,
        ActionError::Declined(reason) | ActionError::NoAgent(reason) => {
            Error::failed(format!("The status of the job could not be read. {reason}"))
        }
    })
}

fn status_request(context: &ActionContext<'_>, args: Map) -> Result<Request> {
    let async_dir = Some(context.vars.setting(settings::SH_ASYNC_DIR)?.to_string());
    Ok(Request { async_dir, ..foreground_request(context, "async_status", args)? })
}
