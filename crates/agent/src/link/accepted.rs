//! The host's record of how many requests an agent has accepted, from which a controller that has lost the link learns
//! whether its last request ever arrived.
//!
//! The record is an empty file whose name ends with the number. The agent renames it before it queues a request, and the
//! agent of the next link removes it. Only one of the two can succeed, so a request that is found missing cannot start
//! later. The name holds the boot's id, because a rename may not survive a loss of power.

use std::fs::{self, File};
use std::io;
use std::path::PathBuf;

use crate::cache;

pub(super) struct AcceptedRequests {
    pub(super) count: u64,
    /// The folder and the start of the name, for as long as the record is right.
    record: Option<(PathBuf, String)>,
}

fn name_prefix(nonce: &str) -> Option<String> {
    Some(format!("{}{}.{nonce}.", cache::REQUESTS_PREFIX, cache::boot_id()?))
}

impl AcceptedRequests {
    pub(super) fn unrecorded() -> Self {
        Self { count: 0, record: None }
    }

    /// A host with nowhere to write has no record, and a request that is lost on the way to it is not sent again.
    pub(super) fn recorded(nonce: &str) -> Self {
        let record = cache::folder_for_records().zip(name_prefix(nonce));
        Self {
            count: 0,
            record: record.filter(|(folder, prefix)| File::create_new(folder.join(format!("{prefix}0"))).is_ok()),
        }
    }

    pub(super) fn is_recorded(&self) -> bool {
        self.record.is_some()
    }

    fn path(&self) -> Option<PathBuf> {
        self.record.as_ref().map(|(folder, prefix)| folder.join(format!("{prefix}{}", self.count)))
    }

    /// After an error, the request must wait until the controller knows that there is no record: it may have been
    /// revoked, or be left with the wrong number.
    pub(super) fn count_one_more(&mut self) -> io::Result<()> {
        let before = self.path();
        self.count += 1;
        let Some((before, after)) = before.zip(self.path()) else { return Ok(()) };
        fs::rename(before, after).inspect_err(|_| self.record = None)
    }

    pub(super) fn remove_record(&mut self) {
        if let Some(path) = self.path() {
            // A later run clears one that is left.
            fs::remove_file(path).ok();
        }
        self.record = None;
    }
}

/// Removes another link's record, and gives its number. Nothing is known unless the removal succeeds.
pub(super) fn revoke(nonce: &str) -> Option<u64> {
    let prefix = name_prefix(nonce)?;
    cache::entries().into_iter().find_map(|(name, path)| {
        let count = name.strip_prefix(&prefix)?.parse().ok()?;
        fs::remove_file(path).ok().map(|()| count)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_revoked_agent_cannot_count_another_request() {
        let nonce = churten_protocol::nonce();
        let mut accepted = AcceptedRequests::recorded(&nonce);
        accepted.count_one_more().unwrap();
        assert_eq!([revoke(&nonce), revoke(&nonce)], [Some(1), None]);
        assert!(accepted.count_one_more().is_err() && !accepted.is_recorded());
    }
}
