//! What the page shows of a run.

use std::time::{Duration, Instant};

use churten_events::{Outcome, Status, Tally};
use churten_value::Str;
use indexmap::{IndexMap, IndexSet};

use crate::color::ColorRole;

pub(super) struct Summary {
    pub start: Instant,
    pub date: String,
    pub check: bool,
    pub playbooks: Vec<String>,
    /// Whether the last playbook reached its recap.
    pub complete: bool,
    /// How many results came from the journal of an earlier run.
    pub replayed: usize,
    pub plays: Vec<String>,
    pub rows: Vec<Row>,
    pub hosts: IndexMap<Str, Host>,
    pub errors: Vec<String>,
    pub warnings: IndexSet<String>,
}

/// One task in one play. Hosts with the same failure, or the same diff, share an entry.
pub(super) struct Row {
    pub play: usize,
    pub name: String,
    pub path: String,
    /// Each host's item in the looped include that holds the task.
    pub items: IndexMap<Str, String>,
    pub start: Instant,
    pub time: Duration,
    pub failures: IndexMap<(CellStatus, String), Vec<String>>,
    pub diffs: IndexMap<Vec<(ColorRole, String)>, Vec<String>>,
}

impl Row {
    /// The item, if all hosts have the same one.
    pub fn shared_item(&self) -> Option<&String> {
        self.items.values().next().filter(|first| self.items.values().all(|item| item == *first))
    }

    pub fn title(&self) -> String {
        match self.shared_item() {
            Some(item) => format!("{} (item={item})", self.name),
            None => self.name.clone(),
        }
    }
}

#[derive(Default)]
pub(super) struct Host {
    /// By row; rows that the host did not run are `None` or past the end.
    pub marks: Vec<Option<CellStatus>>,
    pub tally: Tally,
    pub time: Duration,
}

/// From the least to the most worth a look.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum CellStatus {
    Skipped,
    Ok,
    Changed,
    Ignored,
    Failed,
    Unreachable,
}

impl CellStatus {
    pub(super) fn of(outcome: &Outcome) -> Self {
        match outcome.status {
            Status::Skipped => Self::Skipped,
            Status::Ok => Self::Ok,
            Status::Changed => Self::Changed,
            _ if outcome.ignored => Self::Ignored,
            Status::Failed => Self::Failed,
            Status::Unreachable => Self::Unreachable,
        }
    }
}
