//! `vault edit` on a file with `!vault` values. An edit that cannot be saved is offered again, or else kept encrypted.

use std::io::Write;
use std::path::Path;

use churten_config::Config;
use churten_events::{Event, Sink};
use churten_report::Report;
use churten_value::{Error, Result, path};
use churten_vault::Key;

use super::inline::{InlineValues, Seal};
use super::{editor, files};
use crate::terminal;

pub struct InlineEdit<'a> {
    pub file: &'a Path,
    /// What the file held when it was opened.
    pub original: &'a [u8],
    pub values: InlineValues,
    pub new_key: &'a dyn Fn(&InlineValues) -> Result<Key>,
    pub seal: Seal<'a>,
    pub config: &'a Config,
    pub report: &'a Report,
}

impl InlineEdit<'_> {
    pub fn run(&self) -> Result<()> {
        files::check_writable(self.file)?;
        let before = self.values.plain_text()?.into_bytes();
        self.report.yield_terminal();
        let mut edited = editor::edit(&before, self.file, self.config)?;
        while edited != before {
            let Err(error) = self.save(&edited) else { break };
            match self.edit_again(&edited, &error) {
                Some(again) => edited = again,
                None => return Err(self.keep(&edited, error)),
            }
        }
        Ok(())
    }

    fn save(&self, edited: &[u8]) -> Result<()> {
        let text = self.values.encrypt_edited(edited, &|| (self.new_key)(&self.values), self.seal, self.report)?;
        if files::read(self.file)? != self.original {
            return Err(Error::failed("Something else has changed the file while the editor was open."));
        }
        files::write(self.file, text.as_bytes(), files::Mode::Kept)
    }

    fn edit_again(&self, edited: &[u8], error: &Error) -> Option<Vec<u8>> {
        if !terminal::is_interactive() {
            return None;
        }
        self.report.emit(&Event::Error(error));
        self.report.yield_terminal();
        // Ctrl-C at the question must not lose the edit.
        let held = crate::signals::hold();
        let answer = terminal::ask("Edit it again? (Y/n) ", false).ok()??;
        drop(held);
        if answer.trim().to_lowercase().starts_with('n') {
            None
        } else {
            editor::edit(edited, self.file, self.config).ok()
        }
    }

    /// Writes the whole text to a vaulted file beside the other, and says where. No loader of variables reads its name.
    fn keep(&self, edited: &[u8], error: Error) -> Error {
        let name = self.file.file_name().unwrap_or_default().to_string_lossy();
        let write_in = |folder: &Path| -> Option<_> {
            let sealed = (self.seal)(edited, self.values.first_key()?).ok()?;
            let mut copy =
                tempfile::Builder::new().prefix(&format!("{name}.")).suffix(".unsaved").tempfile_in(folder).ok()?;
            copy.write_all(sealed.as_bytes()).ok()?;
            Some(copy.keep().ok()?.1)
        };
        let beside = path::absolute(self.file).parent().and_then(write_in);
        match beside.or_else(|| write_in(&std::env::temp_dir())) {
            Some(copy) => error.with_help(format!(
                "The file is as it was. Your edit is kept, encrypted, in {}, which `churten vault view` shows.",
                copy.display()
            )),
            None => error.with_help("The file is as it was, and no copy of your edit could be written."),
        }
    }
}
