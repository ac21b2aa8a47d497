//! The actions that add what the controller knows to a module's arguments: `package`, `service` and `async_status`.

use churten_value::{Map, Result, Value, map};

use super::{Plan, given, request};
use crate::task::{Call, Verdict};

pub(super) fn package(call: &Call<'_>) -> Result<Plan> {
    let chosen = call.templar.variable("ansible_package_use")?.filter(Value::is_truthy);
    plan(call, "package", "pkg_mgr", chosen, |call| ask_first(call, "package", "pkg_mgr"))
}

pub(super) fn service(call: &Call<'_>) -> Result<Plan> {
    plan(call, "service", "service_mgr", None, |call| ask_first(call, "service", "service_mgr"))
}

/// The agent finds the manager itself. The controller needs its name only to apply that module's defaults.
fn plan(call: &Call<'_>, module: &str, fact: &str, chosen: Option<Value>, asking: super::Act) -> Result<Plan> {
    let named = given(call, "use").filter(|name| name.as_str() != Some("auto")).cloned().or(chosen);
    let facts = call.target_scope().defined("ansible_facts")?;
    match named.or_else(|| facts.as_ref()?.as_map()?.get(fact).cloned()) {
        Some(manager) => request(call, module, arguments(call, &manager)?, Vec::new()),
        None if call.job.task.place.module_defaults.is_empty() => request(call, module, call.args.clone(), Vec::new()),
        None => Ok(Plan::Talk(asking)),
    }
}

fn ask_first(call: &Call<'_>, module: &str, fact: &str) -> Result<Verdict> {
    let fact = format!("ansible_{fact}");
    let probe = call.request("setup", map! { "gather_subset" => "!all", "filter" => fact.as_str() })?;
    let found = call.ask(churten_protocol::Request { background: None, ..probe })?;
    match found.changes.facts.as_ref().and_then(|facts| facts.get(fact.as_str())) {
        Some(manager) => call.perform(call.request(module, arguments(call, manager)?)?),
        None if found.error.is_some() => Ok(found),
        None => {
            Ok(Verdict::refusal(format!("Could not detect which {module} manager to use. Set the \"use\" option.")))
        }
    }
}

fn arguments(call: &Call<'_>, manager: &Value) -> Result<Map> {
    let mut args = match call.run().project.action(&manager.to_text(), &call.job.task.place.collections) {
        Ok(module) => call.render_layers(&call.defaults_for(&module.name)?)?,
        Err(_) => Map::new(),
    };
    args.update(&call.args);
    args.insert("use", manager);
    Ok(args)
}

pub(super) fn async_status(call: &Call<'_>) -> Result<Plan> {
    let mut args = call.args.clone();
    args.insert("_async_dir", call.setting("sh.async_dir")?);
    request(call, "async_status", args, Vec::new())
}
