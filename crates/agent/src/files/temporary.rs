//! Temporary files and folders that a later run can clear if this agent is killed. Their names start with a word of this
//! agent's own, and each folder that gets one is first noted in a record, whose name tells whether the agent still runs.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, Mutex};
use std::time::Duration;

use tempfile::{Builder, NamedTempFile, TempDir};

use crate::cache;
use crate::mutex::lock;

pub(crate) const RECORD_PREFIX: &str = "temporary.";

/// For an agent whose process cannot be seen from here, such as one in a container that shares the folder.
const UNSEEN_AGENT_LIVES: Duration = Duration::from_secs(7 * 24 * 3600);

static NONCE: LazyLock<String> = LazyLock::new(churten_protocol::nonce);

static NAME_PREFIX: LazyLock<String> = LazyLock::new(|| name_prefix(&NONCE));

static RECORD: Mutex<Record> = Mutex::new(Record { files: BTreeSet::new(), folders: BTreeSet::new() });

struct Record {
    /// More than one only if a task has mounted something over the first.
    files: BTreeSet<PathBuf>,
    folders: BTreeSet<PathBuf>,
}

fn name_prefix(nonce: &str) -> String {
    format!(".{nonce}-")
}

/// Makes names for use in `folder`, and nowhere else.
pub(crate) fn names_in(folder: &Path) -> Builder<'static, 'static> {
    let mut record = lock(&RECORD);
    let folder = churten_value::path::absolute(folder);
    // A host with no room for the record can still run the task.
    if !record.folders.contains(&folder)
        && let Ok(file) = note(&folder)
    {
        record.files.insert(file);
        record.folders.insert(folder);
    }
    let mut builder = Builder::new();
    builder.prefix(NAME_PREFIX.as_str());
    builder
}

/// Makes names for use in the system's temporary folder.
pub(crate) fn names() -> Builder<'static, 'static> {
    names_in(&std::env::temp_dir())
}

pub(crate) fn file_in(folder: &Path) -> io::Result<NamedTempFile> {
    names_in(folder).tempfile_in(folder)
}

pub(crate) fn file() -> io::Result<NamedTempFile> {
    names().tempfile()
}

pub(crate) fn folder() -> io::Result<TempDir> {
    names().tempdir()
}

fn note(folder: &Path) -> io::Result<PathBuf> {
    static NAME: LazyLock<Option<String>> = LazyLock::new(|| {
        let pid = std::process::id().to_string();
        let started = start_time(&pid).ok()?;
        Some(format!("{RECORD_PREFIX}{}.{}.{}.{pid}.{started}", *NONCE, cache::boot_id()?, pid_namespace()?))
    });
    let (records, name) = cache::folder_for_records().zip(NAME.as_ref()).ok_or(io::ErrorKind::NotFound)?;
    let path = records.join(name);
    let mut file = File::options().append(true).create(true).mode(0o600).open(&path)?;
    file.write_all(&[b"\0", folder.as_os_str().as_bytes()].concat())?;
    Ok(path)
}

/// For an agent that is about to exit, and so has no temporary file any more.
pub(crate) fn remove_record() {
    for file in &lock(&RECORD).files {
        fs::remove_file(file).ok();
    }
}

fn pid_namespace() -> Option<String> {
    Some(fs::metadata("/proc/self/ns/pid").ok()?.ino().to_string())
}

/// Tells a process from a later one with the same id. One that has ended, waited for or not, is `NotFound`.
fn start_time(pid: &str) -> io::Result<String> {
    let status = fs::read(format!("/proc/{pid}/stat"))?;
    let status = String::from_utf8_lossy(&status);
    let (_, fields) = status.rsplit_once(") ").ok_or(io::ErrorKind::InvalidData)?;
    if fields.starts_with('Z') {
        return Err(io::ErrorKind::NotFound.into());
    }
    Ok(fields.split(' ').nth(19).ok_or(io::ErrorKind::InvalidData)?.into())
}

/// Removes the temporary files of the agent that wrote a record, if it has certainly ended.
pub(crate) fn clear_if_abandoned(name: &str, record: &Path, age: Duration) {
    let [_, nonce, boot, namespace, pid, started] = name.split('.').collect::<Vec<_>>()[..] else { return };
    let has_ended = if cache::boot_id() != Some(boot) {
        age.as_secs() > rustix::system::sysinfo().uptime.unsigned_abs()
    } else if pid_namespace().as_deref() != Some(namespace) {
        age > UNSEEN_AGENT_LIVES
    } else {
        match start_time(pid) {
            Ok(time) => time != started,
            Err(error) => error.kind() == io::ErrorKind::NotFound,
        }
    };
    if has_ended && let Ok(folders) = fs::read(record) {
        let prefix = name_prefix(nonce);
        let folders = folders.split(|byte| *byte == 0).map(OsStr::from_bytes);
        for entry in folders.flat_map(fs::read_dir).flatten().flatten() {
            if entry.file_name().as_bytes().starts_with(prefix.as_bytes()) {
                // Neither call follows a link.
                fs::remove_file(entry.path()).or_else(|_| fs::remove_dir_all(entry.path())).ok();
            }
        }
        fs::remove_file(record).ok();
    }
}
