//! Reads and writes the system's own files of settings, for modules that take no file attributes.

use std::io::Write;
use std::path::{Path, PathBuf};

use churten_value::path;

use super::attributes::Attributes;
use super::diff::Changes;
use super::lookup;
use super::replace::{Replacement, Writing};
use crate::module_utils::{Context, ModuleCall, ModuleResult};

/// Without a byte order mark or carriage returns, which the programs that read such files do not expect.
pub(crate) fn read(path: &Path) -> ModuleResult<Option<String>> {
    let content = lookup::if_found(std::fs::read_to_string(path), path)?;
    Ok(content.map(|content| content.trim_start_matches('\u{feff}').replace("\r\n", "\n")))
}

/// Gives new content to the file that the path leads to, which keeps its owner, its mode and its hard links.
pub(crate) fn rewrite(call: &ModuleCall<'_>, path: &Path, content: impl AsRef<[u8]>) -> ModuleResult<()> {
    rewrite_with(call, &Writing::plain(Attributes::default()), path, content).map(drop)
}

/// The same, and gives the backup's path.
pub(crate) fn rewrite_with(
    call: &ModuleCall<'_>,
    writing: &Writing,
    path: &Path,
    content: impl AsRef<[u8]>,
) -> ModuleResult<Option<PathBuf>> {
    let real = path::real(path);
    let mut replacement = Replacement::begin_rewrite(call, writing, &real)?;
    replacement.file.write_all(content.as_ref()).cannot("write", path)?;
    replacement.finish(&mut Changes::default())
}

/// Takes back a change that has failed, even if the task has been cancelled.
pub(crate) fn restore(call: &ModuleCall<'_>, path: &Path, content: &str) -> ModuleResult<()> {
    let writing = Writing::plain(Attributes::default());
    let real = path::real(path);
    let mut replacement = Replacement::begin_rewrite(call, &writing, &real)?;
    replacement.file.write_all(content.as_bytes()).cannot("restore", path)?;
    replacement.finish_even_if_cancelled(&mut Changes::default()).map(drop)
}

/// Replaces what is at the path itself, and gives the backup's path.
pub(crate) fn replace(
    call: &ModuleCall<'_>,
    writing: &Writing,
    path: &Path,
    content: impl AsRef<[u8]>,
) -> ModuleResult<Option<PathBuf>> {
    let mut replacement = Replacement::begin(call, writing, path)?;
    replacement.file.write_all(content.as_ref()).cannot("write", path)?;
    replacement.finish(&mut Changes::default())
}

/// Each line with its newline.
pub(crate) fn join(lines: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    lines.into_iter().fold(String::new(), |text, line| text + line.as_ref() + "\n")
}
