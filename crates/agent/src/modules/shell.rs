//! `shell`: `command`, through a shell.

use crate::module_utils::{Call, Outcome, fail};

pub(super) fn run(call: &Call<'_>) -> Outcome {
    if call.args.contains_key("expand_argument_vars") {
        return Err(fail("Unsupported parameters for (shell) module: expand_argument_vars"));
    }
    let mut args = call.args.clone();
    args.insert("_uses_shell", true);
    call.hand_to("command", args)
}
