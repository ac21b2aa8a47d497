//! The kinds of file, by the names that modules report.

use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;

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
