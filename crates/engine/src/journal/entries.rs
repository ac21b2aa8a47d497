//! The lines of a journal. A change to what they mean needs a new number in `file.rs`.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::stored_value::Stored;

/// A salted hash, in hexadecimal.
pub(super) type Digest = String;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Entry {
    Run(RunRecord),
    /// What follows is a later run's.
    Resumed,
    Play(PlayRecord),
    /// Tasks that the run has loaded, whether or not a host reached them.
    Loaded(Vec<Digest>),
    /// The digest of an answer to `vars_prompt`, and the hash that `encrypt` made of it.
    PromptHash(Digest, String),
    /// Something that happened to one host.
    Host(String, HostEntry),
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum HostEntry {
    /// With the place, among the host's unfinished tasks, of the one that this takes up.
    Task(TaskRecord, Option<usize>),
    /// The item is about to be sent to the host.
    Started(ItemKey),
    Item(ItemRecord),
    End(TaskEnd),
    Failure(Failure),
    /// The debugger runs the last task again.
    Redo,
    ErrorsCleared,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct RunRecord {
    /// Each option that decides which tasks run and how, with its value.
    pub options: Vec<(String, String)>,
    pub salt: String,
    /// For `order: shuffle`.
    pub order_seed: u64,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct PlayRecord {
    /// Its place among all the plays of the run.
    pub index: usize,
    /// Of its name and hosts, as they are written.
    pub digest: Digest,
    pub hosts: Vec<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct TaskRecord {
    pub play: usize,
    /// Of the task as it is written, with all that it inherits.
    pub digest: Digest,
    pub title: String,
    pub is_named: bool,
    pub action: String,
    pub on_failure: OnFailure,
    /// It is a `fail` or an `assert` in a `rescue`, which passes the rescued failure on.
    pub passes_failure_on: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum OnFailure {
    Stop,
    Rescue,
    Retry,
}

/// The digest of a loop's item, and how many equal items stand before it. A task with no loop has the default.
#[derive(Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct ItemKey(pub(super) Digest, pub(super) usize);

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct ItemRecord {
    pub(super) key: ItemKey,
    /// Its place in the loop.
    pub index: Option<usize>,
    pub(super) ending: Ending,
    pub(super) changed: bool,
    /// The result had a secret, so only its status is here, and later tasks may need the rest.
    pub(super) must_run_again: bool,
    pub(super) content: Stored,
    /// The secrets in the content, which a resumed run must mask too.
    pub(super) secrets: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Ending {
    /// It passed, was skipped, or its failure is ignored.
    Passed,
    Failed,
    Unreachable,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct TaskEnd {
    pub ending: Ending,
    /// In nanoseconds since 1970.
    pub time: u64,
    pub variables: Vec<VariableRecord>,
    pub files: Vec<(PathBuf, Digest)>,
}

/// A variable that a task read: its name, whose it is, and what it was.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct VariableRecord(pub String, pub Owner, pub Fingerprint);

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Owner {
    Task,
    Hostvars(String),
    Delegate(String),
}

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Fingerprint {
    /// It was undefined, or a task had set it. The journal itself restores what tasks set.
    NotWritten,
    Written(Digest),
    /// A task that must run again had set it.
    Withheld(Digest),
}

/// A host has failed, and not by a result that the journal has.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Failure {
    /// How many of the host's tasks stand before what failed.
    pub position: usize,
    pub on_failure: OnFailure,
}
