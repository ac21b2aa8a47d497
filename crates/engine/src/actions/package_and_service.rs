//! `package` and `service`. The agent finds the host's manager itself, and the controller needs its name only to apply
//! that module's `module_defaults`.

use churten_config::PluginName;
use churten_value::{Map, Result, Value, map};

use super::context::ActionContext;
use super::host_plan::{ActionError, HostAction, HostPlan};
use super::request::{foreground_request, module_request, plan_request, send};
use crate::connection::HostConnection;
use crate::render::module_defaults;
use crate::result::ActionResult;

/// A module that stands for a manager, and the fact that names the host's.
#[derive(Clone, Copy)]
struct Generic {
    module: &'static str,
    fact: &'static str,
}

const PACKAGE: Generic = Generic { module: "package", fact: "pkg_mgr" };
const SERVICE: Generic = Generic { module: "service", fact: "service_mgr" };

pub(super) fn plan_package(context: &ActionContext<'_>) -> Result<HostPlan> {
    let chosen = context.templar().variable("ansible_package_use")?.filter(Value::is_truthy);
    plan(context, PACKAGE, chosen, |context, connection| detect_and_run(context, connection, PACKAGE))
}

pub(super) fn plan_service(context: &ActionContext<'_>) -> Result<HostPlan> {
    plan(context, SERVICE, None, |context, connection| detect_and_run(context, connection, SERVICE))
}

fn plan(
    context: &ActionContext<'_>,
    generic: Generic,
    chosen: Option<Value>,
    detecting: HostAction,
) -> Result<HostPlan> {
    let named = context.argument("use").filter(|name| name.as_str() != Some("auto")).cloned().or(chosen);
    let facts = context.vars.target_scope().defined("ansible_facts")?;
    match named.or_else(|| facts.as_ref()?.as_map()?.get(generic.fact).cloned()) {
        Some(manager) => plan_request(context, generic.module, arguments(context, &manager)?, Vec::new()),
        None if context.task().context.module_defaults.is_empty() => {
            plan_request(context, generic.module, context.args().clone(), Vec::new())
        }
        None => Ok(HostPlan::Conversation(detecting)),
    }
}

fn detect_and_run(
    context: &ActionContext<'_>,
    connection: &HostConnection<'_>,
    generic: Generic,
) -> Result<ActionResult, ActionError> {
    let fact = format!("ansible_{}", generic.fact);
    let detection =
        foreground_request(context, "setup", map! { "gather_subset" => "!all", "filter" => fact.as_str() })?;
    let detected = send(context, connection, detection)?;
    match detected.changes.facts.as_ref().and_then(|facts| facts.get(fact.as_str())) {
        Some(manager) => {
            send(context, connection, module_request(context, generic.module, arguments(context, manager)?)?)
        }
        None if detected.error.is_some() => Ok(detected),
        None => Ok(ActionResult::refusal(format!(
            "Could not detect which {} manager to use. Set the \"use\" option.",
            generic.module
        ))),
    }
}

fn arguments(context: &ActionContext<'_>, manager: &Value) -> Result<Map> {
    let mut args = match context.run().project.action(&manager.to_text(), &context.task().context.collections) {
        Ok(module) => module_defaults(context.host_task, &module.name, context.templar())?,
        // A manager such as `upstart` has no module of its own.
        Err(_) => Map::new(),
    };
    args.update(context.args());
    match manager.as_str() {
        Some(name) => args.insert("use", PluginName::shortest(name)),
        None => args.insert("use", manager),
    };
    Ok(args)
}
