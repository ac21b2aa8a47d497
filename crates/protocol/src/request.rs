//! One call of a module, and how it ended.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use churten_release::Release;
use churten_value::{Map, Str, Value};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Request {
    /// A short name from [`crate::NATIVE_MODULES`].
    #[serde(with = "crate::fields::text")]
    pub module: Str,
    /// Sent as the message's [`crate::Message::map`].
    #[serde(skip)]
    pub args: Map,
    /// The release of ansible-core whose rules the module follows.
    pub release: Release,
    pub check_mode: bool,
    /// It only asks what the module would answer if there is nothing to change. See [`Self::can_be_probed`].
    pub is_probe: bool,
    pub diff: bool,
    pub no_log: bool,
    pub verbosity: u8,
    pub environment: Vec<(String, String)>,
    /// What the `shell` module uses in place of `/bin/sh`, unless the task names an `executable`.
    pub shell_executable: Option<String>,
    pub timeout: Option<Duration>,
    /// Send programs' output as it appears, as well as in the result.
    pub stream: bool,
    /// Such as `LOG_USER`. With none, the call is not logged on the host.
    pub syslog_facility: Option<String>,
    /// The setting `target_log_info`, which starts the line in the host's log.
    pub log_prefix: Option<String>,
    /// The registered secrets that the arguments hold, which the host's log must not show.
    pub secrets: Vec<String>,
    /// Whether the result has the module's arguments, as `invocation`.
    pub returns_invocation: bool,
    /// The soft limit for the programs that the module runs, in place of the login's.
    pub open_files_limit: Option<u64>,
    /// The setting `max_diff_size`. With none, only [`Self::LARGEST_DIFF`] limits a diff.
    pub largest_diff: Option<u64>,
    /// The setting `special_context_filesystems`: the kinds of file system whose one SELinux label comes from their mount.
    pub special_context_filesystems: Vec<String>,
    pub attachments: Vec<Attachment>,
    pub background: Option<AsyncSettings>,
    /// For `copy` and `unarchive`.
    pub source: Source,
    /// For `async_status`: the folder of the jobs' files, in which `~` and variables are not yet expanded.
    pub async_dir: Option<String>,
    /// For `setup` and `pip`, which are about the host's Python though they do not run in it.
    pub interpreter: Option<InterpreterSettings>,
}

impl Request {
    /// However high `max_diff_size` is, both sides of a diff must fit in one reply.
    pub const LARGEST_DIFF: u64 = 32 << 20;
}

/// What the controller found where a task's `src` points.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Source {
    /// Nothing that a result would name.
    #[default]
    Unnamed,
    /// A file, with its path on the controller.
    File(String),
    /// A folder's entries, with the path on the controller that their names start from.
    Tree(String),
    /// Nothing, for this reason, which matters only if `creates` does not settle the task.
    Missing(String),
}

/// The settings `interpreter_python` and `interpreter_python_fallback`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct InterpreterSettings {
    pub named: String,
    pub fallbacks: Vec<String>,
}

/// What a request may name in place of a native module.
pub struct PythonRequest;

impl PythonRequest {
    /// Runs the attached module.
    pub const MODULE: &str = "_module";
    /// Runs a shell command for an action plugin.
    pub const RUN: &str = "_run";
    /// Writes the attached file for an action plugin.
    pub const PUT: &str = "_put";
}

/// Something from the controller's disk that the module needs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Attachment {
    /// In a tree, the path below the destination. Otherwise the source's base name.
    pub name: String,
    pub mode: u32,
    pub content: Content,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Content {
    Bytes(#[serde(with = "crate::fields::bytes")] Arc<[u8]>),
    /// A file on the controller. The transport turns it into `Bytes` or `Offered`.
    File(#[serde(with = "crate::fields::path")] PathBuf),
    /// Offered, and likely to be on the host already. The checksum is SHA-1, in hexadecimal.
    Kept {
        #[serde(with = "crate::fields::bytes")]
        bytes: Arc<[u8]>,
        checksum: String,
    },
    Folder,
    Link(#[serde(with = "crate::fields::path")] PathBuf),
    /// Content that is sent only if the agent asks for it. The checksum is SHA-1, in hexadecimal.
    Offered {
        size: u64,
        checksum: String,
    },
}

/// An `async` task: the reply says that it has started, and the result goes to a file in `dir`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AsyncSettings {
    pub limit: Duration,
    pub dir: String,
    /// If the host has one of these, the request is declined before a job starts, so that Python runs it.
    pub python_interpreters: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Reply {
    /// The result is sent as the message's [`crate::Message::map`].
    Done(#[serde(skip)] Map),
    /// The native module does not cover this call, for the reason given, and has changed nothing.
    Declined(String),
    /// Not run, because an earlier reply on the channel ended the queue. It is also a probe's reply if it has no answer.
    Dropped,
    TimedOut,
    Cancelled,
}

impl Reply {
    /// Whether the requests behind this one are dropped: facts may change how they render, and a declined request has
    /// to be run some other way before them.
    pub fn drops_queue(&self) -> bool {
        match self {
            Self::Done(result) => result.get("ansible_facts").is_some_and(Value::is_truthy),
            Self::Declined(_) => true,
            _ => false,
        }
    }
}
