//! Finds a program along a search path.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

/// Looks in the folders of `search`, then in the administrator's.
pub(crate) fn which(search: &str, name: &str) -> Option<PathBuf> {
    let folders =
        search.split(':').filter(|folder| !folder.is_empty()).chain(["/sbin", "/usr/sbin", "/usr/local/sbin"]);
    folders.map(|folder| Path::new(folder).join(name)).find(|path| is_executable(path))
}

pub(crate) fn is_executable(path: &Path) -> bool {
    path.metadata().is_ok_and(|about| about.is_file() && about.permissions().mode() & 0o111 != 0)
}
