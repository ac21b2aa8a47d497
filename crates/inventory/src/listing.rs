//! Lists a folder of inventory sources, variables or cached facts.

use std::fs;
use std::path::{Path, PathBuf};

use churten_value::{Error, Result};

/// A folder's entries, sorted by name.
pub(crate) fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let listed = fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<PathBuf> =
        listed.map_err(|error| Error::failed(format!("Could not list {}: {error}.", folder.display())))?;
    paths.sort();
    Ok(paths)
}
