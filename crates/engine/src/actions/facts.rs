//! `gather_facts`: runs `setup`, and marks the host as gathered.

use churten_events::Status;
use churten_playbook::as_items;
use churten_value::{Error, Map, Result, map};

use crate::task::{Call, Verdict};

pub(super) fn gather(call: &Call<'_>) -> Result<Verdict> {
    let modules = as_items(&call.setting("FACTS_MODULES")?);
    let is_setup = |name: &str| matches!(name, "smart" | "setup" | "ansible.builtin.setup" | "ansible.legacy.setup");
    if let Some(system) = call.target_scope().defined("ansible_network_os")?.filter(|system| system.is_truthy()) {
        return Err(Error::unsupported(format!(
            "Network devices are not supported (ansible_network_os is '{system}')."
        )));
    }
    let is_replaced = call.run().project.action(&"setup".into(), &[])?.file.is_some();
    if is_replaced || !modules.iter().all(|module| is_setup(&module.to_text())) {
        return super::plugin::run_linked(call);
    }
    let mut args = call.render_layers(&call.defaults_for("ansible.builtin.setup")?)?;
    args.update(
        &call
            .args
            .iter()
            .filter(|(name, value)| !value.is_none() && name.as_str() != Some("parallel"))
            .collect::<Map>(),
    );
    let request = churten_protocol::Request { background: None, ..call.request("setup", args)? };
    let mut verdict = call.ask(request)?;
    if verdict.status() == Status::Failed && !verdict.is_final {
        let failed = map! { "ansible.legacy.setup" => std::mem::take(&mut verdict.data) };
        let message = "The following modules failed to execute: ansible.legacy.setup.";
        let result =
            map! { "failed" => true, "msg" => message, "failed_modules" => failed, "ansible_facts" => Map::new() };
        return Ok(Verdict { error: verdict.error, ..Verdict::of(result) });
    }
    if let Some(facts) = &mut verdict.changes.facts {
        facts.insert("_ansible_facts_gathered", true);
    }
    Ok(verdict)
}
