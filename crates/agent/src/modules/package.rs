//! `package`: hands the task to the module of the host's package manager.
//!
//! Declined: every manager but apt, dnf, dnf5, pacman and zypper.

use churten_value::Map;

use crate::facts::{Machine, managers};
use crate::module_utils::{ModuleCall, ModuleResult, decline, fail};

pub(super) fn run(call: &ModuleCall<'_>) -> ModuleResult {
    let (chosen, args) = choice(call);
    let manager = chosen.map_or_else(|| managers::package_manager(&Machine::of(call)).map(String::from), Ok)?;
    match manager.as_str() {
        "unknown" => Err(fail("Could not find a matching action for the \"unknown\" package manager.")),
        "apt" | "dnf" | "dnf5" | "pacman" | "zypper" => call.run_other_module(&manager, args),
        "community.general.pacman" => call.run_other_module("pacman", args),
        "community.general.zypper" => call.run_other_module("zypper", args),
        other => Err(decline(format!("The package manager '{other}'"))),
    }
}

/// The module that `use` names, whose name the controller has shortened, and the other arguments.
pub(super) fn choice(call: &ModuleCall<'_>) -> (Option<String>, Map) {
    let mut args = call.args.clone();
    let name = args.remove("use").filter(|name| name.is_truthy()).map(|name| name.to_string());
    (name.filter(|name| name != "auto"), args)
}
