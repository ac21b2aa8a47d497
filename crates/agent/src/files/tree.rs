//! Folders and links: walking, making and swapping them.

use std::io;
use std::path::{Path, PathBuf};

use super::paths::folder_of;
use super::{lookup, temporary};
use crate::module_utils::{Context, ModuleCall, ModuleResult};

/// Visits everything below a folder, parents first, without following links.
pub(crate) fn walk(
    call: &ModuleCall<'_>,
    folder: &Path,
    visit: &mut dyn FnMut(&Path) -> ModuleResult<()>,
) -> ModuleResult<()> {
    let mut waiting = vec![folder.to_path_buf()];
    while let Some(folder) = waiting.pop() {
        call.check()?;
        let Some(entries) = lookup::if_found(folder.read_dir(), &folder)? else { continue };
        let entries: Vec<_> = entries.collect::<io::Result<_>>().cannot("list", &folder)?;
        entries.iter().try_for_each(|entry| visit(&entry.path()))?;
        for entry in entries.iter().rev() {
            let path = entry.path();
            if lookup::if_found(entry.file_type(), &path)?.is_some_and(|kind| kind.is_dir()) {
                waiting.push(path);
            }
        }
    }
    Ok(())
}

/// The folders that must be made for this one to exist, outermost first. One that cannot be looked at is among
/// them, so that making it shows the error.
pub(crate) fn missing_folders(folder: &Path) -> Vec<PathBuf> {
    let is_missing = |folder: &&Path| !folder.as_os_str().is_empty() && !folder.exists();
    let mut missing: Vec<_> = folder.ancestors().take_while(is_missing).map(Path::to_path_buf).collect();
    missing.reverse();
    missing
}

/// Tells whether it was made here, and not by another process or through a `..`.
pub(crate) fn make_folder(folder: &Path) -> io::Result<bool> {
    std::fs::create_dir(folder).map(|()| true).or_else(|error| if folder.is_dir() { Ok(false) } else { Err(error) })
}

/// Makes a link under a temporary name, then renames it over whatever is at the path.
pub(crate) fn swap_in(path: &Path, link: impl Fn(&Path) -> io::Result<()>) -> io::Result<()> {
    let made = temporary::names_in(folder_of(path)).make_in(folder_of(path), link)?;
    std::fs::rename(made.path(), path)
}
