//! `ping`: proves that modules can run.

use churten_value::map;

use crate::module_utils::{ModuleCall, ModuleResult, arguments, default, fail};

arguments! {
    struct Args {
        data: String = default("pong"),
    }
}

pub(super) fn run(call: &ModuleCall<'_>) -> ModuleResult {
    let Args { data } = call.arguments()?;
    if data == "crash" {
        return Err(fail("Task failed: Module failed: boom").with("_ansible_crashed", true));
    }
    Ok(map! { "ping" => data })
}
