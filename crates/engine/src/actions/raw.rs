//! `raw`: one command through the login shell, with no agent.

use std::time::Duration;

use churten_protocol::Reply;
use churten_value::{Notice, Result, Value, map};

use super::{check_names, given};
use crate::task::{Call, Verdict};

pub(super) fn raw(call: &Call<'_>) -> Result<Verdict> {
    check_names(call, &["_raw_params", "executable"])?;
    if call.job.task.place.environment.iter().any(Value::is_truthy) {
        call.run().notice(Notice::warning("raw module does not support the environment keyword"));
    }
    if call.check_mode {
        return Ok(Verdict::of(map! { "skipped" => true, "msg" => "Task `raw` did not execute due to check_mode" }));
    }
    let Some(command) = given(call, "_raw_params") else { return Ok(Verdict::refusal("raw needs a command.")) };
    let (route, executable) = (call.route()?, given(call, "executable").map(Value::to_string));
    let timeout = (call.timeout > 0).then(|| Duration::from_secs(call.timeout));
    call.run().sink.flush();
    let mut reply =
        call.run().links.raw(&route.target, route.become_.as_ref(), &command.to_text(), executable.as_deref(), timeout);
    if let Ok(Reply::Done(result)) = &mut reply {
        result.insert("changed", true);
        if result.is_set("rc") {
            result.update(&map! { "failed" => true, "msg" => "non-zero return code" });
        }
    }
    call.answer(reply)
}
