//! What the caller of a run supplies besides settings: the command line's options, and a way to ask the user.

use std::path::PathBuf;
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

    /// Reads one of the debugger's commands, with line editing. `None` after Ctrl-C or at the end of input.
    fn read_command(&self, prompt: &str, completions: &Completions<'_>) -> Result<Option<String>>;

    /// Shows the answer to such a command on the terminal, and in no log.
    fn answer_command(&self, text: &str);

    /// Ends the run as Ctrl-C does.
    fn quit(&self);
}

/// For the text before the cursor, gives where its last word starts and the words that may replace that one.
pub type Completions<'a> = dyn Fn(&str) -> (usize, Vec<String>) + 'a;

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
    pub confirm: bool,
    pub flush_cache: bool,
    /// Whether commands' output is passed on while they run.
    pub live: bool,
    /// Whether a module of a missing collection is loaded all the same, for commands that only describe a playbook.
    pub allows_missing_collections: bool,
    pub start_at_task: Option<String>,
    pub journal: Option<JournalOptions>,
    pub connection_password: Option<String>,
    pub become_password: Option<String>,
}

pub struct JournalOptions {
    /// Where the journal is written.
    pub file: PathBuf,
    /// The journal of the run that this one resumes. It may be the same file.
    pub resumed: Option<PathBuf>,
    /// Whether a task that may have run is run again without a question.
    pub reruns_unanswered: bool,
    pub playbooks: Vec<PathBuf>,
}
