//! The `json` output: the plays, their tasks and each host's result as one document, printed with the recap.

use std::collections::HashMap;

use churten_config::{Config, settings};
use churten_events::{Event, Outcome, Status, Tally, Task};
use churten_value::{Map, Str, Value, json, map};
use churten_vault::secrets;
use jiff::Timestamp;

use super::interface::Callback;
use crate::console::Console;
use crate::results;

pub(crate) struct Document {
    indent: Option<usize>,
    show_custom_stats: bool,
    plays: Vec<(Span, Vec<(Span, Map)>)>,
    lockstep: bool,
    labels: results::Labels,
    /// Where in the last play a result belongs, when each host has its own entry for a task.
    running: HashMap<(u64, Str), usize>,
    /// Makes this run's identifiers differ from another's.
    seed: u64,
}

/// A play or a task.
struct Span {
    about: Map,
    start: Timestamp,
    end: Option<Timestamp>,
}

impl Span {
    fn start(name: &str, id: String, path: String) -> Self {
        Self { about: map! { "name" => name, "id" => id, "path" => path }, start: Timestamp::now(), end: None }
    }

    fn to_map(&self) -> Map {
        let times = [("start", Some(self.start)), ("end", self.end)];
        let times = times.into_iter().filter_map(|(name, time)| Some((name, format!("{:.6}", time?))));
        let mut about = secrets::mask_map(&self.about);
        about.insert("duration", times.collect::<Map>());
        about
    }
}

/// Text in the shape of a UUID, from two numbers.
pub(crate) fn identifier(high: u64, low: u64) -> String {
    let digits = format!("{high:016x}{low:016x}");
    [0..8, 8..12, 12..16, 16..20, 20..32].map(|part| &digits[part]).join("-")
}

impl Document {
    pub fn new(config: &Config) -> Self {
        Self {
            indent: config
                .int(settings::JSON_JSON_INDENT)
                .filter(|width| *width > 0)
                .map(|width| width.min(64) as usize),
            show_custom_stats: config.flag(settings::JSON_SHOW_CUSTOM_STATS),
            plays: Vec::new(),
            lockstep: true,
            labels: results::Labels::default(),
            running: HashMap::new(),
            seed: fastrand::u64(..),
        }
    }

    fn open(&mut self, task: &Task) -> Option<usize> {
        let (_, tasks) = self.plays.last_mut()?;
        tasks.push((Span::start(&task.name, identifier(self.seed, task.id), results::task_path(task)), Map::new()));
        Some(tasks.len() - 1)
    }

    fn record(&mut self, outcome: &Outcome) -> Option<()> {
        let latest = || self.plays.last()?.1.len().checked_sub(1).filter(|_| self.lockstep);
        let known = self.running.remove(&(outcome.task.id, outcome.host.clone())).or_else(latest);
        let index = known.or_else(|| self.open(&outcome.task))?;
        let mut result = results::public(outcome);
        if matches!(outcome.status, Status::Failed | Status::Skipped) {
            result.insert(outcome.status.word(), true);
        }
        if outcome.task.no_log {
            result.insert("_ansible_no_log", true);
        }
        if let Some(delegate) = &outcome.delegate {
            let name = secrets::mask(delegate.split('(').next().unwrap_or(delegate));
            result.insert("_ansible_delegated_vars", map! { "ansible_delegated_host" => name });
        }
        self.labels.attach(outcome, &mut result);
        if outcome.always_shown {
            result.insert("_ansible_verbose_always", true);
        }
        result.insert("action", &outcome.task.action);
        let (play, tasks) = self.plays.last_mut()?;
        let (task, hosts) = tasks.get_mut(index)?;
        hosts.insert(secrets::mask(&outcome.host), result);
        task.end = Some(Timestamp::now());
        play.end = task.end;
        Some(())
    }

    fn print(&self, hosts: &[(Str, Tally)], custom: &Map, console: &mut Console) {
        let play = |(play, tasks): &(Span, Vec<(Span, Map)>)| {
            let tasks = tasks.iter().map(|(task, hosts)| map! { "task" => task.to_map(), "hosts" => hosts.clone() });
            map! { "play" => play.to_map(), "tasks" => tasks.collect::<Value>() }
        };
        let mut custom = if self.show_custom_stats { secrets::mask_map(custom) } else { Map::new() };
        let document = map! {
            "plays" => self.plays.iter().map(play).collect::<Value>(),
            "stats" => hosts.iter().map(|(host, tally)| (secrets::mask(host), counts(tally))).collect::<Map>(),
            "global_custom_stats" => custom.remove("_run").unwrap_or_else(|| Map::new().into()),
            "custom_stats" => custom,
        };
        let document = document.into();
        let style = json::Style { indent: self.indent, sort_keys: true, ..Default::default() };
        let text =
            json::to_string(&document, &style).unwrap_or_else(|_| results::to_json(&document, self.indent, true));
        console.document(&text);
    }
}

pub(crate) fn counts(tally: &Tally) -> Map {
    map! {
        "ok" => tally.ok,
        "changed" => tally.changed,
        "unreachable" => tally.unreachable,
        "failures" => tally.failed,
        "skipped" => tally.skipped,
        "rescued" => tally.rescued,
        "ignored" => tally.ignored,
    }
}

impl Callback for Document {
    fn handle_event(&mut self, event: &Event<'_>, console: &mut Console) {
        match event {
            Event::PlayStart(play) => {
                self.lockstep = play.lockstep;
                let path = play.origin.as_ref().map(|origin| format!("{}:{}", origin.file.display(), origin.line));
                let span = Span::start(&play.name, identifier(!self.seed, play.id), path.unwrap_or_default());
                self.plays.push((span, Vec::new()));
            }
            Event::TaskStart(task) if self.lockstep => {
                self.open(task);
            }
            Event::HostStart { task, host } if !self.lockstep => {
                let entry = self.open(task).map(|index| ((task.id, Str::from(*host)), index));
                self.running.extend(entry);
            }
            Event::Item(outcome) => self.labels.note(outcome),
            Event::Done(outcome) => {
                self.record(outcome);
            }
            Event::Recap { hosts, custom } => self.print(hosts, custom, console),
            _ => {}
        }
    }
}
