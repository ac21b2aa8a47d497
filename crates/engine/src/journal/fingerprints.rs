//! Takes digests of the variables and files that a task has read, and finds the one that has changed since.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::Read;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use churten_value::{Map, Result, Str, Value};
use churten_vault::secrets;
use sha2::{Digest as _, Sha256};

use super::entries::{Digest, Fingerprint, Owner, TaskEnd, VariableRecord};
use super::task_identity::digest;
use crate::vars::{ReadLog, Reading, Scope, VariableOwner};

/// `withheld` names the variables that come from tasks which must run again.
pub(super) fn of_variables(log: &ReadLog, salt: &str, withheld: &HashSet<Str>) -> Vec<VariableRecord> {
    let mut records = Vec::new();
    for ((owner, name), reading) in log.variables() {
        let fingerprint = match reading {
            Reading::Written(value) => Fingerprint::Written(digest(salt, &value)),
            Reading::FromTask(value) if withheld.contains(&name) => {
                Fingerprint::Withheld(digest(salt, &without_times(&value)))
            }
            Reading::FromTask(_) | Reading::Undefined => Fingerprint::NotWritten,
        };
        let owner = match owner {
            VariableOwner::Task => Owner::Task,
            VariableOwner::Hostvars(host) => Owner::Hostvars(host.to_string()),
            VariableOwner::Delegate(host) => Owner::Delegate(host.to_string()),
        };
        records.push(VariableRecord(name.to_string(), owner, fingerprint));
    }
    records
}

pub(super) fn of_files(log: &ReadLog, salt: &str) -> Vec<(PathBuf, Digest)> {
    let may_be_named = |file: &PathBuf| file.to_str().is_some_and(|name| secrets::mask(name) == name);
    let with_digest = |file: PathBuf| of_file(&file, salt).map(|digest| (file, digest));
    log.files().into_iter().filter(may_be_named).filter_map(with_digest).collect()
}

fn of_file(file: &Path, salt: &str) -> Option<Digest> {
    if !file.is_file() {
        return None;
    }
    let mut opened = File::open(file).ok()?;
    let mut hasher = Sha256::new().chain_update(salt);
    let mut chunk = vec![0; 1 << 16];
    loop {
        match opened.read(&mut chunk).ok()? {
            0 => return Some(hex::encode(&hasher.finalize()[..12])),
            count => hasher.update(&chunk[..count]),
        }
    }
}

/// A result without the keys that differ each time that its task runs.
fn without_times(value: &Value) -> Value {
    match value {
        Value::Map(result) => result.get("user_input").cloned().unwrap_or_else(|| {
            let kept = result.iter().filter(|(key, _)| !matches!(key.as_str(), Some("start" | "end" | "delta")));
            kept.map(|(key, value)| (key, without_times(value))).collect::<Map>().into()
        }),
        Value::List(items) => items.iter().map(without_times).collect(),
        other => other.clone(),
    }
}

/// Names the first thing that is not what it was. `run_end` is when the run that recorded the task ended.
pub(super) fn first_change(end: &TaskEnd, scope: &Scope, salt: &str, run_end: u64) -> Result<Option<String>> {
    for VariableRecord(name, owner, before) in &end.variables {
        let (viewer, of_host) = match owner {
            Owner::Task => (VariableOwner::Task, String::new()),
            Owner::Hostvars(host) => (VariableOwner::Hostvars(host.as_str().into()), format!(" of {host}")),
            Owner::Delegate(host) => (VariableOwner::Delegate(host.as_str().into()), format!(" of {host}")),
        };
        let is_same = match (before, scope.seen_by(&viewer)?.reading(name)) {
            (Fingerprint::NotWritten, now) => !matches!(now, Reading::Written(_)),
            (_, Reading::Undefined) => false,
            (Fingerprint::Written(before), Reading::Written(now) | Reading::FromTask(now)) => {
                *before == digest(salt, &now)
            }
            (Fingerprint::Withheld(before), Reading::Written(now) | Reading::FromTask(now)) => {
                *before == digest(salt, &without_times(&now))
            }
        };
        if !is_same {
            return Ok(Some(format!("variable '{name}'{of_host}")));
        }
    }
    for (file, before) in &end.files {
        // The run itself may have removed or rewritten a file after this task had read it.
        let Ok(status) = fs::metadata(file) else { continue };
        let changed_at = i128::from(status.ctime()) * 1_000_000_000 + i128::from(status.ctime_nsec());
        if changed_at > run_end.into() && of_file(file, salt).is_some_and(|now| now != *before) {
            return Ok(Some(format!("file {}", file.display())));
        }
    }
    Ok(None)
}
