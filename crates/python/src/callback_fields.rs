//! An event as callbacks in Python get it: the method to call, and the fields from which its arguments are built.

use churten_events::{AsyncStage, Event, IncludedItem, Outcome, Outline, Play, Status, Task};
use churten_value::{Map, Origin, Value, map};
use churten_vault::secrets::{mask, mask_map, mask_value};

/// The keywords that may hold what `no_log` is there to hide.
const HIDDEN_BY_NO_LOG: [&str; 4] = ["environment", "loop", "module_defaults", "vars"];

pub(crate) fn method(event: &Event<'_>) -> Option<&'static str> {
    Some(match event {
        Event::PlaybookStart { .. } => "v2_playbook_on_start",
        Event::VarsPrompt(_) => "v2_playbook_on_vars_prompt",
        Event::PlayStart(_) => "v2_playbook_on_play_start",
        Event::NoHostsMatched => "v2_playbook_on_no_hosts_matched",
        Event::NoHostsRemaining => "v2_playbook_on_no_hosts_remaining",
        Event::TaskStart(task) if task.handler => "v2_playbook_on_handler_task_start",
        Event::TaskStart(_) | Event::ImplicitTask { .. } => "v2_playbook_on_task_start",
        Event::HostStart { .. } => "v2_runner_on_start",
        Event::Item(outcome) => match outcome.status {
            Status::Ok | Status::Changed => "v2_runner_item_on_ok",
            Status::Skipped => "v2_runner_item_on_skipped",
            Status::Failed | Status::Unreachable => "v2_runner_item_on_failed",
        },
        Event::Done(outcome) => match outcome.status {
            Status::Ok | Status::Changed => "v2_runner_on_ok",
            Status::Skipped => "v2_runner_on_skipped",
            Status::Failed => "v2_runner_on_failed",
            Status::Unreachable => "v2_runner_on_unreachable",
        },
        Event::Retry { .. } => "v2_runner_retry",
        Event::Diff(_) => "v2_on_file_diff",
        Event::Async { stage: AsyncStage::Poll, .. } => "v2_runner_on_async_poll",
        Event::Async { stage: AsyncStage::Ok, .. } => "v2_runner_on_async_ok",
        Event::Async { stage: AsyncStage::Failed, .. } => "v2_runner_on_async_failed",
        Event::Included { .. } => "v2_playbook_on_include",
        Event::Notified { .. } => "v2_playbook_on_notify",
        Event::Recap { .. } => "v2_playbook_on_stats",
        Event::Proposed { .. } | Event::Answered { .. } => return None,
        Event::Output { .. } | Event::Message { .. } | Event::Banner(_) | Event::Notice(_) | Event::Error(_) => {
            return None;
        }
    })
}

/// Secrets are masked, since a callback may send what it is given anywhere.
pub(crate) fn fields(event: &Event<'_>) -> Map {
    match *event {
        Event::PlaybookStart { path } => map! { "shape" => "playbook", "path" => path },
        Event::VarsPrompt(prompt) => {
            let arguments: Vec<Value> = vec![
                prompt.name.clone().into(),
                prompt.private.into(),
                prompt.question.as_str().into(),
                prompt.encrypt.clone().into(),
                prompt.confirm.into(),
                prompt.salt_size.clone().into(),
                prompt.salt.clone().into(),
                prompt.default.clone().into(),
                prompt.untrusted.into(),
            ];
            map! { "shape" => "prompt", "arguments" => mask_value(&arguments.into()) }
        }
        Event::PlayStart(play) => play_fields(play),
        Event::ImplicitTask { meta_action, role } => {
            map! { "shape" => "implicit", "meta_action" => meta_action, "role" => role }
        }
        Event::TaskStart(task) => map! { "shape" => "task", "task" => task_fields(task) },
        Event::HostStart { task, host } => map! { "shape" => "start", "task" => task_fields(task), "host" => host },
        Event::Item(outcome)
        | Event::Done(outcome)
        | Event::Diff(outcome)
        | Event::Retry { outcome, .. }
        | Event::Async { outcome, .. } => outcome_fields(outcome),
        Event::Included { task, name, hosts, item } => {
            let item = if let (IncludedItem::Same(item), false) = (item, task.no_log) {
                vec![mask_value(item)]
            } else {
                Vec::new()
            };
            map! { "shape" => "included", "task" => task_fields(task), "name" => name, "hosts" => hosts.to_vec(), "item" => item }
        }
        Event::Notified { handler, host } => map! { "shape" => "notified", "handler" => mask(handler), "host" => host },
        Event::Recap { hosts, custom } => {
            let hosts = hosts.iter().map(|(host, tally)| {
                let counts = map! {
                    "ok" => tally.ok, "changed" => tally.changed, "dark" => tally.unreachable, "failures" => tally.failed,
                    "skipped" => tally.skipped, "rescued" => tally.rescued, "ignored" => tally.ignored,
                };
                (host, counts)
            });
            map! { "shape" => "stats", "hosts" => hosts.collect::<Map>(), "custom" => mask_map(custom) }
        }
        _ => map! { "shape" => "none" },
    }
}

fn place(origin: Option<&Origin>) -> String {
    origin.map(|origin| format!("{}:{}", origin.file.display(), origin.line)).unwrap_or_default()
}

fn play_fields(play: &Play) -> Map {
    let sections: Map = play.details.sections().iter().map(|(name, blocks)| (*name, outline_fields(blocks))).collect();
    map! {
        "shape" => "play", "id" => play.id, "name" => mask(&play.name), "pattern" => play.pattern.as_str(),
        "path" => place(play.origin.as_ref()), "check_mode" => play.check_mode, "lockstep" => play.lockstep,
        "keywords" => mask_map(&play.details.keywords()), "sections" => sections,
        "roles" => play.details.roles().iter().map(mask_map).collect::<Value>(),
    }
}

fn outline_fields(entries: &[Outline]) -> Value {
    let fields = |entry: &Outline| match entry {
        Outline::Task(task) => task_fields(task),
        Outline::Block { body, rescue, always } => {
            map! { "block" => outline_fields(body), "rescue" => outline_fields(rescue), "always" => outline_fields(always) }
        }
    };
    entries.iter().map(fields).collect()
}

fn task_fields(task: &Task) -> Map {
    let mut keywords = task.details.keywords();
    if task.no_log {
        for name in HIDDEN_BY_NO_LOG {
            keywords.remove(name);
        }
    }
    let collection = if task.resolved_action.contains('.') { "" } else { "ansible.builtin." };
    map! {
        "id" => task.id, "name" => mask(&task.name), "action" => &task.action, "role" => task.role.clone(),
        "resolved_action" => format!("{collection}{}", task.resolved_action), "path" => place(task.origin.as_ref()),
        "args" => if task.no_log { Map::new() } else { mask_map(&task.args) }, "tags" => task.tags.clone(),
        "handler" => task.handler, "check_mode" => task.check_mode, "no_log" => task.no_log,
        "keywords" => mask_map(&keywords),
    }
}

fn outcome_fields(outcome: &Outcome) -> Map {
    let mut result = mask_map(&outcome.for_callbacks());
    if outcome.task.no_log || result.contains_key("censored") {
        result.insert("_ansible_no_log", true);
    } else if let Some(label) = &outcome.label {
        result.insert("_ansible_item_label", mask_value(label));
    }
    if outcome.always_shown {
        result.insert("_ansible_verbose_always", true);
    }
    if matches!(&*outcome.task.resolved_action, "setup" | "gather_facts") {
        result.insert("_ansible_verbose_override", true);
    }
    map! {
        "shape" => "result", "task" => task_fields(&outcome.task), "host" => &outcome.host, "result" => result,
        "status" => outcome.status.word(), "delegate" => outcome.delegate.clone(), "ignored" => outcome.ignored, "looped" => outcome.looped,
        "args" => mask_map(&outcome.args),
    }
}
