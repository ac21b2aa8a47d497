//! The copy that `backup` leaves beside a file.

use std::fs::{File, Metadata};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::paths::{folder_of, sync};
use super::{inherit, lookup, temporary};
use crate::module_utils::{Context, ModuleCall, ModuleResult};

/// Ansible's name holds the module's process id. One agent makes many backups, so it counts on from its own.
pub(super) fn free_name(call: &ModuleCall<'_>, path: &Path) -> ModuleResult<PathBuf> {
    let moment = call.time_zone().to_datetime(jiff::Timestamp::now()).strftime("%Y-%m-%d@%H:%M:%S~").to_string();
    let mut number = u64::from(std::process::id());
    loop {
        let name = path.with_added_extension(format!("{number}.{moment}"));
        if lookup::entry(&name)?.is_none() {
            return Ok(name);
        }
        number += 1;
    }
}

/// Gives the backup's path, if there was a file to back up.
pub(crate) fn make(call: &ModuleCall<'_>, path: &Path) -> ModuleResult<Option<PathBuf>> {
    let Some(about) = lookup::target(path)? else { return Ok(None) };
    let backup = free_name(call, path)?;
    copy(path, &about, &backup).cannot("make a backup of", path)?;
    Ok(Some(backup))
}

fn copy(path: &Path, about: &Metadata, backup: &Path) -> io::Result<()> {
    let mut copy = temporary::names_in(folder_of(path)).tempfile_in(folder_of(path))?;
    io::copy(&mut File::open(path)?, copy.as_file_mut())?;
    inherit::remove_acl(copy.as_file())?;
    if !inherit::owner(copy.as_file(), about)? {
        inherit::set_group(copy.as_file(), about.gid())?;
    }
    inherit::permissions(copy.as_file(), path, about)?;
    inherit::times(copy.as_file(), about)?;
    // It is about to be the only copy of the old content.
    sync(copy.as_file())?;
    copy.persist(backup)?;
    Ok(())
}
