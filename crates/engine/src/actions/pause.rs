//! `pause`: waits for a time, or for a person's answer.

use std::time::{Duration, Instant};

use churten_value::{Notice, Result, Value, map};

use super::context::ActionContext;
use crate::context::Pause;
use crate::result::ActionResult;

const KEYS: &str = "(ctrl+C then 'C' = continue early, ctrl+C then 'A' = abort)";

pub(super) fn pause(context: &ActionContext<'_>) -> Result<ActionResult> {
    context.check_argument_names(&["echo", "minutes", "prompt", "seconds"])?;
    let (seconds, unit, scale) = match (context.integer_argument("minutes")?, context.integer_argument("seconds")?) {
        (Some(_), Some(_)) => return Ok(ActionResult::refusal("parameters are mutually exclusive: minutes|seconds")),
        (_, Some(seconds)) => (Some(seconds), "seconds", 1.0),
        (minutes, None) => (minutes.map(|minutes| minutes.saturating_mul(60)), "minutes", 60.0),
    };
    let run = context.run();
    let echo = context.flag_argument("echo", true)?;
    let hidden = if echo { "" } else { " (output is hidden)" };
    let question = context.argument("prompt").map(Value::to_string).filter(|prompt| !prompt.is_empty());
    let prompt = |question: &str| format!("[{}]\n{question}{hidden}:", context.host_task.shown.name.trim());
    let now = || jiff::ZonedDateTime::now().strftime("%Y-%m-%d %H:%M:%S%.6f").to_string();
    let start = now();
    let clock = Instant::now();
    let limit = context.rendered.timeout;
    let mut answer = String::new();
    if let Some(seconds) = seconds.map(|seconds| seconds.max(1).unsigned_abs()) {
        run.say(0, || format!("Pausing for {seconds} seconds{hidden}"));
        let length = Duration::from_secs(seconds).min(limit.unwrap_or(Duration::MAX));
        if run.console.is_interactive() {
            run.sink.flush();
            let mut text = format!("{KEYS}\n");
            text.extend(question.iter().map(|question| format!("{}\n", prompt(question))));
            run.console.pause(&text, Pause { ends_with_a_line: false, echo: false, limit: Some(length) })?;
        } else {
            question.iter().for_each(|question| run.say(0, || prompt(question)));
            run.sleep(length)?;
        }
    } else if run.console.is_interactive() {
        run.sink.flush();
        let prompt = prompt(question.as_deref().unwrap_or("Press enter to continue, Ctrl+C to interrupt"));
        answer = run.console.pause(&format!("{prompt}\n"), Pause { ends_with_a_line: true, echo, limit })?;
    } else {
        let message = "Not waiting for response to prompt as stdin is not interactive";
        context.vars.scope.show_notice(Notice::warning(message));
    }
    if limit.is_some_and(|limit| clock.elapsed() >= limit) {
        return Ok(ActionResult::timed_out(context.rendered.timeout));
    }
    if !echo {
        churten_vault::secrets::register(&answer);
    }
    let spent = Value::from((clock.elapsed().as_secs_f64() / scale * 100.0).round() / 100.0);
    Ok(ActionResult::of(map! {
        "rc" => 0, "stderr" => "", "stdout" => format!("Paused for {spent} {unit}"), "start" => start, "stop" => now(),
        "delta" => clock.elapsed().as_secs(), "echo" => echo, "user_input" => answer,
    }))
}
