//! When a task goes to Python, and whether its module or its action plugin takes it there.

use churten_config::{PluginName, settings};
use churten_protocol::PythonRequest;
use churten_python::CallError;
use churten_value::{Error, Map, Result};

use super::action_plugin::{run_over_native_connection, run_over_python_connection};
use super::module::{attach_module, explain_missing_python};
use crate::actions::context::ActionContext;
use crate::actions::host_plan::{ActionError, HostPlan};
use crate::actions::request::module_request;
use crate::connection::HostConnection;
use crate::context::RunContext;
use crate::plan::{Action, Builtin};
use crate::result::ActionResult;

/// Whether the settings send a native action to Python. `written` is the task's word for it.
pub(crate) fn prefers_python(run: &RunContext, action: &Action, written: &str) -> bool {
    // These two have nothing to gain: one needs no Python, and the other reads the jobs of both kinds.
    if matches!(action.builtin, Some(Builtin::Raw | Builtin::AsyncStatus)) {
        return false;
    }
    let is_listed = |listed: &String| {
        [&*action.name, PluginName::parse(&action.name).short, written].contains(&listed.as_str())
            || action.is(Builtin::GatherFacts) && listed.ends_with("setup")
    };
    !run.config.flag(settings::CHURTEN_NATIVE_MODULES)
        || run.config.list(settings::CHURTEN_PYTHON_MODULES).iter().any(is_listed)
}

pub(in crate::actions) fn plan(context: &ActionContext<'_>) -> Result<HostPlan> {
    let action = &context.rendered.action;
    if action.is_native()
        && prefers_python(context.run(), action, &context.task().written.action)
        && !context.run().python.is_available()
    {
        let message =
            format!("The settings send '{}' to Python, and no Python with ansible-core was found.", action.name);
        return Err(Error::failed(message)
            .with_help("Install ansible-core, or unset CHURTEN_PYTHON_MODULES and CHURTEN_NATIVE_MODULES."));
    }
    let mut module = action.name.as_str();
    let mut args = context.args().clone();
    if action.is(Builtin::Shell) {
        args.insert("_uses_shell", true);
    }
    if action.is(Builtin::Command) || action.is(Builtin::Shell) {
        module = "ansible.legacy.command";
    } else if is_powershell_module(context).map_err(|error| explain_missing_python(module, error))? {
        return Ok(HostPlan::Conversation(run_over_python_connection));
    } else if has_action_plugin(context).map_err(|error| explain_missing_python(module, error))? {
        return Ok(HostPlan::Conversation(run_over_native_connection));
    }
    let request = module_request(context, PythonRequest::MODULE, Map::new())?;
    Ok(HostPlan::Request(Box::new(attach_module(context, module, args, request)?)))
}

/// The native code has changed nothing, for the `reason` given.
pub(crate) fn plan_after_decline(context: &ActionContext<'_>, reason: &str) -> Result<HostPlan> {
    let name = &context.rendered.action.name;
    context.run().say(1, || format!("[{}] '{name}' runs through Python: {reason}.", context.host_task.host.name));
    let explain =
        |error: CallError| Error::from(error).context(format!("This use of '{name}' is not native ({reason})"));
    has_action_plugin(context).map_err(explain)?;
    plan(context)
}

/// The host has turned out not to run our agent, for the `reason` given.
pub(crate) fn run_without_agent(
    context: &ActionContext<'_>,
    connection: &HostConnection<'_>,
    reason: &str,
) -> Result<ActionResult> {
    connection.note_agentless(&context.target_host().name, reason)?;
    run_over_python_connection(context, connection).map_err(|error| match error {
        ActionError::Failed(error) => error.context(reason),
        ActionError::Declined(second) | ActionError::NoAgent(second) => Error::failed(second).context(reason),
    })
}

/// Only Ansible can pack such a module, even for a Unix host with PowerShell.
fn is_powershell_module(context: &ActionContext<'_>) -> Result<bool, CallError> {
    context.run().python.is_powershell_module(&context.rendered.action.name, &context.collections())
}

fn has_action_plugin(context: &ActionContext<'_>) -> Result<bool, CallError> {
    context.run().python.has_action(&context.rendered.action.name, &context.collections())
}
