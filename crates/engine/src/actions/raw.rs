//! `raw`: one command through the login shell, with no agent.

use churten_protocol::Reply;
use churten_value::{Notice, Result, Value, map, stray_bytes};

use super::context::ActionContext;
use super::host_plan::ActionError;
use super::request::result_of_reply;
use crate::connection::HostConnection;
use crate::result::ActionResult;

pub(super) fn raw(context: &ActionContext<'_>, connection: &HostConnection<'_>) -> Result<ActionResult, ActionError> {
    context.check_argument_names(&["_raw_params", "executable"])?;
    if context.task().context.environment.iter().any(Value::is_truthy) {
        context.vars.scope.show_notice(Notice::warning("raw module does not support the environment keyword"));
    }
    if context.rendered.check_mode {
        return Ok(context.skipped_in_check_mode("Task `raw` did not execute due to check_mode"));
    }
    let Some(command) = context.argument("_raw_params") else {
        return Ok(ActionResult::refusal("raw needs a command."));
    };
    stray_bytes::refuse_in(command)?;
    let executable = context.argument("executable").map(Value::to_string);
    let mut reply =
        connection.run_raw(connection.spec()?, &command.to_text(), executable.as_deref(), context.rendered.timeout);
    if let Ok(Reply::Done(result)) = &mut reply {
        result.insert("changed", true);
        if result.is_set("rc") {
            result.update(&map! { "failed" => true, "msg" => "non-zero return code" });
        }
    }
    result_of_reply(context, reply)
}
