//! The progress area under a terminal's output: the task, what is done, the time, and who is being waited for.

use std::time::{Duration, Instant};

use churten_events::Event;
use churten_value::Str;
use indexmap::IndexMap;

const NAMED_HOSTS: usize = 4;

pub(crate) struct Progress {
    start: Instant,
    task: String,
    /// The hosts that can still run the play's tasks.
    hosts: usize,
    done: usize,
    items: usize,
    lockstep: bool,
    /// Since when each host has been at its task, the longest first.
    running: IndexMap<Str, Instant>,
    /// Nothing is drawn while a person may be typing.
    hidden: bool,
}

impl Progress {
    pub fn new() -> Self {
        let start = Instant::now();
        let task = String::new();
        let running = IndexMap::new();
        Self { start, task, hosts: 0, done: 0, items: 0, lockstep: true, running, hidden: true }
    }

    pub fn handle_event(&mut self, event: &Event<'_>) {
        match event {
            Event::PlayStart(play) => {
                self.hosts = play.hosts.len();
                self.lockstep = play.lockstep;
                self.running.clear();
            }
            Event::TaskStart(task) => {
                self.task.clone_from(&task.name);
                self.done = 0;
                self.items = 0;
                self.hidden = task.resolved_action == "pause";
                if self.lockstep {
                    self.running.clear();
                }
            }
            Event::HostStart { task, host } if task.resolved_action != "meta" => {
                self.running.insert((*host).into(), Instant::now());
            }
            Event::Item(_) => self.items += 1,
            Event::Done(outcome) => {
                self.done += 1;
                self.running.shift_remove(&outcome.host);
            }
            Event::Recap { .. } => self.hide(),
            _ => {}
        }
    }

    /// Until the next task starts.
    pub fn hide(&mut self) {
        self.hidden = true;
    }

    /// Empty when nothing is being waited for.
    pub fn lines(&self) -> Vec<String> {
        if self.hidden || self.running.is_empty() {
            return Vec::new();
        }
        let mut status = format!("{} | ", clock(self.start.elapsed()));
        if self.lockstep {
            status += &format!("{}/{} hosts | ", self.done, self.hosts.max(self.done + self.running.len()));
        }
        if self.items > 0 {
            status += &format!("{} item{} | ", self.items, if self.items == 1 { "" } else { "s" });
        }
        let named = self.running.iter().take(NAMED_HOSTS);
        let named: Vec<String> =
            named.map(|(host, since)| format!("{host} ({}s)", since.elapsed().as_secs())).collect();
        let count = self.running.len() - named.len();
        let others = if count > 0 { format!(" and {count} more") } else { String::new() };
        vec![status + &self.task, format!("waiting for {}{others}", named.join(", "))]
    }
}

fn clock(time: Duration) -> String {
    format!("{}:{:02}", time.as_secs() / 60, time.as_secs() % 60)
}
