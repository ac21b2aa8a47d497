//! Looks into the user's folders. What is absent is an answer, and what cannot be read is an error.

use std::fs::{self, FileType};
use std::io::{self, ErrorKind};
use std::path::Path;

use churten_value::{Error, Result};

/// What a path leads to, if anything.
pub(crate) fn file_type(path: &Path) -> Result<Option<FileType>> {
    match fs::metadata(path) {
        Ok(metadata) => Ok(Some(metadata.file_type())),
        Err(error) if is_absent(&error) => Ok(None),
        Err(error) => Err(unreadable(path, &error)),
    }
}

/// A folder's entries, sorted.
pub(crate) fn names_in(folder: &Path) -> Result<Vec<String>> {
    let entries = match fs::read_dir(folder) {
        Err(error) if is_absent(&error) => return Ok(Vec::new()),
        entries => entries.map_err(|error| unreadable(folder, &error))?,
    };
    let mut names = Vec::new();
    for entry in entries {
        names.push(entry.map_err(|error| unreadable(folder, &error))?.file_name().to_string_lossy().into_owned());
    }
    names.sort();
    Ok(names)
}

fn is_absent(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
}

fn unreadable(path: &Path, error: &io::Error) -> Error {
    Error::failed(format!("Could not read '{}': {error}", path.display()))
}
