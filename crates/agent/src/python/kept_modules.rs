//! The code of the modules that are not native, which crosses the link once.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Seek};
use std::os::fd::AsRawFd;
use std::path::Path;
use std::sync::{Arc, Mutex};

use rustix::fs::{MemfdFlags, memfd_create};
use tempfile::NamedTempFile;

use crate::files::temporary;
use crate::module_utils::{Context, ModuleCall, ModuleResult, fail, text};
use crate::mutex::lock;

/// Each module's content by its checksum. They are kept in memory, so that nothing is left when the agent has gone.
static KEPT: Mutex<BTreeMap<String, Arc<File>>> = Mutex::new(BTreeMap::new());

/// Where `/proc` is not mounted, as in many a chroot, another process can read only a real file.
static COPIES: Mutex<BTreeMap<String, NamedTempFile>> = Mutex::new(BTreeMap::new());

/// The path at which the user's processes can read the module's content.
pub(super) fn keep(call: &ModuleCall<'_>, checksum: &str) -> ModuleResult<String> {
    let known = lock(&KEPT).get(checksum).cloned();
    let file = match (known, call.attachments.first()) {
        (Some(file), _) => file,
        (None, Some(attachment)) => {
            let mut file =
                File::from(memfd_create("module", MemfdFlags::CLOEXEC).context(|| "Could not keep the module".into())?);
            call.fetch(&[0])?.take(attachment, &mut file, Path::new(&attachment.name))?;
            lock(&KEPT).entry(checksum.into()).or_insert(Arc::new(file)).clone()
        }
        (None, None) => return Err(fail("The task came without its module.")),
    };
    let in_memory = format!("/proc/{}/fd/{}", std::process::id(), file.as_raw_fd());
    if Path::new(&in_memory).exists() {
        return Ok(in_memory);
    }
    copy_to_disk(checksum, &file).context(|| "Could not keep the module".into())
}

fn copy_to_disk(checksum: &str, mut content: &File) -> io::Result<String> {
    let mut copies = lock(&COPIES);
    if let Some(copy) = copies.get(checksum).filter(|copy| copy.path().exists()) {
        return Ok(text(copy.path()));
    }
    let mut copy = temporary::file_in(&crate::cache::folder_for_records().unwrap_or_else(std::env::temp_dir))?;
    content.rewind()?;
    io::copy(&mut content, &mut copy)?;
    let path = text(copy.path());
    copies.insert(checksum.into(), copy);
    Ok(path)
}

pub(crate) fn remove_copies_of_modules() {
    lock(&COPIES).clear();
}
