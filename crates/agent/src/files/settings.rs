//! Reads and writes the system's own files of settings, for modules that take no file attributes.

use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use churten_value::path;

use super::attributes::Attributes;
use super::diff::Changes;
use super::replace::{Replacement, Writing};
use crate::module_utils::{Call, Context, Outcome};

/// Without a byte order mark or carriage returns, which the programs that read such files do not expect.
pub(crate) fn read(path: &Path) -> Outcome<Option<String>> {
    match std::fs::read_to_string(path) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(None),
        content => Ok(Some(content.cannot("read", path)?.trim_start_matches('\u{feff}').replace("\r\n", "\n"))),
    }
}

/// Replaces the file that the path leads to, keeping its owner and mode.
pub(crate) fn write(call: &Call<'_>, path: &Path, content: impl AsRef<[u8]>) -> Outcome<()> {
    write_with(call, &Writing::plain(Attributes::default().or_in_place()), &path::real(path), content).map(drop)
}

/// Replaces what is at the path itself, and gives the backup's path.
pub(crate) fn write_with(
    call: &Call<'_>,
    writing: &Writing,
    path: &Path,
    content: impl AsRef<[u8]>,
) -> Outcome<Option<PathBuf>> {
    let mut replacement = Replacement::begin(call, writing, path)?;
    replacement.file.write_all(content.as_ref()).cannot("write", path)?;
    replacement.finish(&mut Changes::default())
}

/// Each line with its newline.
pub(crate) fn join(lines: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    lines.into_iter().fold(String::new(), |text, line| text + line.as_ref() + "\n")
}
