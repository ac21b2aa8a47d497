//! Gives an open file the owner, permissions and times of another.

use std::fs::{File, FileTimes, Metadata, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::path::Path;

use rustix::fs::{XattrFlags, fremovexattr, fsetxattr, getxattr, listxattr};

/// The kernel's limit for one extended attribute, and for the list of their names.
const LARGEST_XATTR: usize = 64 << 10;

/// Some file systems have no owners, modes or extended attributes, and some attributes are only for root to set.
fn tolerate(error: io::Error) -> io::Result<()> {
    let is_harmless =
        matches!(error.raw_os_error(), Some(libc::EPERM | libc::EACCES | libc::ENOTSUP | libc::EINVAL | libc::ENODATA));
    if is_harmless { Ok(()) } else { Err(error) }
}

/// Tells whether that was allowed: only root may give a file away.
pub(super) fn owner(file: &File, model: &Metadata) -> io::Result<bool> {
    match fchown(file, Some(model.uid()), Some(model.gid())) {
        Ok(()) => Ok(true),
        Err(error) if error.raw_os_error() == Some(libc::ENOTSUP) => Ok(true),
        Err(error) => tolerate(error).map(|()| false),
    }
}

pub(super) fn set_group(file: &File, gid: u32) -> io::Result<()> {
    fchown(file, None, Some(gid)).or_else(tolerate)
}

pub(super) fn set_mode(file: &File, mode: u32) -> io::Result<()> {
    file.set_permissions(Permissions::from_mode(mode)).or_else(tolerate)
}

/// A new file has its folder's default ACL, which may let more people in than the mode shows.
pub(super) fn remove_acl(file: &File) -> io::Result<()> {
    fremovexattr(file, "system.posix_acl_access").or_else(|error| tolerate(error.into()))
}

/// The mode and every extended attribute, among which are the ACL and the label.
pub(super) fn permissions(file: &File, model: &Path, about: &Metadata) -> io::Result<()> {
    let mut names = vec![0; LARGEST_XATTR];
    let mut value = Vec::new();
    let length = listxattr(model, &mut names).or_else(|error| tolerate(error.into()).map(|()| 0))?;
    for name in names[..length].split(|byte| *byte == 0).filter(|name| !name.is_empty()) {
        value.resize(LARGEST_XATTR, 0);
        let copied = getxattr(model, name, &mut value)
            .and_then(|length| fsetxattr(file, name, &value[..length], XattrFlags::empty()));
        copied.or_else(|error| tolerate(error.into()))?;
    }
    set_mode(file, about.mode())
}

pub(super) fn times(file: &File, model: &Metadata) -> io::Result<()> {
    file.set_times(FileTimes::new().set_modified(model.modified()?).set_accessed(model.accessed()?)).or_else(tolerate)
}
