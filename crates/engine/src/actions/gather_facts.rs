//! `gather_facts`: runs `setup`, and marks the host as gathered.

use churten_config::{PluginName, settings};
use churten_events::Status;
use churten_playbook::as_items;
use churten_value::{Map, Result, Value, map};

use super::context::ActionContext;
use super::host_plan::ActionError;
use super::python;
use super::request::{foreground_request, send};
use crate::connection::HostConnection;
use crate::render::module_defaults;
use crate::result::ActionResult;

pub(super) fn gather_facts(
    context: &ActionContext<'_>,
    connection: &HostConnection<'_>,
) -> Result<ActionResult, ActionError> {
    // Ansible's action knows which module gathers a network device's facts.
    let is_network_device =
        context.vars.target_scope().defined("ansible_network_os")?.is_some_and(|system| system.is_truthy());
    if is_network_device || !uses_only_setup(context)? {
        return python::run_over_native_connection(context, connection);
    }
    let mut args = module_defaults(context.host_task, "ansible.builtin.setup", context.templar())?;
    for (name, value) in context.args() {
        if !value.is_none() && name.as_str() != Some("parallel") {
            args.insert(name, value);
        }
    }
    let mut result = send(context, connection, foreground_request(context, "setup", args)?)?;
    if result.status() == Status::Failed && !result.is_final {
        let data = map! {
            "failed" => true,
            "msg" => "The following modules failed to execute: ansible.legacy.setup.",
            "failed_modules" => map! { "ansible.legacy.setup" => result.data },
            "ansible_facts" => Map::new(),
        };
        return Ok(ActionResult { error: result.error, ..ActionResult::of(data) });
    }
    if let Some(facts) = &mut result.changes.facts {
        facts.insert("_ansible_facts_gathered", true);
    }
    Ok(result)
}

/// Whether Ansible's own `setup` is all that the settings and the project ask for.
fn uses_only_setup(context: &ActionContext<'_>) -> Result<bool> {
    let is_setup = |name: &Value| matches!(PluginName::shortest(&name.to_text()), "smart" | "setup");
    let is_replaced = context.run().project.action(&"ansible.legacy.setup".into(), &[])?.file.is_some();
    Ok(!is_replaced && as_items(&context.vars.setting(settings::FACTS_MODULES)?).iter().all(is_setup))
}
