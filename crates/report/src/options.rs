//! What the command line says about the output.

use std::path::PathBuf;

/// What a run's command line asks of the report.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub verbosity: u8,
    pub check: bool,
    /// It is drawn only on a terminal.
    pub progress: bool,
    pub live: bool,
    pub events: Option<PathBuf>,
    pub trace: Option<PathBuf>,
    pub page: Option<PathBuf>,
    /// The callbacks that the settings name and that run elsewhere, in Python.
    pub python_callbacks: Vec<String>,
}
