//! Reads and replaces the files of `churten vault`. A file is replaced whole or not at all, and through a link.

use std::fs::{self, DirBuilder, File};
use std::io::{self, Read, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, fchown};
use std::path::Path;

use churten_report::Report;
use churten_value::{Error, Notice, Notices, Result, path};
use tempfile::NamedTempFile;

use crate::commands::write_out;

/// Stands for standard input or output.
pub const STREAM: &str = "-";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    /// Only its owner may read the new file.
    Private,
    /// It has the old one's owner and permissions.
    Kept,
}

pub fn read(file: &Path) -> Result<Vec<u8>> {
    let mut data = Vec::new();
    let read = if file == STREAM { io::stdin().read_to_end(&mut data).map(|_| data) } else { fs::read(file) };
    read.map_err(|error| Error::failed(format!("Unable to read source file ({}): {error}.", file.display())))
}

pub fn write(file: &Path, data: &[u8], mode: Mode) -> Result<()> {
    if file == STREAM {
        return write_out(data);
    }
    let before = path::status(file)?;
    let replace = || {
        if before.as_ref().is_some_and(|status| !status.is_file()) {
            return fs::write(file, data);
        }
        let mut new = beside(file)?;
        new.write_all(data)?;
        if let Some(status) = before.filter(|_| mode == Mode::Kept) {
            // Only root may give a file away; for anyone else it stays theirs, in the old group if they are in it.
            let _ = fchown(&new, Some(status.uid()), Some(status.gid()))
                .or_else(|_| fchown(&new, None, Some(status.gid())));
            new.as_file().set_permissions(status.permissions())?;
        }
        new.as_file().sync_all()?;
        Ok(new.persist(path::real(&path::absolute(file))).map(drop::<File>)?)
    };
    replace().map_err(|error| unwritable(file, &error))
}

/// Fails now, and not after someone has typed in an editor.
pub fn check_writable(file: &Path) -> Result<()> {
    beside(file).map(drop).map_err(|error| unwritable(file, &error))
}

pub fn make_folder_for(file: &Path, report: &Report) -> Result<()> {
    let Some(folder) = file.parent().filter(|folder| *folder != "" && !folder.exists()) else { return Ok(()) };
    report.notice(Notice::warning(format!("{} does not exist, creating...", folder.display())));
    DirBuilder::new().recursive(true).mode(0o700).create(folder).map_err(|error| unwritable(file, &error))
}

fn beside(file: &Path) -> io::Result<NamedTempFile> {
    NamedTempFile::new_in(path::real(&path::absolute(file)).parent().unwrap_or("/".as_ref()))
}

fn unwritable(file: &Path, error: &io::Error) -> Error {
    Error::failed(format!("The destination '{}' is not writable: {error}.", file.display()))
}
