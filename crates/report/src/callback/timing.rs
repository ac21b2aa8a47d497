//! Where the time went: `timer`, `profile_tasks` and `profile_roles`.

use std::time::{Duration, Instant};

use churten_config::{Config, Key, settings, types};
use churten_events::{Event, Task};
use churten_value::{Error, ErrorKind, Result};
use indexmap::IndexMap;
use jiff::ZonedDateTime;
use jiff::fmt::strtime;

use super::interface::Callback;
use crate::color::ColorRole;
use crate::console::Console;
use crate::results;

pub(crate) struct Timer(Instant);

impl Timer {
    pub fn start() -> Self {
        Self(Instant::now())
    }
}

impl Callback for Timer {
    fn handle_event(&mut self, event: &Event<'_>, console: &mut Console) {
        if let Event::Recap { .. } = event {
            let all = self.0.elapsed().as_secs();
            let days = all / 86400;
            let hours = all / 3600 % 24;
            let minutes = all / 60 % 60;
            let seconds = all % 60;
            console.banner("PLAYBOOK RECAP");
            let line =
                format!("Playbook run took {days} days, {hours} hours, {minutes} minutes, {seconds} seconds\n\n");
            console.line(ColorRole::Plain, &line);
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Unit {
    Task,
    Role,
}

/// A task lasts until the next one starts.
pub(crate) struct Profile {
    unit: Unit,
    start: Instant,
    last: Instant,
    /// The entry of `spent` that is running.
    current: Option<usize>,
    spent: IndexMap<String, Entry>,
    limit: usize,
    order: String,
    summary_only: bool,
    clock: String,
}

struct Entry {
    name: String,
    path: String,
    time: Duration,
}

impl Profile {
    pub fn new(config: &Config, unit: Unit) -> Result<Self> {
        let option = |key| config.text(key).unwrap_or_default();
        let invalid = |key: Key<types::Text>| {
            Error::new(ErrorKind::Options, format!("Invalid {} '{}'.", key.any().setting.name, option(key)))
        };
        let limit = match option(settings::PROFILE_TASKS_OUTPUT_LIMIT) {
            "all" => usize::MAX,
            count => count
                .parse()
                .map_err(|_| invalid(settings::PROFILE_TASKS_OUTPUT_LIMIT).with_help("It takes a number, or 'all'."))?,
        };
        let clock = option(settings::PROFILE_TASKS_DATETIME_FORMAT)
            .replace("iso8601", "%Y-%m-%dT%H:%M:%S.%f")
            .replace("%f", "%6f");
        strtime::format(&clock, &ZonedDateTime::now())
            .map_err(|error| invalid(settings::PROFILE_TASKS_DATETIME_FORMAT).with_help(error.to_string()))?;
        Ok(Self {
            unit,
            start: Instant::now(),
            last: Instant::now(),
            current: None,
            spent: IndexMap::new(),
            limit: if unit == Unit::Task { limit } else { usize::MAX },
            order: option(settings::PROFILE_TASKS_SORT_ORDER).into(),
            summary_only: config.flag(settings::PROFILE_TASKS_SUMMARY_ONLY),
            clock,
        })
    }

    /// Ends the running task, and gives the line that tells the time.
    fn lap(&mut self) -> String {
        let lap = std::mem::replace(&mut self.last, Instant::now()).elapsed();
        if let Some(index) = self.current.take() {
            self.spent[index].time += lap;
        }
        let now = strtime::format(&self.clock, &ZonedDateTime::now()).unwrap_or_default();
        let times = format!("{now} ({})       {} ", stopwatch(lap), stopwatch(self.start.elapsed()));
        format!("{times:*<76}*** ")
    }

    fn enter(&mut self, task: &Task) {
        let (key, name) = match self.unit {
            Unit::Task => (task.id.to_string(), task.name.clone()),
            Unit::Role => {
                let name = task.role.as_ref().unwrap_or(&task.action);
                (name.to_string(), name.to_string())
            }
        };
        let entry = self.spent.entry(key);
        self.current = Some(entry.index());
        entry.or_insert_with(|| Entry { name, path: results::task_path(task), time: Duration::ZERO });
    }

    fn summarize(&mut self, console: &mut Console) {
        console.banner(if self.unit == Unit::Task { "TASKS RECAP" } else { "ROLES RECAP" });
        console.line(ColorRole::Plain, &format!("{}\n{:=<79} ", self.lap(), ""));
        let mut entries: Vec<&Entry> = self.spent.values().collect();
        match &*self.order {
            "descending" => entries.sort_by_key(|entry| std::cmp::Reverse(entry.time)),
            "ascending" => entries.sort_by_key(|entry| entry.time),
            _ => {}
        }
        let width = console.columns();
        let row = |name: &str, time: Duration| {
            format!("{:-<left$}{:->9}", format!("{name} "), format!(" {:.2}s", time.as_secs_f64()), left = width - 9)
        };
        for entry in entries.iter().take(self.limit) {
            console.line(ColorRole::Plain, &row(&entry.name, entry.time));
            if console.verbosity > 1 && self.unit == Unit::Task {
                console.line(ColorRole::Plain, &format!("{:-<width$}", format!("{} ", entry.path)));
            }
        }
        if self.unit == Unit::Role {
            let total = entries.iter().map(|entry| entry.time).sum();
            console.line(ColorRole::Plain, &format!("{:~<79} \n{}", "", row("total", total)));
        }
    }
}

fn stopwatch(time: Duration) -> String {
    let seconds = time.as_secs();
    format!("{}:{:02}:{:02}.{:03}", seconds / 3600, seconds / 60 % 60, seconds % 60, time.subsec_millis())
}

impl Callback for Profile {
    fn handle_event(&mut self, event: &Event<'_>, console: &mut Console) {
        match event {
            Event::TaskStart(task) => {
                let line = self.lap();
                if !self.summary_only {
                    console.line(ColorRole::Plain, &line);
                }
                self.enter(task);
            }
            Event::Recap { .. } => self.summarize(console),
            _ => {}
        }
    }
}
