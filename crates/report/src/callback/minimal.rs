//! The `minimal` and `oneline` outputs, which ad hoc commands use: one entry for each host, and no banners.

use churten_events::{Event, Outcome, Status};
use churten_value::Map;

use super::interface::{Callback, explain};
use crate::color::ColorRole;
use crate::console::{Console, Stream};
use crate::diff::DiffFormatter;
use crate::results::{self, Format};

pub(crate) struct Minimal(pub Format, pub DiffFormatter);

pub(crate) struct OneLine;

fn caption(status: Status) -> (&'static str, ColorRole) {
    match status {
        Status::Ok => ("SUCCESS", ColorRole::Ok),
        Status::Changed => ("CHANGED", ColorRole::Changed),
        Status::Skipped => ("SKIPPED", ColorRole::Skip),
        Status::Failed => ("FAILED!", ColorRole::Error),
        Status::Unreachable => ("UNREACHABLE!", ColorRole::Unreachable),
    }
}

/// Whether the result is shown as a command's own output, and not as JSON.
fn is_output(outcome: &Outcome) -> bool {
    let otherwise = if outcome.status == Status::Failed { "module_stderr" } else { "ansible_job_id" };
    matches!(&*outcome.task.resolved_action, "command" | "shell" | "raw")
        && outcome.status != Status::Unreachable
        && !outcome.result.contains_key(otherwise)
}

fn field(result: &Map, name: &str) -> String {
    result.get(name).map(ToString::to_string).unwrap_or_default()
}

fn heading(outcome: &Outcome, result: &Map) -> String {
    let code = result.get("rc").map_or_else(|| "-1".into(), ToString::to_string);
    format!("{} | {} | rc={code}", outcome.host, caption(outcome.status).0.trim_end_matches('!'))
}

impl Callback for Minimal {
    fn handle_event(&mut self, event: &Event<'_>, console: &mut Console) {
        let outcome = match event {
            Event::Done(outcome) => outcome,
            Event::Diff(outcome) => return self.1.diff(outcome).show(console),
            _ => return,
        };
        explain(outcome, Stream::Out, console);
        let (word, tone) = caption(outcome.status);
        let host = &outcome.host;
        let succeeded = matches!(outcome.status, Status::Ok | Status::Changed);
        let result = if succeeded { results::result_for_display(outcome) } else { results::public(outcome) };
        let text = if outcome.status == Status::Skipped {
            format!("{host} | {word}")
        } else if is_output(outcome) {
            let output = ["stdout", "stderr", "msg"].map(|name| field(&result, name)).concat();
            format!("{} >>\n{output}\n", heading(outcome, &result))
        } else {
            format!("{host} | {word} => {}", self.0.result(&result, Some(4), false))
        };
        console.line(tone, &text);
    }
}

impl Callback for OneLine {
    fn handle_event(&mut self, event: &Event<'_>, console: &mut Console) {
        let Event::Done(outcome) = event else { return };
        let (word, tone) = caption(outcome.status);
        let host = &outcome.host;
        let result = results::public(outcome);
        let escaped = |name: &str| field(&result, name).replace('\n', "\\n").replace('\r', "\\r");
        match outcome.status {
            Status::Skipped => return console.line(tone, &format!("{host} | {word}")),
            Status::Unreachable => return console.line(tone, &format!("{host} | {word}: {}", field(&result, "msg"))),
            _ => {}
        }
        if let Some(cause) = result.get_str("exception").filter(|_| outcome.status == Status::Failed) {
            let cause = cause.trim().lines().last().unwrap_or_default();
            let hint = "To see the full traceback, use -vvv.";
            console.line(tone, &format!("An exception occurred during task execution. {hint} The error was: {cause}"));
        }
        if is_output(outcome) {
            let errors =
                if result.is_set("stderr") { format!(" (stderr) {}", escaped("stderr")) } else { String::new() };
            console.line(tone, &format!("{} | (stdout) {}{errors}", heading(outcome, &result), escaped("stdout")));
        }
        if !is_output(outcome) || outcome.status == Status::Failed {
            let json = Format::plain(console.verbosity).result(&result, Some(0), outcome.always_shown);
            console.line(tone, &format!("{host} | {word} => {}", json.replace('\n', "")));
        }
    }
}
