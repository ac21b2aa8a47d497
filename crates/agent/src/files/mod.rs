//! What the modules that work on files share: kinds, attributes, atomic replacement, backups and diffs.

pub(crate) mod attributes;
mod backup;
pub(crate) mod checksum;
pub(crate) mod diff;
pub(crate) mod edit;
pub(crate) mod flags;
mod inherit;
pub(crate) mod label;
pub(crate) mod lookup;
pub(crate) mod mode;
pub(crate) mod replace;
pub(crate) mod settings;
pub(crate) mod temporary;
pub(crate) mod times;
pub(crate) mod tree;
mod writing;

use std::fs::{File, Metadata};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use churten_value::{Map, map};

use crate::host::accounts::{self, Key};

/// What is at a path, in the words of the `file` module.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Absent,
    Directory,
    File,
    Hard,
    Link,
}

impl Kind {
    pub(crate) fn of(about: &Metadata) -> Self {
        match about {
            _ if about.is_symlink() => Self::Link,
            _ if about.is_dir() => Self::Directory,
            _ if about.nlink() > 1 => Self::Hard,
            _ => Self::File,
        }
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Absent => "absent",
            Self::Directory => "directory",
            Self::File => "file",
            Self::Hard => "hard",
            Self::Link => "link",
        }
    }
}

/// The folder that holds a path, which is `.` for a bare name.
pub(crate) fn folder_of(path: &Path) -> &Path {
    match path.parent() {
        Some(parent) if parent.as_os_str().is_empty() => Path::new("."),
        parent => parent.unwrap_or(path),
    }
}

pub(crate) fn ends_with_slash(path: &Path) -> bool {
    path.as_os_str().as_bytes().ends_with(b"/")
}

/// Waits until a file's data is on the disk, on a file system that can tell.
pub(crate) fn sync(file: &File) -> io::Result<()> {
    match file.sync_data() {
        Err(error) if matches!(error.raw_os_error(), Some(libc::EINVAL | libc::ENOTSUP | libc::ENOSYS)) => Ok(()),
        synced => synced,
    }
}

/// Marks a result that Ansible makes on the controller, where [`describe`] has no counterpart.
pub(crate) const UNDESCRIBED: &str = "_undescribed";

/// Adds the owner, mode and size of the file that a result's `path` or `dest` names, as Ansible does for any module.
/// The task is over by then, so what cannot be read is left out.
pub(crate) fn describe(result: &mut Map) {
    if result.remove(UNDESCRIBED).is_some() {
        return;
    }
    let Some(path) = result.get_str("path").or(result.get_str("dest")).map(Path::new) else { return };
    let Some(about) = path.symlink_metadata().ok().filter(|about| !about.is_symlink() || path.exists()) else { return };
    let label = label::of(path).unwrap_or_default();
    let owner = accounts::user(Key::Id(about.uid())).unwrap_or_default();
    let group = accounts::group(Key::Id(about.gid())).unwrap_or_default();
    result.update(&map! {
        "uid" => about.uid(),
        "gid" => about.gid(),
        "owner" => owner.map_or_else(|| about.uid().to_string(), |user| user.name),
        "group" => group.map_or_else(|| about.gid().to_string(), |group| group.name),
        "mode" => mode::show(about.mode()),
        "state" => Kind::of(&about).name(),
        "size" => about.len(),
    });
    if let Some(label) = label {
        result.insert("secontext", label.join(":"));
    }
}
