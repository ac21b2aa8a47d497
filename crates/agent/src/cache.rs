//! The user's private folders on a host, which hold cached agents and the records of running ones. Each agent clears what
//! earlier ones left there. A failure to clear something is no fault of the run, and the next one tries again.

use std::fs::{self, DirBuilder, File};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::{Duration, SystemTime};

use rustix::fs::{AtFlags, CWD, Timespec, Timestamps, UTIME_NOW, utimensat};
use rustix::process::geteuid;

use crate::files::temporary;

pub(crate) const REQUESTS_PREFIX: &str = "requests.";
const AGENT_PREFIX: &str = "agent-";
const HOUR: Duration = Duration::from_secs(3600);
/// Two releases that take turns on a host should not have to upload their agents each time.
const UNUSED_AGENT_KEPT: Duration = Duration::from_secs(24 * 3600);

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

pub(crate) fn clear_leftovers() {
    let own = std::env::current_exe().ok().and_then(|own| own.file_name().map(ToOwned::to_owned));
    for (name, path) in entries() {
        let Ok(about) = path.symlink_metadata() else { continue };
        let age = |seconds: i64| {
            let moment = SystemTime::UNIX_EPOCH + Duration::from_secs(seconds.max(0).unsigned_abs());
            moment.elapsed().unwrap_or(Duration::ZERO)
        };
        if name.starts_with(temporary::RECORD_PREFIX) {
            temporary::clear_if_abandoned(&name, &path, age(about.mtime()));
        } else if name.starts_with(REQUESTS_PREFIX) && age(about.ctime()) > HOUR {
            fs::remove_file(path).ok();
        } else if own.as_deref() == path.file_name() {
            if age(about.mtime()) > HOUR {
                mark_as_used(&path);
            }
        } else if name.starts_with(AGENT_PREFIX) && age(about.mtime()) > UNUSED_AGENT_KEPT && !may_be_running(&path) {
            fs::remove_file(path).ok();
        }
    }
}

fn mark_as_used(agent: &Path) {
    let now = Timespec { tv_sec: 0, tv_nsec: UTIME_NOW };
    utimensat(CWD, agent, &Timestamps { last_access: now, last_modification: now }, AtFlags::SYMLINK_NOFOLLOW).ok();
}

/// The kernel lets nobody write to a program that is running.
fn may_be_running(agent: &Path) -> bool {
    File::options().append(true).open(agent).is_err()
}
