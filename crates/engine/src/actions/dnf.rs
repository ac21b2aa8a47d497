//! `dnf` and `yum`, which choose between the modules for versions 4 and 5 of dnf.

use churten_value::{Result, Value, map};

use super::context::{ActionContext, argument_error};
use super::host_plan::{ActionError, HostPlan};
use super::request::{foreground_request, module_request, plan_request, send};
use crate::connection::HostConnection;
use crate::result::ActionResult;

const CHOOSING: [&str; 2] = ["use", "use_backend"];

pub(super) fn plan(context: &ActionContext<'_>) -> Result<HostPlan> {
    let mut named = CHOOSING.iter().filter_map(|name| context.args().get(*name));
    let mut backend = named.next().cloned().unwrap_or_else(|| "auto".into());
    if named.next().is_some() {
        return Err(argument_error("parameters are mutually exclusive: ('use', 'use_backend')"));
    }
    let is_yum = |backend: &Value| backend.as_str() == Some("yum");
    if is_yum(&backend) && context.run().config.rules().package_manager_may_be_yum {
        return Ok(HostPlan::Conversation(|_, _| Err(yum_is_not_native())));
    }
    if is_yum(&backend) || backend.as_str() == Some("auto") {
        let facts = context.vars.target_scope().defined("ansible_facts")?;
        backend = facts.and_then(|facts| facts.as_map()?.get("pkg_mgr").cloned()).unwrap_or_default();
    }
    match module_for(&backend) {
        Some(module) => plan_request(context, module, context.args_without(&CHOOSING), Vec::new()),
        None => Ok(HostPlan::Conversation(detect_and_run)),
    }
}

fn module_for(backend: &Value) -> Option<&'static str> {
    match backend.as_str()? {
        "dnf" | "dnf4" | "yum4" => Some("dnf"),
        "dnf5" => Some("dnf5"),
        _ => None,
    }
}

fn yum_is_not_native() -> ActionError {
    ActionError::Declined("The yum program is not covered natively".into())
}

/// The host keeps what was detected as a fact.
fn detect_and_run(context: &ActionContext<'_>, connection: &HostConnection<'_>) -> Result<ActionResult, ActionError> {
    let detection = map! { "gather_subset" => "!all", "filter" => "ansible_pkg_mgr" };
    let detected = send(context, connection, foreground_request(context, "setup", detection)?)?;
    let Some(manager) = detected.changes.facts.as_ref().and_then(|facts| facts.get("ansible_pkg_mgr")).cloned() else {
        return Ok(detected);
    };
    let mut result = match module_for(&manager) {
        Some(module) => send(context, connection, module_request(context, module, context.args_without(&CHOOSING))?)?,
        None if manager.as_str() == Some("yum") => return Err(yum_is_not_native()),
        None => ActionResult::failure(format!(
            "Could not detect which major revision of dnf is in use: the host's package manager is {manager}. \
             Set use_backend to dnf4 or dnf5."
        )),
    };
    if context.vars.delegate().is_none() || context.rendered.delegate_facts {
        let facts = map! { "pkg_mgr" => manager };
        result.data.insert("ansible_facts", facts.clone());
        result.changes.facts = Some(facts);
    }
    Ok(result)
}
