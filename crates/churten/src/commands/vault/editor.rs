//! Hands a vaulted file's plain text to the user's editor or pager.

use std::fs::{self, Permissions};
use std::io::{self, IsTerminal, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::{Command, Stdio};

use churten_config::{Config, settings};
use churten_value::{Error, Result, shell};

use crate::commands::write_out;
use crate::signals;

/// The text is in a private folder while the editor runs, which takes the editor's swap and backup files with it.
pub fn edit(text: &[u8], file: &Path, config: &Config) -> Result<Vec<u8>> {
    let failed = |error: io::Error| Error::failed(format!("Could not keep a private copy for the editor: {error}."));
    let scratch = Path::new(config.text(settings::DEFAULT_LOCAL_TMP).unwrap_or_default());
    let _held = signals::hold();
    fs::create_dir_all(scratch).map_err(failed)?;
    let folder =
        tempfile::Builder::new().permissions(Permissions::from_mode(0o700)).tempdir_in(scratch).map_err(failed)?;
    // The name lets the editor tell the file's language.
    let copy = folder.path().join(file.file_name().unwrap_or("vault".as_ref()));
    fs::write(&copy, text).and_then(|()| fs::set_permissions(&copy, Permissions::from_mode(0o600))).map_err(failed)?;
    let editor = config.text(settings::EDITOR).unwrap_or_default();
    let words = shell::split(editor)?;
    let (program, arguments) = words.split_first().ok_or_else(|| Error::failed("The setting EDITOR is empty."))?;
    let status = Command::new(program).args(arguments).arg(&copy).status();
    let status = status.map_err(|error| Error::failed(format!("Unable to execute the editor '{editor}': {error}.")))?;
    // This is how a person abandons an edit, as with `:cq` in vi.
    if !status.success() {
        return Err(Error::failed(format!("The editor '{editor}' failed ({status}), so the edit was aborted.")));
    }
    fs::read(&copy).map_err(failed)
}

pub fn page(text: &[u8], config: &Config) -> Result<()> {
    let pager = config.text(settings::PAGER).filter(|pager| !pager.is_empty() && io::stdout().is_terminal());
    if let Some(pager) = pager {
        let _held = signals::hold();
        let mut command = Command::new("/bin/sh");
        command.args(["-c", pager]).envs(pager.contains("less").then_some(("LESS", "FRSX"))).stdin(Stdio::piped());
        let mut child =
            command.spawn().map_err(|error| Error::failed(format!("Could not start the pager: {error}.")))?;
        // A reader may leave the pager before the end.
        let _ = child.stdin.take().map(|mut input| input.write_all(text));
        const NOT_INSTALLED: i32 = 127;
        if child.wait().is_ok_and(|status| status.code() != Some(NOT_INSTALLED)) {
            return Ok(());
        }
    }
    write_out(&[text, if text.ends_with(b"\n") { b"" } else { b"\n" }].concat())
}
