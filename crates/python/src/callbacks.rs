//! Callback plugins, which one worker keeps for a whole run. What they print comes back, for the caller to show.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;

use churten_config::settings;
use churten_events::{AsyncStage, Event, IncludedItem, Outcome, Status, Task};
use churten_value::{Error, Map, Origin, Result, Value, map};
use churten_vault::secrets::{mask, mask_map, mask_value};

use crate::worker::Worker;
use crate::{CallError, Python, PythonCall, with_time_limit};

pub struct Callbacks {
    python: Arc<Python>,
    worker: Worker,
    /// The methods that some plugin has.
    methods: HashSet<String>,
    printed: Vec<Printed>,
}

pub struct Printed {
    pub text: String,
    /// A name as the `[colors]` settings take it.
    pub color: Option<String>,
    pub stderr: bool,
}

/// Why a callback is loaded.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LoadReason {
    Stdout,
    Enabled,
    /// It lies in one of the user's folders, and runs unless it has to be named.
    Found,
}

impl Python {
    /// The files in the user's folders of callbacks.
    pub fn callback_files(&self) -> Vec<PathBuf> {
        self.folders.files(&self.config, "callback", settings::DEFAULT_CALLBACK_PLUGIN_PATH)
    }
}

impl Callbacks {
    /// `flags` are the command line's, under the names that plugins know them by.
    pub fn start(python: &Arc<Python>, flags: Map, extra_vars: &Map) -> Result<Self, CallError> {
        let mut callbacks =
            Self { python: python.clone(), worker: python.fork()?, methods: HashSet::new(), printed: Vec::new() };
        callbacks.call("callbacks.prepare", map! { "flags" => flags, "extra_vars" => extra_vars.clone() })??;
        Ok(callbacks)
    }

    /// After the outer error, the process is gone.
    fn call(&mut self, function: &str, arguments: Map) -> Result<Result<Map>> {
        let call = PythonCall { function, arguments, ..PythonCall::default() };
        // A task's `timeout` is not for those who only watch it.
        let answer = with_time_limit(None, || self.python.exchange_messages(&mut self.worker, &call))?;
        let answer = answer.map(|answer| answer.as_map().cloned().unwrap_or_default()).map_err(Error::from);
        let pieces =
            answer.iter().filter_map(|answer| answer.get("printed")?.as_list()).flatten().filter_map(Value::as_list);
        self.printed.extend(pieces.filter_map(|piece| match &piece[..] {
            [text, color, stderr] => Some(Printed {
                text: text.to_string(),
                color: color.as_str().map(String::from),
                stderr: stderr.is_truthy(),
            }),
            _ => None,
        }));
        self.printed.push(Printed { text: self.worker.printed(), color: None, stderr: false });
        Ok(answer)
    }

    pub fn load(&mut self, name: &str, reason: LoadReason) -> Result<()> {
        let reason = match reason {
            LoadReason::Stdout => "stdout",
            LoadReason::Enabled => "enabled",
            LoadReason::Found => "found",
        };
        let answer = self.call("callbacks.load", map! { "name" => name, "reason" => reason })??;
        self.methods.extend(answer.get("methods").and_then(Value::as_list).into_iter().flatten().map(Value::to_string));
        Ok(())
    }

    /// After an error, no callback can hear any more. One that merely raises gets a warning.
    pub fn handle_event(&mut self, event: &Event<'_>) -> Result<()> {
        let is_wanted = |method: &&str| {
            self.methods.contains(*method) || (matches!(event, Event::PlayStart(_)) && !self.methods.is_empty())
        };
        let Some(method) = method(event).filter(is_wanted) else { return Ok(()) };
        self.call("callbacks.handle_event", map! { "method" => method, "fields" => fields(event) })?.map(drop)
    }

    pub fn close(&mut self) -> Result<(), Error> {
        self.call("callbacks.close", Map::new())?.map(drop)
    }

    /// What has been printed since this was last asked.
    pub fn printed(&mut self) -> Vec<Printed> {
        self.printed.drain(..).filter(|piece| !piece.text.is_empty()).collect()
    }
}

fn method(event: &Event<'_>) -> Option<&'static str> {
    Some(match event {
        Event::PlaybookStart { .. } => "v2_playbook_on_start",
        Event::PlayStart(_) => "v2_playbook_on_play_start",
        Event::NoHostsMatched => "v2_playbook_on_no_hosts_matched",
        Event::NoHostsRemaining => "v2_playbook_on_no_hosts_remaining",
        Event::TaskStart(task) if task.handler => "v2_playbook_on_handler_task_start",
        Event::TaskStart(_) => "v2_playbook_on_task_start",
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
        Event::Output { .. } | Event::Message { .. } | Event::Banner(_) | Event::Notice(_) | Event::Error(_) => {
            return None;
        }
    })
}

/// Secrets are masked, since a callback may send what it is given anywhere.
fn fields(event: &Event<'_>) -> Map {
    match *event {
        Event::PlaybookStart { path } => map! { "shape" => "playbook", "path" => path },
        Event::PlayStart(play) => map! {
            "shape" => "play", "id" => play.id, "name" => mask(&play.name), "pattern" => play.pattern.as_str(),
            "path" => place(play.origin.as_ref()), "check_mode" => play.check_mode, "lockstep" => play.lockstep,
        },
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

fn task_fields(task: &Task) -> Map {
    let collection = if task.resolved_action.contains('.') { "" } else { "ansible.builtin." };
    map! {
        "id" => task.id, "name" => mask(&task.name), "action" => &task.action, "role" => task.role.clone(),
        "resolved_action" => format!("{collection}{}", task.resolved_action), "path" => place(task.origin.as_ref()),
        "args" => if task.no_log { Map::new() } else { mask_map(&task.args) }, "tags" => task.tags.clone(),
        "handler" => task.handler, "check_mode" => task.check_mode, "no_log" => task.no_log,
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
    }
}
