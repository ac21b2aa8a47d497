//! An archive on the host, and what unpacking it would change.

use std::path::Path;

use churten_value::Map;

use super::Args;
use crate::host::words::CommandWords;
use crate::module_utils::{ModuleCall, ModuleResult, fail, text};

pub(super) const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];

pub(super) struct Archive<'a> {
    pub call: &'a ModuleCall<'a>,
    pub args: &'a Args,
    pub path: &'a Path,
    pub dest: &'a Path,
}

/// What a look at an archive and its destination has found.
pub(super) struct ArchiveComparison {
    pub files: Vec<String>,
    /// The command that unpacks it, if anything differs.
    pub command: Option<CommandWords>,
    /// More keys for the result.
    pub details: Map,
}

impl Archive<'_> {
    pub(super) fn run(&self, command: &CommandWords) -> ModuleResult<crate::host::program::ProgramOutput> {
        let (program, words) = command.0.split_first().ok_or_else(|| fail("There is no command to run."))?;
        self.call.tool(program).args(words).untranslated().folder(Some(self.dest)).run()
    }

    pub(super) fn unreadable(&self, why: &str) -> crate::module_utils::ModuleError {
        let name = churten_http::mask_url(&text(&self.args.src));
        fail(format!(
            "Failed to find handler for \"{name}\". Make sure the required command to extract the file is installed.\n{why}"
        ))
    }
}
