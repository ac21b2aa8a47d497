//! The typed record of a run: what the engine says, and the sink that hears it.
//! How any of it is shown, and which secrets are masked, is the report's job.

mod play;
mod task;

use std::path::Path;
use std::sync::Arc;

use churten_value::{Error, Map, Notice, Str, Value};

pub use play::{Outline, Play, PlayDetails};
pub use task::{Task, TaskDetails};

/// Hears events, from any thread.
pub trait Sink: Send + Sync {
    fn emit(&self, event: &Event<'_>);

    /// Shows whatever is buffered. The engine calls it before it waits for a host or a person.
    fn flush(&self) {}
}

#[derive(Debug)]
pub enum Event<'a> {
    PlaybookStart {
        path: &'a Path,
    },
    /// A variable of `vars_prompt` is about to be asked for.
    VarsPrompt(&'a Prompt),
    /// A play starts, or its next `serial` batch.
    PlayStart(&'a Play),
    NoHostsMatched,
    NoHostsRemaining,
    /// Under a free strategy this comes once for each host.
    TaskStart(&'a Arc<Task>),
    /// One host reaches a `meta` task that nobody wrote, such as the flush at the end of a section.
    ImplicitTask {
        meta_action: &'static str,
        role: Option<&'a str>,
    },
    HostStart {
        task: &'a Arc<Task>,
        host: &'a str,
    },
    /// Under `--confirm`, the person is about to be asked for these.
    Proposed {
        task: &'a Arc<Task>,
        proposals: &'a [Proposal],
    },
    Answered {
        task: &'a Arc<Task>,
        answer: Answer,
    },
    /// One item of a loop has ended.
    Item(&'a Outcome),
    /// A task has ended on one host. For a loop, `result` holds the items' `results`.
    Done(&'a Outcome),
    /// An `until` condition did not hold, and `left` tries remain.
    Retry {
        outcome: &'a Outcome,
        left: u64,
    },
    /// A task's or an item's `diff`, when diffs are asked for. It comes before the outcome's own event.
    Diff(&'a Outcome),
    Async {
        outcome: &'a Outcome,
        stage: AsyncStage,
    },
    /// Hosts enter a file or a role, which `name` gives.
    Included {
        task: &'a Arc<Task>,
        name: &'a str,
        hosts: &'a [Str],
        item: IncludedItem<'a>,
    },
    Notified {
        handler: &'a str,
        host: &'a str,
    },
    /// Part of a running command's output.
    Output {
        task: &'a Arc<Task>,
        host: &'a str,
        stderr: bool,
        text: &'a str,
    },
    /// A line for standard output, shown from `verbosity` up.
    Message {
        verbosity: u8,
        host: Option<&'a str>,
        text: &'a str,
    },
    /// A heading that is no play's or task's.
    Banner(&'a str),
    Notice(&'a Notice),
    /// An error that is no task's result.
    Error(&'a Error),
    /// A playbook has ended. `custom` holds what `set_stats` kept, by host, and under `_run` for the whole run.
    Recap {
        hosts: &'a [(Str, Tally)],
        custom: &'a Map,
    },
}

/// One entry of `vars_prompt`, rendered.
#[derive(Clone, Debug)]
pub struct Prompt {
    pub name: Str,
    pub question: String,
    pub default: Option<Value>,
    pub private: bool,
    pub confirm: bool,
    pub encrypt: Option<Value>,
    pub salt: Option<Value>,
    pub salt_size: Option<Value>,
    pub untrusted: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Ok,
    Changed,
    Skipped,
    Failed,
    Unreachable,
}

impl Status {
    pub fn word(self) -> &'static str {
        match self {
            Self::Ok => "ok",
            Self::Changed => "changed",
            Self::Skipped => "skipped",
            Self::Failed => "failed",
            Self::Unreachable => "unreachable",
        }
    }
}

/// How a task, or one item of it, went on one host.
#[derive(Clone, Debug)]
pub struct Outcome {
    pub task: Arc<Task>,
    pub host: Str,
    /// What follows the arrow in `[host -> delegate]`.
    pub delegate: Option<String>,
    pub status: Status,
    /// What `register` would store, but already censored under `no_log`. It may hold registered secrets.
    pub result: Map,
    /// The arguments that the action was given. It is empty if they were never rendered, and under `no_log`.
    pub args: Map,
    /// An item's label.
    pub label: Option<Value>,
    /// The label of the host's item in the looped include or block that holds the task.
    pub include_label: Option<Value>,
    /// Whether this sums up a loop whose items had their own events.
    pub looped: bool,
    /// The failure or the lost host stops nothing.
    pub ignored: bool,
    /// The result comes from the journal of an earlier run, and nothing ran now.
    pub replayed: bool,
    /// The result is shown at any verbosity, as `debug`'s is.
    pub always_shown: bool,
    /// Why it failed, with positions.
    pub error: Option<Error>,
    pub notices: Vec<Notice>,
}

impl Outcome {
    /// The result without internal keys and those that the status already tells, in a loop's items too.
    pub fn for_callbacks(&self) -> Map {
        let is_internal =
            |key: &str| matches!(key, "failed" | "skipped" | "ansible_parsed") || key.starts_with("_ansible_");
        let trimmed =
            |result: &Map| -> Map { result.iter().filter(|(key, _)| !key.as_str().is_some_and(is_internal)).collect() };
        let mut result = trimmed(&self.result);
        if let Some(items) = self.result.get("results").and_then(Value::as_list).filter(|_| self.looped) {
            let items =
                items.iter().map(|item| item.as_map().map_or_else(|| item.clone(), |item| trimmed(item).into()));
            result.insert("results", items.collect::<Value>());
        }
        result
    }
}

/// What a task, or one item of it, would do on one host.
#[derive(Clone, Debug)]
pub struct Proposal {
    /// What it gave in check mode.
    pub outcome: Outcome,
    /// If not, it cannot tell whether it would change anything.
    pub is_predicted: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Answer {
    Yes,
    Skip,
    /// Yes, to this and to all that follows.
    All,
    Quit,
}

impl Answer {
    pub fn word(self) -> &'static str {
        match self {
            Self::Yes => "yes",
            Self::Skip => "skip",
            Self::All => "all",
            Self::Quit => "quit",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AsyncStage {
    Poll,
    Ok,
    Failed,
}

#[derive(Clone, Copy, Debug)]
pub enum IncludedItem<'a> {
    /// The include is no loop.
    None,
    Same(&'a Value),
    /// The hosts' items differ.
    Various,
}

/// One host's line in the recap.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    pub ok: u64,
    pub changed: u64,
    pub unreachable: u64,
    pub failed: u64,
    pub skipped: u64,
    pub rescued: u64,
    pub ignored: u64,
}
