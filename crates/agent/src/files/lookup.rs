//! Asks what is at a path. Only "not found" means that nothing is: any other error fails the task, where the standard
//! library's `exists` and `is_dir` would answer no.

use std::fs::Metadata;
use std::io;
use std::path::{Path, PathBuf};

use crate::module_utils::{Context, ModuleResult};

/// The path leads nowhere: a part of it is missing, is a file, or is a loop of links.
pub(crate) fn is_not_found(error: &io::Error) -> bool {
    matches!(error.raw_os_error(), Some(libc::ENOENT | libc::ENOTDIR | libc::ELOOP))
}

/// What an attempt to read the path gave, if the path leads anywhere.
pub(crate) fn if_found<T>(attempt: io::Result<T>, path: &Path) -> ModuleResult<Option<T>> {
    match attempt {
        Err(error) if is_not_found(&error) => Ok(None),
        attempt => attempt.map(Some).cannot("read", path),
    }
}

/// What is at the path itself, which may be a link.
pub(crate) fn entry(path: &Path) -> ModuleResult<Option<Metadata>> {
    if_found(path.symlink_metadata(), path)
}

/// What the path leads to.
pub(crate) fn target(path: &Path) -> ModuleResult<Option<Metadata>> {
    if_found(path.metadata(), path)
}

pub(crate) fn exists(path: &Path) -> ModuleResult<bool> {
    Ok(target(path)?.is_some())
}

pub(crate) fn is_file(path: &Path) -> ModuleResult<bool> {
    Ok(target(path)?.is_some_and(|about| about.is_file()))
}

pub(crate) fn is_folder(path: &Path) -> ModuleResult<bool> {
    Ok(target(path)?.is_some_and(|about| about.is_dir()))
}

/// Takes a path that the user may not see for absent, as Ansible's `creates` and `removes` do. Playbooks whose commands
/// use `sudo` by themselves rely on that.
pub(crate) fn is_visible(path: &Path) -> ModuleResult<bool> {
    match path.metadata() {
        Err(error) if matches!(error.raw_os_error(), Some(libc::EACCES | libc::ENAMETOOLONG)) => Ok(false),
        attempt => Ok(if_found(attempt, path)?.is_some()),
    }
}

pub(crate) fn content(path: &Path) -> ModuleResult<Option<Vec<u8>>> {
    if_found(std::fs::read(path), path)
}

/// The paths in a folder, sorted. A folder that is missing has none.
pub(crate) fn list(folder: &Path) -> ModuleResult<Vec<PathBuf>> {
    let Some(entries) = if_found(folder.read_dir(), folder)? else { return Ok(Vec::new()) };
    let mut paths = Vec::new();
    for entry in entries {
        paths.push(entry.cannot("list", folder)?.path());
    }
    paths.sort();
    Ok(paths)
}

/// Those whose names fit a pattern and do not start with a dot.
pub(crate) fn list_matching(folder: &Path, pattern: &str) -> ModuleResult<Vec<PathBuf>> {
    let mut paths = list(folder)?;
    paths.retain(|path| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        !name.starts_with('.') && churten_value::glob::matches(pattern, &name)
    });
    Ok(paths)
}
