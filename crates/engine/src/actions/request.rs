//! Makes the request for a module, sends it, and reads the host's reply as a result.

use std::time::Duration;

use churten_config::settings;
use churten_protocol::{AsyncSettings, Attachment, InterpreterSettings, Reply, Request, Source};
use churten_transport::LinkError;
use churten_value::{Error, Map, Result, Value, stray_bytes};
use churten_vault::secrets;

use super::context::ActionContext;
use super::host_plan::{ActionError, HostPlan};
use super::interpreters::fallback_interpreters;
use crate::connection::HostConnection;
use crate::keywords::{to_flag, to_number};
use crate::plan::Builtin;
use crate::result::{ActionResult, AsyncJob};

/// A request for a module, under the task's keywords. Under `async` it starts a job.
pub(super) fn module_request(context: &ActionContext<'_>, module: &str, args: Map) -> Result<Request> {
    let mut request = foreground_request(context, module, args)?;
    if let Some(limit) = context.rendered.async_limit {
        request.background = Some(job_settings(context, module, limit)?);
    }
    Ok(request)
}

pub(super) fn job_settings(context: &ActionContext<'_>, module: &str, limit: Duration) -> Result<AsyncSettings> {
    Ok(AsyncSettings {
        limit,
        dir: context.vars.setting(settings::SH_ASYNC_DIR)?.to_string(),
        python_interpreters: interpreters_for_job(context, module)?,
    })
}

/// A request for a module that never starts a job.
pub(super) fn foreground_request(context: &ActionContext<'_>, module: &str, args: Map) -> Result<Request> {
    let ActionContext { rendered, vars, .. } = context;
    let options = &context.run().options;
    for (name, value) in &args {
        stray_bytes::refuse_in(value)
            .map_err(|error| error.context(format!("The argument '{name}' cannot be sent")))?;
    }
    for (name, value) in &rendered.environment {
        let context = || format!("The environment variable '{name}' cannot be sent");
        stray_bytes::refuse(value).map_err(|error| error.context(context()))?;
    }
    let interpreter = if matches!(module, "setup" | "pip") { Some(interpreter_settings(context)?) } else { None };
    Ok(Request {
        module: module.into(),
        secrets: secrets::found_in(&args),
        args,
        release: context.run().config.ansible_version().release,
        check_mode: rendered.check_mode,
        diff: rendered.diff,
        no_log: rendered.no_log,
        verbosity: options.verbosity,
        environment: rendered.environment.clone(),
        shell_executable: vars.shell_executable()?,
        timeout: rendered.timeout,
        stream: options.live && !rendered.no_log,
        syslog_facility: syslog_facility(context)?,
        log_prefix: log_prefix(context)?,
        returns_invocation: returns_invocation(context)?,
        open_files_limit: open_files_limit(context)?,
        largest_diff: largest_diff(context),
        special_context_filesystems: context.run().config.list(settings::DEFAULT_SELINUX_SPECIAL_FS),
        interpreter,
        ..Request::default()
    })
}

pub(super) fn plan_request(
    context: &ActionContext<'_>,
    module: &str,
    args: Map,
    attachments: Vec<Attachment>,
) -> Result<HostPlan> {
    Ok(HostPlan::Request(Box::new(Request { attachments, ..module_request(context, module, args)? })))
}

/// The same, for a module that is told what the controller found at the task's `src`.
pub(super) fn plan_request_with_source(
    context: &ActionContext<'_>,
    module: &str,
    args: Map,
    attachments: Vec<Attachment>,
    source: Source,
) -> Result<HostPlan> {
    Ok(HostPlan::Request(Box::new(Request { attachments, source, ..module_request(context, module, args)? })))
}

/// Where loop items always have it, only a task that registers them could read it.
fn returns_invocation(context: &ActionContext<'_>) -> Result<bool> {
    let written = &context.task().written;
    if context.run().config.rules().loop_items_have_invocation
        && written.source.is_some()
        && !written.register.is_empty()
    {
        return Ok(true);
    }
    to_flag("inject_invocation", &context.vars.setting(settings::INJECT_INVOCATION)?)
}

/// `None` if the call is not to be logged on the host.
fn syslog_facility(context: &ActionContext<'_>) -> Result<Option<String>> {
    if context.rendered.no_log || context.vars.setting(settings::DEFAULT_NO_TARGET_SYSLOG)?.to_flag() == Some(true) {
        return Ok(None);
    }
    // Ansible honours this variable, though its table of settings does not list it.
    let facility = context.vars.target_variable(&["ansible_syslog_facility"])?;
    Ok(Some(facility.unwrap_or_else(|| context.run().config.get(settings::DEFAULT_SYSLOG_FACILITY)).to_string()))
}

fn log_prefix(context: &ActionContext<'_>) -> Result<Option<String>> {
    let prefix = context.vars.setting(settings::TARGET_LOG_INFO)?;
    Ok(if prefix.is_truthy() { Some(prefix.to_string()) } else { None })
}

/// `raw` and `script` run no module, so they keep the login's limit.
fn open_files_limit(context: &ActionContext<'_>) -> Result<Option<u64>> {
    if matches!(context.rendered.action.builtin, Some(Builtin::Raw | Builtin::Script)) {
        return Ok(None);
    }
    let setting = context.vars.setting(settings::PYTHON_MODULE_RLIMIT_NOFILE)?;
    let limit = to_number("python_module_rlimit_nofile", &setting)? as u64;
    Ok(if limit > 0 { Some(limit) } else { None })
}

fn largest_diff(context: &ActionContext<'_>) -> Option<u64> {
    let size = context.run().config.int(settings::MAX_FILE_SIZE_FOR_DIFF)?;
    if size > 0 { Some(size.unsigned_abs()) } else { None }
}

/// A native module may decline at any moment before its first change, and a job that has started cannot be handed over.
/// So a module that could decline is left to Python from the start, wherever both sides have what that needs.
fn interpreters_for_job(context: &ActionContext<'_>, module: &str) -> Result<Vec<String>> {
    let never_declines = matches!(module, "command" | "shell" | churten_protocol::PythonRequest::MODULE);
    if never_declines || context.run().python.package(&context.rendered.action.name, &context.collections()).is_err() {
        return Ok(Vec::new());
    }
    let InterpreterSettings { named, fallbacks } = interpreter_settings(context)?;
    Ok(if named.starts_with("auto") { fallbacks } else { vec![named] })
}

fn interpreter_settings(context: &ActionContext<'_>) -> Result<InterpreterSettings> {
    let named = context.vars.setting(settings::INTERPRETER_PYTHON)?;
    Ok(InterpreterSettings {
        named: if named.is_none() { "auto".into() } else { named.to_string() },
        fallbacks: fallback_interpreters(context)?,
    })
}

/// Sends one request and waits for its result.
pub(crate) fn send(
    context: &ActionContext<'_>,
    connection: &HostConnection<'_>,
    request: Request,
) -> Result<ActionResult, ActionError> {
    let starts_job = request.background.is_some();
    let mut result = result_of_reply(context, connection.exchange(connection.spec()?, request))?;
    if starts_job {
        result.job = Some(AsyncJob::ThroughAgent);
    }
    Ok(result)
}

pub(crate) fn result_of_reply(
    context: &ActionContext<'_>,
    reply: Result<Reply, LinkError>,
) -> Result<ActionResult, ActionError> {
    match reply {
        Ok(Reply::Done(data)) => Ok(result_of_module(context, data)?),
        Ok(Reply::Declined(reason)) => Err(ActionError::Declined(reason)),
        Ok(Reply::Dropped) => Err(Error::failed("The host did not run the task.").into()),
        Ok(Reply::TimedOut) => Ok(ActionResult::timed_out(context.rendered.timeout)),
        Ok(Reply::Cancelled) => Ok(ActionResult::from_error(Error::failed("The run was interrupted."))),
        Err(LinkError::NoAgent(reason)) => Err(ActionError::NoAgent(reason)),
        Err(LinkError::Failed(reason)) => Ok(ActionResult::from_error(Error::failed(reason))),
        Err(LinkError::Unreachable(reason) | LinkError::BecomeTimedOut(reason)) => {
            Ok(ActionResult::unreachable(&reason))
        }
    }
}

fn result_of_module(context: &ActionContext<'_>, mut data: Map) -> Result<ActionResult> {
    if let Some(mut facts) = data.get("ansible_facts").and_then(Value::as_map).cloned()
        && !context.vars.setting(settings::INTERPRETER_PYTHON)?.to_text().starts_with("auto")
    {
        facts.remove("discovered_interpreter_python");
        data.insert("ansible_facts", facts);
    }
    if !matches!(context.rendered.action.builtin, Some(Builtin::Raw | Builtin::Script)) {
        data.insert("ansible_parsed", !data.contains_key("module_stdout"));
    }
    Ok(ActionResult::from_module(data))
}
