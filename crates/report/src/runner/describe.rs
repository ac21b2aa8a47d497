//! Our events under the names, and with the fields, of ansible-runner's job events.

use std::collections::HashMap;

use churten_events::{AsyncStage, Event, Outcome, Status, Tally, Task};
use churten_value::{Level, Map, Str, Value, map};
use churten_vault::secrets::{mask, mask_map, mask_value};
use jiff::Timestamp;

use crate::callback::identifier;
use crate::results;

const CENSORED: &str = "the output has been hidden due to the fact that 'no_log: true' was specified for this result";

pub(super) struct JobEvent {
    pub name: &'static str,
    pub uuid: String,
    pub data: Map,
}

pub(super) struct JobEventBuilder {
    adhoc: bool,
    shows_arguments: bool,
    seed: u64,
    /// The fields that every event within the playbook, the play and the task has.
    playbook: Map,
    play: Map,
    task: Map,
    /// How often each task has started, since no two events may share an identifier.
    starts: HashMap<u64, u64>,
    since: HashMap<Str, Timestamp>,
}

fn random_identifier() -> String {
    identifier(fastrand::u64(..), fastrand::u64(..))
}

fn joined<const N: usize>(parts: [&Map; N]) -> Map {
    parts.into_iter().flatten().collect()
}

impl JobEventBuilder {
    pub fn new(adhoc: bool, shows_arguments: bool) -> Self {
        let (playbook, play, task) = Default::default();
        Self {
            adhoc,
            shows_arguments,
            seed: fastrand::u64(..),
            playbook,
            play,
            task,
            starts: HashMap::new(),
            since: HashMap::new(),
        }
    }

    pub fn describe(&mut self, event: &Event<'_>) -> Option<JobEvent> {
        let mut uuid = random_identifier();
        let (name, data) = match *event {
            Event::PlaybookStart { path } => {
                self.playbook = map! { "playbook" => mask(&path.to_string_lossy()), "playbook_uuid" => uuid.as_str() };
                ("playbook_on_start", Map::new())
            }
            Event::PlayStart(play) if !self.adhoc => {
                let name = mask(play.name.trim());
                let pattern = mask(&play.pattern);
                self.play = map! { "play" => &*name, "play_uuid" => uuid.as_str(), "play_pattern" => &*pattern };
                self.task = Map::new();
                ("playbook_on_play_start", map! { "name" => name, "pattern" => pattern })
            }
            Event::TaskStart(task) if !self.adhoc => {
                let count = self.starts.entry(task.id).and_modify(|count| *count += 1).or_insert(1);
                uuid = identifier(self.seed, task.id) + &if *count > 1 { format!("_{count}") } else { String::new() };
                self.task = self.task_fields(task);
                (
                    "playbook_on_task_start",
                    joined([&self.task, &map! { "name" => mask(&task.name), "is_conditional" => task.handler }]),
                )
            }
            Event::VarsPrompt(prompt) => {
                let fields = map! {
                    "varname" => &prompt.name, "private" => prompt.private, "prompt" => prompt.question.as_str(),
                    "encrypt" => prompt.encrypt.clone(), "confirm" => prompt.confirm, "salt_size" => prompt.salt_size.clone(),
                    "salt" => prompt.salt.clone(), "default" => prompt.default.clone(), "unsafe" => prompt.untrusted,
                };
                ("playbook_on_vars_prompt", joined([&self.task, &mask_map(&fields)]))
            }
            Event::NoHostsMatched => ("playbook_on_no_hosts_matched", self.task.clone()),
            Event::NoHostsRemaining => ("playbook_on_no_hosts_remaining", self.task.clone()),
            Event::HostStart { task, host } => {
                self.since.insert(host.into(), Timestamp::now());
                ("runner_on_start", self.on_host(task, host, Map::new()))
            }
            Event::Done(outcome) => self.done(outcome),
            Event::Item(outcome) => match outcome.status {
                Status::Ok | Status::Changed => ("runner_item_on_ok", self.with_result(outcome)),
                Status::Skipped => ("runner_item_on_skipped", self.with_result(outcome)),
                Status::Failed | Status::Unreachable => ("runner_item_on_failed", self.with_result(outcome)),
            },
            Event::Retry { outcome, .. } => ("runner_retry", self.with_result(outcome)),
            Event::Diff(outcome) => {
                let diff = map! { "diff" => outcome.result.get("diff").map(mask_value) };
                ("runner_on_file_diff", self.on_host(&outcome.task, &outcome.host, diff))
            }
            Event::Async { outcome, stage } => {
                let name = match stage {
                    AsyncStage::Poll => "runner_on_async_poll",
                    AsyncStage::Ok => "runner_on_async_ok",
                    AsyncStage::Failed => "runner_on_async_failed",
                };
                (
                    name,
                    joined([
                        &self.with_result(outcome),
                        &map! { "jid" => outcome.result.get("ansible_job_id").cloned() },
                    ]),
                )
            }
            Event::Included { task, name, .. } => {
                ("playbook_on_include", joined([&self.task_fields(task), &map! { "included_file" => mask(name) }]))
            }
            Event::Notified { handler, host } => {
                ("playbook_on_notify", joined([&self.task, &map! { "handler" => mask(handler), "host" => mask(host) }]))
            }
            Event::Recap { hosts, custom } => {
                (self.play, self.task) = Default::default();
                ("playbook_on_stats", stats(hosts, custom))
            }
            Event::Notice(notice) if notice.level == Level::Deprecation => self.text("deprecated"),
            Event::Notice(notice) if notice.level == Level::Warning => self.text("warning"),
            Event::Error(_) => self.text("error"),
            Event::Message { verbosity: level @ 1.., .. } => {
                ("verbose", joined([&self.text("verbose").1, &map! { "verbosity" => i64::from(level) }]))
            }
            _ => return None,
        };
        Some(JobEvent { name, uuid, data: joined([&self.playbook, &self.play, &data]) })
    }

    fn text(&self, kind: &'static str) -> (&'static str, Map) {
        (kind, joined([&self.task, &map! { kind => true }]))
    }

    fn task_fields(&self, task: &Task) -> Map {
        let bare = task.role.as_ref().and_then(|role| task.name.strip_prefix(role.as_str())?.strip_prefix(" : "));
        let collection = if task.resolved_action.contains('.') { "" } else { "ansible.builtin." };
        let mut fields = map! {
            "task" => mask(bare.unwrap_or(&task.name)),
            "task_uuid" => identifier(self.seed, task.id),
            "task_action" => &task.action,
            "resolved_action" => format!("{collection}{}", task.resolved_action),
            "task_path" => mask(&results::task_path(task)),
            "task_args" => match (self.shows_arguments, task.no_log) {
                (false, _) => String::new(),
                (true, true) => CENSORED.into(),
                (true, false) => results::task_arguments(task),
            },
        };
        fields.update(&task.role.iter().map(|role| ("role", mask(role))).collect());
        fields
    }

    fn on_host(&self, task: &Task, host: &str, more: Map) -> Map {
        joined([&self.task_fields(task), &map! { "host" => mask(host) }, &more])
    }

    fn with_result(&self, outcome: &Outcome) -> Map {
        self.on_host(&outcome.task, &outcome.host, map! { "res" => result(outcome) })
    }

    fn done(&mut self, outcome: &Outcome) -> (&'static str, Map) {
        let start = self.since.remove(&outcome.host);
        let end = Timestamp::now();
        let mut data = self.with_result(outcome);
        data.update(&map! {
            "remote_addr" => mask(&outcome.host),
            "start" => start.map(time),
            "end" => start.map(|_| time(end)),
            "duration" => start.map(|start| end.duration_since(start).as_secs_f64()),
            "event_loop" => outcome.task.loop_lookup.clone(),
        });
        let name = match outcome.status {
            Status::Ok | Status::Changed => "runner_on_ok",
            Status::Unreachable => "runner_on_unreachable",
            Status::Skipped => {
                data.remove("res");
                "runner_on_skipped"
            }
            Status::Failed => {
                data.insert("ignore_errors", outcome.ignored);
                "runner_on_failed"
            }
        };
        (name, data)
    }
}

/// A host's environment is left out of its facts, since AWX filters the job's own.
fn result(outcome: &Outcome) -> Map {
    if outcome.task.no_log || outcome.result.contains_key("censored") {
        return map! { "censored" => CENSORED };
    }
    let mut result = results::public(outcome);
    if let Some(facts) =
        result.get("ansible_facts").and_then(Value::as_map).filter(|_| results::gathers_facts(&outcome.task))
    {
        result.insert("ansible_facts", results::without(facts, &["ansible_env"]));
    }
    if let Some(label) = &outcome.label {
        result.insert("_ansible_item_label", mask_value(label));
    }
    if outcome.always_shown {
        result.insert("_ansible_verbose_always", true);
    }
    result
}

fn stats(hosts: &[(Str, Tally)], custom: &Map) -> Map {
    let by_host = |count: fn(&Tally) -> u64| -> Map {
        hosts.iter().filter(|(_, tally)| count(tally) > 0).map(|(host, tally)| (mask(host), count(tally))).collect()
    };
    map! {
        "ok" => by_host(|tally| tally.ok),
        "changed" => by_host(|tally| tally.changed),
        "dark" => by_host(|tally| tally.unreachable),
        "failures" => by_host(|tally| tally.failed),
        "skipped" => by_host(|tally| tally.skipped),
        "rescued" => by_host(|tally| tally.rescued),
        "ignored" => by_host(|tally| tally.ignored),
        "processed" => by_host(|_| 1),
        "artifact_data" => custom.get("_run").map_or_else(|| Map::new().into(), mask_value),
    }
}

pub(super) fn time(moment: Timestamp) -> String {
    moment.strftime("%FT%T.%6f+00:00").to_string()
}
