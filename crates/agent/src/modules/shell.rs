//! `shell`: `command`, through a shell.

use crate::module_utils::{ModuleCall, ModuleResult, fail};

pub(super) fn run(call: &ModuleCall<'_>) -> ModuleResult {
    if call.args.contains_key("expand_argument_vars") {
        return Err(fail("Unsupported parameters for (shell) module: expand_argument_vars"));
    }
    let mut args = call.args.clone();
    args.insert("_uses_shell", true);
    call.run_other_module("command", args)
}
