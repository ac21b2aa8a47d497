//! `service_facts`: the host's init scripts and systemd services, with their states.
//!
//! Declined: OpenRC and Upstart.

use churten_value::{Map, Value, map};

use crate::facts::{Machine, managers};
use crate::host::words::CommandWords;
use crate::module_utils::{ModuleCall, ModuleResult, decline};

/// What is wrong with a unit outranks whether it is enabled.
const TROUBLES: [&str; 3] = ["not-found", "masked", "failed"];

pub(super) fn run(call: &ModuleCall<'_>) -> ModuleResult {
    call.arguments::<()>()?;
    if let Some(program) = ["initctl", "rc-status"].into_iter().find(|program| call.which(program).is_some()) {
        return Err(decline(format!("A host whose services are listed by {program}")));
    }
    let mut services = scripts(call)?;
    if managers::is_booted_by_systemd(&Machine::of(call)) {
        services.extend(units(call)?);
    }
    if services.is_empty() {
        return Ok(
            map! { "skipped" => true, "msg" => "Failed to find any services. This can be due to privileges or some other configuration issue." },
        );
    }
    let by_name: Map = services.iter().map(|service| (Value::from(service.get("name")), service.clone())).collect();
    Ok(map! { "ansible_facts" => map! { "services" => by_name } })
}

fn running(is_running: bool) -> &'static str {
    if is_running { "running" } else { "stopped" }
}

fn scripts(call: &ModuleCall<'_>) -> ModuleResult<Vec<Map>> {
    let Some(service) = call.which("service") else { return Ok(Vec::new()) };
    let Some(chkconfig) = call.which("chkconfig") else {
        let describe = |line: &str| {
            let (sign, name) =
                line.trim_start().strip_prefix("[ ")?.split_once(" ]").filter(|(sign, _)| *sign != "?")?;
            Some(map! { "name" => name.trim(), "state" => running(sign == "+"), "source" => "sysv" })
        };
        return Ok(call
            .tool(service)
            .arg("--status-all")
            .untranslated()
            .run()?
            .stdout
            .lines()
            .filter_map(describe)
            .collect());
    };
    let describe = |line: &str| {
        let name = line.split_whitespace().next().unwrap_or_default();
        let state = running(call.tool(&service).args([name, "status"]).run()?.succeeded());
        Ok(
            map! { "name" => name, "state" => state, "status" => if line.contains("3:on") { "enabled" } else { "disabled" }, "source" => "sysv" },
        )
    };
    call.tool(chkconfig)
        .arg("--list")
        .untranslated()
        .run()?
        .stdout
        .lines()
        .filter(|line| line.contains("3:o"))
        .map(describe)
        .collect()
}

fn units(call: &ModuleCall<'_>) -> ModuleResult<Vec<Map>> {
    let ask = |words: CommandWords| {
        let ran = call.tool(call.require("systemctl")?).args(words).untranslated().run()?;
        if !ran.succeeded() {
            call.warn(format!("systemd did not list all of its services: {}", ran.stderr));
        }
        ModuleResult::Ok(ran.stdout)
    };
    let list = |verb| {
        ask(CommandWords::new().words([verb, "--no-pager", "--no-legend", "--plain", "--type", "service", "--all"]))
    };
    let loaded = list("list-units")?;
    let files = list("list-unit-files")?;
    let files: Vec<_> =
        files.lines().filter_map(|line| line.split_whitespace().next().zip(line.split_whitespace().nth(1))).collect();
    let describe = |name: &str, state: &str, status: &str| map! { "name" => name, "state" => state, "status" => status, "source" => "systemd" };
    let mut services = Vec::new();
    for line in loaded.lines() {
        let [name, load, active, detail, ..] = line.split_whitespace().collect::<Vec<_>>()[..] else { continue };
        let trouble = [load, active].into_iter().find(|word| TROUBLES.contains(word));
        let enabled = files.iter().find(|(file, _)| *file == name).map(|(_, status)| *status);
        services.push(describe(name, running(detail == "running"), trouble.or(enabled).unwrap_or(active)));
    }
    let others = files.iter().filter(|(name, _)| !services.iter().any(|service| service.get_str("name") == Some(name)));
    let (templates, others): (Vec<&(&str, &str)>, Vec<_>) = others.partition(|(name, _)| name.ends_with("@.service"));
    let names: Vec<_> = others.iter().map(|(name, _)| name).collect();
    let states = if names.is_empty() {
        String::new()
    } else {
        ask(CommandWords::new().words(["show", "--property=ActiveState"]).operands(&names))?
    };
    let states =
        states.lines().filter_map(|line| line.strip_prefix("ActiveState=")).chain(std::iter::repeat("unknown"));
    services.extend(
        others.iter().chain(&templates).zip(states).map(|((name, status), state)| describe(name, state, status)),
    );
    Ok(services)
}
