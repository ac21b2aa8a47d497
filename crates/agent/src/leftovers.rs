//! Clears what earlier agents left in the private folders. A failure to clear something is no fault of the run, and the
//! next one tries again.

use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, SystemTime};

use rustix::fs::{AtFlags, CWD, Timespec, Timestamps, UTIME_NOW, utimensat};

use crate::cache::{PYTHON_PREFIX, REQUESTS_PREFIX, entries};
use crate::files::temporary;

const AGENT_PREFIX: &str = "agent-";

const HOUR: Duration = Duration::from_secs(3600);

/// Two releases that take turns on a host should not have to upload their agents each time.
const UNUSED_AGENT_KEPT: Duration = Duration::from_secs(24 * 3600);

const PYTHON_FACTS_KEPT: Duration = Duration::from_secs(24 * 3600);

pub(crate) fn clear_leftovers() {
    let own = std::env::current_exe().ok().and_then(|own| own.file_name().map(ToOwned::to_owned));
    for (name, path) in entries() {
        let Ok(about) = path.symlink_metadata() else { continue };
        let age = |seconds: i64| {
            let moment = SystemTime::UNIX_EPOCH + Duration::from_secs(seconds.max(0).unsigned_abs());
            moment.elapsed().unwrap_or(Duration::ZERO)
        };
        let has_expired = (name.starts_with(REQUESTS_PREFIX) && age(about.ctime()) > HOUR)
            || (name.starts_with(PYTHON_PREFIX) && age(about.mtime()) > PYTHON_FACTS_KEPT);
        if name.starts_with(temporary::RECORD_PREFIX) {
            temporary::clear_if_abandoned(&name, &path, age(about.mtime()));
        } else if has_expired {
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
