//! What the caller of a run supplies besides settings: the command line's options, and a way to ask the user.

use std::time::Duration;

use churten_value::{Map, Result};

/// The person at the controller.
pub trait Console: Send + Sync {
    fn is_interactive(&self) -> bool;

    /// Shows a prompt and reads a line. `None` at the end of input, or once `limit` has passed.
    fn ask(&self, prompt: &str, private: bool, limit: Option<Duration>) -> Result<Option<String>>;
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
    pub start_at_task: Option<String>,
    pub connection_password: Option<String>,
    pub become_password: Option<String>,
}
