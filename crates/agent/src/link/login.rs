//! Tells whether a fresh change of user could turn out differently from the one that started this agent.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

const FILES: [&str; 9] = [
    "/etc/passwd",
    "/etc/group",
    "/etc/shadow",
    "/etc/sudoers",
    "/etc/doas.conf",
    "/etc/environment",
    "/etc/default/locale",
    "/etc/security/limits.conf",
    "/etc/security/pam_env.conf",
];
/// Files in these are watched as well.
const FOLDERS: [&str; 3] = ["/etc/sudoers.d", "/etc/security/limits.d", "/etc/profile.d"];
/// Too many files to watch one by one. Editors and modules replace a file, which changes its folder.
const LARGE_FOLDERS: [&str; 1] = ["/etc/pam.d"];
/// Read by `sudo -i` and `su -`.
const IN_HOME: [&str; 3] = [".profile", ".bash_profile", ".bashrc"];

type Version = Option<(u64, u64, i64, i64)>;

pub(super) struct Stamp(Vec<(PathBuf, Version)>);

fn version(path: &Path) -> Version {
    path.metadata().ok().map(|about| (about.ino(), about.len(), about.ctime(), about.ctime_nsec()))
}

impl Stamp {
    pub(super) fn take() -> Self {
        let named = FILES.iter().chain(&FOLDERS).chain(&LARGE_FOLDERS).map(PathBuf::from);
        let listed = FOLDERS.iter().flat_map(std::fs::read_dir).flatten().flatten().map(|entry| entry.path());
        let own = std::env::home_dir().into_iter().flat_map(|home| IN_HOME.map(|name| home.join(name)));
        Self(
            named
                .chain(listed)
                .chain(own)
                .map(|path| (version(&path), path))
                .map(|(version, path)| (path, version))
                .collect(),
        )
    }

    pub(super) fn is_current(&self) -> bool {
        self.0.iter().all(|(path, known)| version(path) == *known)
    }
}
