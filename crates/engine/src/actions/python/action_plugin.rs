//! Runs a task's action plugin in the controller's Python helper, and reads its answer.

use churten_python::CallError;
use churten_value::{Error, Map, Result, Value, map};

use super::host_calls::HostCalls;
use super::module::explain_missing_python;
use super::plugin_task;
use crate::actions::context::ActionContext;
use crate::actions::host_plan::ActionError;
use crate::connection::HostConnection;
use crate::result::{ActionResult, AsyncJob};

/// Whose connection and become plugins reach the host.
#[derive(Clone, Copy, PartialEq, Eq)]
enum ConnectionKind {
    Native,
    Python,
}

pub(in crate::actions) fn run_over_native_connection(
    context: &ActionContext<'_>,
    connection: &HostConnection<'_>,
) -> Result<ActionResult, ActionError> {
    let mut result = run(context, connection, ConnectionKind::Native, plugin_task::describe(context)?)?;
    result.job = context.rendered.async_limit.map(|_| AsyncJob::ThroughAgent);
    Ok(result)
}

pub(in crate::actions) fn run_over_python_connection(
    context: &ActionContext<'_>,
    connection: &HostConnection<'_>,
) -> Result<ActionResult, ActionError> {
    let mut result = run(context, connection, ConnectionKind::Python, plugin_task::describe(context)?)?;
    result.job = context.rendered.async_limit.map(|_| AsyncJob::ThroughPythonConnection);
    Ok(result)
}

pub(in crate::actions) fn job_status(
    context: &ActionContext<'_>,
    connection: &HostConnection<'_>,
    args: Map,
) -> Result<ActionResult, ActionError> {
    let task = plugin_task::describe_with_action(context, "ansible.builtin.async_status", args)?;
    run(context, connection, ConnectionKind::Python, task)
}

/// `meta: reset_connection` for Ansible's connection plugin. With no ansible-core, no such connection was ever made.
pub(crate) fn reset_python_connection(context: &ActionContext<'_>, connection: &HostConnection<'_>) -> Result<()> {
    let task = plugin_task::describe_with_action(context, "ansible.builtin.meta", Map::new())?;
    if !context.run().python.is_available() {
        return Ok(());
    }
    match run(context, connection, ConnectionKind::Python, task) {
        Err(ActionError::Failed(error)) => Err(error),
        _ => Ok(()),
    }
}

fn run(
    context: &ActionContext<'_>,
    connection: &HostConnection<'_>,
    reach: ConnectionKind,
    task: Map,
) -> Result<ActionResult, ActionError> {
    let run = context.run();
    if reach == ConnectionKind::Python {
        let name = |key| task.get_str(key).unwrap_or_default();
        run.python.preload_task(name("connection"), name("action"), &context.collections());
    }
    let passwords = map! {
        "conn_pass" => run.options.connection_password.clone(),
        "become_pass" => run.options.become_password.clone(),
    };
    let arguments = map! {
        "task" => task,
        "host" => &context.host_task.host.name,
        "linked" => reach == ConnectionKind::Native,
        "variables" => churten_python::variables(context.templar()),
        "target" => churten_python::variables(&context.vars.target_scope().templar()),
        "passwords" => passwords,
    };
    let host_calls = HostCalls::new(context, connection);
    // Ansible's own plugins keep nothing from one call to the next, so they can share a process.
    let can_share_process = reach == ConnectionKind::Native && context.rendered.action.is_ansibles_own();
    let call = churten_python::PythonCall {
        function: "actions.run",
        arguments,
        base: Some(&context.host_task.play.playbook_dir),
        serve: Some(&|what, fields| host_calls.serve(what, fields)),
        session: if can_share_process { None } else { Some(context.python_session) },
    };
    let timeout = context.rendered.timeout;
    match churten_python::with_time_limit(timeout, || run.python.call(call)) {
        Ok(answer) => Ok(result_of_answer(&answer)?),
        Err(CallError::NoAgent(reason)) => Err(ActionError::NoAgent(reason)),
        Err(CallError::TimedOut(_)) => Ok(ActionResult::timed_out(timeout)),
        Err(CallError::Unreachable(reason)) => Ok(ActionResult::unreachable(&reason)),
        Err(CallError::NoPython(reason)) if reach == ConnectionKind::Python => {
            Err(reason.context(connection.why_python().unwrap_or("The host cannot run our agent")).into())
        }
        Err(error) => Err(explain_missing_python(&context.rendered.action.name, error).into()),
    }
}

fn result_of_answer(answer: &Value) -> Result<ActionResult> {
    let answer = answer.as_map().ok_or_else(|| Error::failed("The action plugin gave no result."))?;
    let part = |name: &str| answer.get(name).and_then(Value::as_map).cloned();
    let data = part("result").ok_or_else(|| Error::failed("The action plugin's result is not a mapping."))?;
    let public_data = data.iter().filter(|(name, _)| !name.to_text().starts_with("_ansible_")).collect();
    let mut result = ActionResult::from_action(public_data);
    result.always_shown = data.is_set("_ansible_verbose_always");
    result.is_secret = data.is_set("_ansible_no_log");
    result.shows_diff = answer.is_set("diff");
    for (layer, variables) in &part("registered").unwrap_or_default() {
        let changed = match layer.as_str() {
            Some("CACHEABLE_FACT") => &mut result.changes.facts,
            Some("INCLUDE_VARS") => &mut result.changes.included,
            _ => &mut result.changes.set,
        };
        *changed = variables.as_map().cloned().filter(|variables| !variables.is_empty());
    }
    Ok(result)
}
