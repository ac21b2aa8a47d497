//! SELinux labels: user, role, type and level.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use rustix::fs::{XattrFlags, lgetxattr, lsetxattr};
use rustix::io::Errno;

use crate::host::mounts;
use crate::module_utils::{Context, ModuleCall, ModuleResult, decline};

pub(crate) type Label = Vec<String>;

const NAME: &str = "security.selinux";

/// Only a reboot changes this.
pub(crate) fn is_enabled() -> bool {
    static ENABLED: LazyLock<bool> = LazyLock::new(|| {
        ["/sys/fs/selinux/enforce", "/etc/selinux/config"].iter().all(|path| Path::new(path).exists())
    });
    *ENABLED
}

fn parse(text: &str) -> Label {
    text.trim_end_matches(['\0', '\n']).splitn(4, ':').map(String::from).collect()
}

pub(crate) fn of(path: &Path) -> ModuleResult<Option<Label>> {
    if !is_enabled() {
        return Ok(None);
    }
    let mut buffer = [0; 4096];
    match lgetxattr(path, NAME, &mut buffer) {
        Err(Errno::NOENT | Errno::NODATA | Errno::NOTSUP) => Ok(None),
        length => {
            let length = length.cannot("read the label of", path)?;
            Ok(Some(parse(&String::from_utf8_lossy(&buffer[..length]))))
        }
    }
}

pub(crate) fn is_settable(call: &ModuleCall<'_>, path: &Path) -> bool {
    is_enabled() && special_mount_point(call, path).is_none()
}

/// Where the path's file system is mounted, if it is of a kind whose files all have the mount's label.
pub(crate) fn special_mount_point(call: &ModuleCall<'_>, path: &Path) -> Option<PathBuf> {
    let table = std::fs::read("/proc/mounts").ok()?;
    let real = churten_value::path::real(path);
    special_mount_point_in(&String::from_utf8_lossy(&table), &real, &call.special_context_filesystems)
}

/// As in Ansible, a listed name need only be a part of the kind, so that `nfs` covers `nfs4`.
fn special_mount_point_in(table: &str, path: &Path, special_kinds: &[String]) -> Option<PathBuf> {
    let mounts = table.lines().filter_map(|line| {
        let mut fields = line.split(' ').skip(1);
        Some((PathBuf::from(mounts::unescape(fields.next()?)), fields.next()?))
    });
    let enclosing = mounts.filter(|(point, _)| path.starts_with(point));
    let (point, kind) = enclosing.max_by_key(|(point, _)| point.components().count())?;
    if special_kinds.iter().any(|special| kind.contains(special.as_str())) { Some(point) } else { None }
}

pub(crate) fn set(path: &Path, label: &Label) -> io::Result<()> {
    Ok(lsetxattr(path, NAME, format!("{}\0", label.join(":")).as_bytes(), XattrFlags::empty())?)
}

/// What the policy gives a path, if it gives anything.
pub(crate) fn usual(call: &ModuleCall<'_>, path: &Path) -> ModuleResult<Option<Label>> {
    let program = call.which("matchpathcon").ok_or_else(|| decline("SELinux without matchpathcon"))?;
    let ran = call.program(program).arg("-n").arg(churten_value::path::absolute(path)).run()?;
    let label = parse(&ran.stdout);
    if ran.succeeded() && label.len() >= 3 { Ok(Some(label)) } else { Ok(None) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_setting_says_which_file_systems_have_one_label() {
        let table = "/dev/sda1 / ext4 rw 0 0\nserver:/x /srv/my\\040share nfs4 rw 0 0\n\
            /dev/sdb1 /srv/my\\040share/disk xfs rw 0 0\n";
        for (path, kinds, expected) in [
            ("/srv/my share/file", "fuse,nfs", Some("/srv/my share")),
            ("/srv/my share/file", "fuse", None),
            ("/srv/my share2", "nfs", None),
            ("/srv/my share/disk/file", "nfs", None),
            ("/srv/my share/disk/file", "nfs,xfs", Some("/srv/my share/disk")),
            ("/etc/motd", "ext4", Some("/")),
        ] {
            let kinds: Vec<String> = kinds.split(',').map(String::from).collect();
            assert_eq!(special_mount_point_in(table, Path::new(path), &kinds), expected.map(PathBuf::from), "{path}");
        }
    }
}
