//! The UUIDs of the file systems on block devices. Ansible asks `lsblk` and then `udevadm`. Both repeat udev's records,
//! which are read here directly, so `lsblk` runs only where udev does not.

use std::cell::OnceCell;
use std::os::unix::fs::{FileTypeExt, MetadataExt};

use rustix::fs::{major, minor};

use crate::facts::Machine;
use crate::facts::fields::field;

pub(super) struct Uuids<'a> {
    machine: &'a Machine,
    /// What `lsblk` prints.
    listing: OnceCell<String>,
}

impl<'a> Uuids<'a> {
    pub(super) fn of(machine: &'a Machine) -> Self {
        Self { machine, listing: OnceCell::new() }
    }

    pub(super) fn find(&self, device: &str) -> Option<String> {
        // Any other path may be on a server that does not answer.
        if !device.starts_with("/dev/") {
            return None;
        }
        let node = self.machine.path(device).metadata().ok()?;
        if !node.file_type().is_block_device() {
            return None;
        }
        if self.machine.which("udevadm").is_some()
            && let Some(record) =
                self.machine.read(&format!("/run/udev/data/b{}:{}", major(node.rdev()), minor(node.rdev())))
        {
            return field(&record, '=', "E:ID_FS_UUID").map(String::from);
        }
        let listing = self.listing.get_or_init(|| {
            let words = ["--list", "--noheadings", "--paths", "--output", "NAME,UUID", "--exclude", "2"];
            self.machine.output("lsblk", &words).unwrap_or_default()
        });
        let mut rows = listing.lines().filter_map(|line| line.trim().rsplit_once(' '));
        rows.find(|(name, _)| name.trim_end() == device).map(|(_, uuid)| uuid.into())
    }
}
