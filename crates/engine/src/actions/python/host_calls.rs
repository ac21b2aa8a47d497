//! Does what an action plugin asks of the host or the inventory while it runs.

use std::time::Duration;

use churten_playbook::as_items;
use churten_protocol::{Attachment, Content, PythonRequest, Reply, Request};
use churten_python::CallError;
use churten_transport::LinkError;
use churten_value::{Error, Map, Result, Str, Value};

use super::module::attach_module;
use crate::actions::context::ActionContext;
use crate::actions::inventory;
use crate::actions::request::{foreground_request, job_settings};
use crate::connection::HostConnection;
use crate::result::ActionResult;

pub(super) struct HostCalls<'a> {
    context: &'a ActionContext<'a>,
    connection: &'a HostConnection<'a>,
}

impl<'a> HostCalls<'a> {
    pub fn new(context: &'a ActionContext<'a>, connection: &'a HostConnection<'a>) -> Self {
        Self { context, connection }
    }

    /// `what` and `fields` are those of the helper's `link.py`.
    pub fn serve(&self, what: &str, fields: &Map) -> Result<Value, CallError> {
        let text = |name| fields.get_str(name).unwrap_or_default();
        let mapping = |name| fields.get(name).and_then(Value::as_map).cloned().unwrap_or_default();
        let groups: Vec<Str> = fields.get("groups").into_iter().flat_map(as_items).map(|name| name.to_text()).collect();
        match what {
            "add_host" => Ok(inventory::put_host(self.context, text("name"), &groups, &mapping("variables"))?.into()),
            "add_group" => Ok(inventory::put_in_group(self.context, text("name"), &groups)?.into()),
            "run" => self.run_action_request(PythonRequest::RUN, fields, Vec::new()),
            "put" => {
                let content = Content::File(text("source").into());
                self.run_action_request(
                    PythonRequest::PUT,
                    fields,
                    vec![Attachment { name: text("source").into(), mode: 0o600, content }],
                )
            }
            "module" => {
                let mut request = foreground_request(self.context, PythonRequest::MODULE, Map::new())?;
                if fields.is_set("background") {
                    request.background = Some(job_settings(self.context, PythonRequest::MODULE, job_limit(fields))?);
                }
                request.check_mode = fields.is_set("check_mode");
                request.diff = fields.is_set("diff");
                let data =
                    self.exchange(fields, attach_module(self.context, text("name"), mapping("args"), request)?)?;
                Ok(ActionResult::from_module(data).data.into())
            }
            "reset" => {
                self.connection.reset(&self.connection.spec()?.target);
                Ok(Value::None)
            }
            other => Err(Error::failed(format!("The Python helper asked for '{other}', which is not known.")).into()),
        }
    }

    /// Runs a command or writes a file, without the task's `environment`.
    fn run_action_request(&self, module: &str, fields: &Map, attachments: Vec<Attachment>) -> Result<Value, CallError> {
        let request = foreground_request(self.context, module, fields.clone())?;
        let data = self.exchange(fields, Request { attachments, environment: Vec::new(), ..request })?;
        if data.is_set("failed") {
            return Err(Error::failed(data.get_str("msg").unwrap_or_default()).into());
        }
        Ok(data.into())
    }

    fn exchange(&self, fields: &Map, request: Request) -> Result<Map, CallError> {
        let mut spec = self.connection.spec()?.clone();
        if fields.get("escalate").is_some_and(|escalate| !escalate.is_truthy()) {
            spec.become_ = None;
        }
        match self.connection.exchange(&spec, request) {
            Ok(Reply::Done(data)) => Ok(data),
            Ok(Reply::TimedOut) => Err(CallError::TimedOut(self.context.rendered.timeout.unwrap_or_default())),
            Ok(Reply::Cancelled) => Err(CallError::Cancelled),
            Ok(Reply::Declined(reason)) | Err(LinkError::Failed(reason)) => Err(Error::failed(reason).into()),
            Ok(Reply::Dropped) => Err(Error::failed("The host did not run the request.").into()),
            Err(LinkError::Unreachable(reason) | LinkError::BecomeTimedOut(reason)) => {
                Err(CallError::Unreachable(reason))
            }
            Err(LinkError::NoAgent(reason)) => Err(CallError::NoAgent(reason)),
        }
    }
}

/// A plugin may start a job for a task that has no `async`, as `gather_facts` does, and may set the limit itself.
fn job_limit(fields: &Map) -> Duration {
    match fields.get("async_seconds") {
        Some(Value::Int(seconds)) if *seconds > 0 => Duration::from_secs(u64::try_from(*seconds).unwrap_or(u64::MAX)),
        _ => Duration::MAX,
    }
}
