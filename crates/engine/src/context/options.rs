//! What the caller of a run supplies besides settings: the command line's options, and a way to ask the user.

use std::time::Duration;

use churten_value::{Map, Result};

/// The person at the controller.
pub trait Console: Send + Sync {
    fn is_interactive(&self) -> bool;

    /// Shows a prompt and reads a line. `None` at the end of input.
    fn ask(&self, prompt: &str, private: bool) -> Result<Option<String>>;

    /// Shows a prompt and waits. After Ctrl-C the person chooses between going on and aborting, which is an error.
    /// It gives the line that was typed, or no text.
    fn pause(&self, prompt: &str, pause: Pause) -> Result<String>;
}

/// How the `pause` action waits.
#[derive(Clone, Copy)]
pub struct Pause {
    /// If not, what is typed is thrown away.
    pub ends_with_a_line: bool,
    pub echo: bool,
    pub limit: Option<Duration>,
}

/// What the command line says that is no setting.
#[derive(Default)]
pub struct Options {
    pub extra_vars: Map,
    pub verbosity: u8,
    pub check: bool,
    pub step: bool,
    pub flush_cache: bool,
    /// Whether commands' output is passed on while they run.
    pub live: bool,
    /// Whether a module of a missing collection is loaded all the same, for commands that only describe a playbook.
    pub allows_missing_collections: bool,
    pub start_at_task: Option<String>,
    pub connection_password: Option<String>,
    pub become_password: Option<String>,
}
