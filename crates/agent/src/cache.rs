//! The user's private folders on a host, which hold cached agents, the records of running ones and the facts of Python.

use std::fs::{self, DirBuilder};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use rustix::process::geteuid;

pub(crate) const REQUESTS_PREFIX: &str = "requests.";

/// A file with what one Python said of itself.
pub(crate) const PYTHON_PREFIX: &str = "python.";

/// The bootstrap script has the same names. Local disks come first, since a home may be on the network.
fn candidates() -> Vec<PathBuf> {
    let name = format!(".churten-{}", geteuid().as_raw());
    let mut folders: Vec<_> =
        ["/var/tmp", "/tmp", "/dev/shm"].iter().map(|place| Path::new(place).join(&name)).collect();
    if let Some(home) = std::env::home_dir().filter(|home| home.is_absolute()) {
        folders.extend([home.join(".churten"), home.join(&name)]);
    }
    folders
}

/// Another user may have made a folder of that name first.
pub(crate) fn is_private(folder: &Path) -> bool {
    folder
        .symlink_metadata()
        .is_ok_and(|about| about.is_dir() && about.uid() == geteuid().as_raw() && about.mode() & 0o777 == 0o700)
}

/// The first private folder that exists or can be made. No folder is made in a home, which may be a service's data.
pub(crate) fn folder_for_records() -> Option<PathBuf> {
    let home = std::env::home_dir();
    candidates().into_iter().find(|folder| {
        is_private(folder)
            || folder.parent() != home.as_deref()
                && DirBuilder::new().mode(0o700).create(folder).is_ok()
                && is_private(folder)
    })
}

/// The name and path of everything in the private folders.
pub(crate) fn entries() -> Vec<(String, PathBuf)> {
    let folders = candidates().into_iter().filter(|folder| is_private(folder));
    let entries = folders.flat_map(fs::read_dir).flatten().flatten();
    entries.map(|entry| (entry.file_name().to_string_lossy().into_owned(), entry.path())).collect()
}

pub(crate) fn boot_id() -> Option<&'static str> {
    static ID: OnceLock<Option<String>> = OnceLock::new();
    ID.get_or_init(|| fs::read_to_string("/proc/sys/kernel/random/boot_id").ok()).as_deref().map(str::trim)
}
