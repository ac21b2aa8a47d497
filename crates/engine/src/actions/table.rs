//! Which function each action has. A plain native module needs no line here.

use churten_value::Result;

use super::context::{ActionContext, argument_error};
use super::host_plan::{ControllerAction, HostPlan};
use super::request::plan_request;
use super::{
    assemble, assert, async_status, copy, debug, dnf, fetch, gather_facts, include_vars, inventory,
    package_and_service, pause, python, raw, reboot, script, set_fact, template, unarchive, validate_argument_spec,
};
use crate::connection::HostConnection;
use crate::plan::{Action, Builtin};

/// `None` for an action that needs its host.
pub(crate) fn controller_action(action: &Action) -> Option<ControllerAction> {
    Some(match action.builtin? {
        Builtin::AddHost => inventory::add_host,
        Builtin::Assert => assert::assert,
        Builtin::Debug => debug::debug,
        Builtin::Fail => assert::fail,
        Builtin::GroupBy => inventory::group_by,
        Builtin::IncludeVars => include_vars::include_vars,
        Builtin::Pause => pause::pause,
        Builtin::SetFact => set_fact::set_fact,
        Builtin::SetStats => set_fact::set_stats,
        Builtin::ValidateArgumentSpec => validate_argument_spec::validate,
        _ => return None,
    })
}

pub(crate) fn plan_for_host(context: &ActionContext<'_>, connection: &HostConnection<'_>) -> Result<HostPlan> {
    let action = &context.rendered.action;
    if action.is(Builtin::Fetch) {
        fetch::confine(context)?;
    }
    if connection.why_python().is_some() {
        return Ok(HostPlan::Conversation(python::run_over_python_connection));
    }
    if python::prefers_python(context.run(), action, &context.task().written.action) {
        return python::plan(context);
    }
    match (action.builtin, action.native_module) {
        (Some(Builtin::Assemble), _) => assemble::plan(context),
        (Some(Builtin::AsyncStatus), _) => async_status::plan(context),
        (Some(Builtin::Copy), _) => copy::plan(context),
        (Some(Builtin::Dnf), _) => dnf::plan(context),
        (Some(Builtin::Fetch), _) => Ok(HostPlan::Conversation(fetch::fetch)),
        (Some(Builtin::GatherFacts), _) => Ok(HostPlan::Conversation(gather_facts::gather_facts)),
        (Some(Builtin::Package), _) => package_and_service::plan_package(context),
        (Some(Builtin::Raw), _) => Ok(HostPlan::Conversation(raw::raw)),
        (Some(Builtin::Reboot), _) => Ok(HostPlan::Conversation(reboot::reboot)),
        (Some(Builtin::Script), _) => script::plan(context),
        (Some(Builtin::Service), _) => package_and_service::plan_service(context),
        (Some(Builtin::Template), _) => template::plan(context),
        (Some(Builtin::Unarchive), _) => unarchive::plan(context),
        (Some(Builtin::WaitForConnection), _) => Ok(HostPlan::Conversation(reboot::wait_for_connection)),
        (_, Some(module)) => plan_request(context, module, context.args().clone(), Vec::new()),
        (_, None) => python::plan(context),
    }
}

/// Refuses `async` for most of the actions that have a part on the controller.
pub(crate) fn check_async(context: &ActionContext<'_>) -> Result<()> {
    let takes_async = matches!(
        context.rendered.action.builtin,
        None | Some(
            Builtin::Command
                | Builtin::Shell
                | Builtin::Dnf
                | Builtin::GatherFacts
                | Builtin::Package
                | Builtin::Service
        )
    );
    if takes_async || context.rendered.async_limit.is_none() {
        return Ok(());
    }
    Err(argument_error(format!("This action ({}) does not support async.", context.task().written.action)))
}
