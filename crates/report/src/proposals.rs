//! Shows what `--confirm` is about to ask for. Hosts on which the same would happen share an entry.

use churten_events::{Outcome, Proposal, Status};
use churten_value::Value;
use churten_vault::secrets;
use indexmap::IndexMap;

use crate::color::ColorRole;
use crate::console::Console;
use crate::diff::{Diff, DiffFormatter};
use crate::results::{host_label, item_label, to_json};

pub(crate) fn show(proposals: &[Proposal], differ: DiffFormatter, console: &mut Console) {
    let mut entries = IndexMap::<_, Vec<String>>::new();
    for Proposal { outcome, is_predicted } in proposals {
        let item = outcome.label.as_ref().map(|_| format!(" => (item={})", item_label(outcome))).unwrap_or_default();
        let mut body = if *is_predicted { differ.diff(outcome).0 } else { Vec::new() };
        if body.is_empty() {
            body.push((ColorRole::Plain, describe_action(outcome)));
        }
        entries.entry((*is_predicted, item, body)).or_default().push(host_label(outcome));
    }
    for ((is_predicted, item, body), hosts) in entries {
        let verb = if is_predicted { "would change" } else { "would run" };
        console.line(ColorRole::Changed, &format!("{verb}: [{}]{item}", hosts.join(", ")));
        Diff(body).show(console);
    }
}

fn describe_action(outcome: &Outcome) -> String {
    let action = &outcome.task.resolved_action;
    if outcome.result.contains_key("censored") {
        return format!("  {action}: (censored due to no_log)\n");
    }
    let mut args = secrets::mask_map(&outcome.args);
    let mut text = format!("  {action}:");
    if let Some(line) = args.remove("_raw_params").or_else(|| args.remove("cmd")) {
        text += &format!(" {}", line.to_text().trim_end().replace('\n', "\n    "));
    }
    text.push('\n');
    for (name, value) in &args {
        text += &format!("    {name}: {}\n", to_json(value, None, false));
    }
    let reason = outcome.result.get("msg").filter(|_| matches!(outcome.status, Status::Failed | Status::Unreachable));
    if let Some(reason) = reason.or(outcome.result.get("skip_reason")).map(Value::to_string) {
        text += &format!("  What it would change is not known: {}\n", secrets::mask(&reason));
    }
    text
}
