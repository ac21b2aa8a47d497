//! What the modules that work on files share: kinds, attributes, atomic replacement, backups and diffs.

pub(crate) mod attributes;
pub(crate) mod checksum;
pub(crate) mod diff;
pub(crate) mod edit;
pub(crate) mod flags;
pub(crate) mod label;
pub(crate) mod mode;
pub(crate) mod replace;
pub(crate) mod settings;
pub(crate) mod times;
pub(crate) mod tree;

use std::fs::Metadata;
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

/// Marks a result that Ansible makes on the controller, where [`describe`] has no counterpart.
pub(crate) const UNDESCRIBED: &str = "_undescribed";

/// Adds the owner, mode and size of the file that a result's `path` or `dest` names, as Ansible does for any module.
pub(crate) fn describe(result: &mut Map) {
    if result.remove(UNDESCRIBED).is_some() {
        return;
    }
    let Some(path) = result.get_str("path").or(result.get_str("dest")).map(Path::new) else { return };
    let Some(about) = path.symlink_metadata().ok().filter(|about| !about.is_symlink() || path.exists()) else { return };
    let label = label::of(path);
    result.update(&map! {
        "uid" => about.uid(),
        "gid" => about.gid(),
        "owner" => accounts::user(Key::Id(about.uid())).map_or_else(|| about.uid().to_string(), |user| user.name),
        "group" => accounts::group(Key::Id(about.gid())).map_or_else(|| about.gid().to_string(), |group| group.name),
        "mode" => mode::show(about.mode()),
        "state" => Kind::of(&about).name(),
        "size" => about.len(),
    });
    if let Some(label) = label {
        result.insert("secontext", label.join(":"));
    }
}
