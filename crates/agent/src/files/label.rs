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

/// The modules that write files by themselves, and whose labels `tools/selinux` compares with Ansible's.
const COMPARED: [&str; 18] = [
    "assemble",
    "authorized_key",
    "blockinfile",
    "copy",
    "cron",
    "file",
    "get_url",
    "ini_file",
    "known_hosts",
    "lineinfile",
    "modprobe",
    "mount",
    "pam_limits",
    "replace",
    "sysctl",
    "unarchive",
    "user",
    "yum_repository",
];

/// Whether it is any other use of a module that writes files by itself.
fn writes_uncompared(call: &ModuleCall<'_>) -> bool {
    match call.module.as_str() {
        "apt_repository" | "deb822_repository" | "locale_gen" => true,
        // Elsewhere they leave the writing to systemd.
        "hostname" | "timezone" => Path::new("/etc/debian_version").exists(),
        "uri" => call.args.contains_key("dest"),
        _ => false,
    }
}

/// Asked before a module starts, since it may need a label only after its first change.
pub(crate) fn decline_if_unsure(call: &ModuleCall<'_>) -> ModuleResult<()> {
    if !is_enabled() {
        return Ok(());
    }
    let is_uncompared = writes_uncompared(call);
    if is_uncompared || COMPARED.contains(&call.module.as_str()) {
        matchpathcon(call)?;
    }
    let is_permissive = || std::fs::read("/sys/fs/selinux/enforce").is_ok_and(|mode| mode.starts_with(b"0"));
    if is_uncompared && !is_permissive() {
        return Err(decline("This use of the module on a host that enforces SELinux"));
    }
    Ok(())
}

fn matchpathcon(call: &ModuleCall<'_>) -> ModuleResult<PathBuf> {
    call.which("matchpathcon").ok_or_else(|| decline("SELinux without matchpathcon"))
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

/// Gives a copy the label of its source.
pub(crate) fn copy(call: &ModuleCall<'_>, source: &Path, path: &Path) -> ModuleResult<()> {
    if is_settable(call, path)
        && let Some(label) = of(source)?
    {
        set(path, &label).cannot("label", path)?;
    }
    Ok(())
}

/// Gives a file what the policy gives its path.
pub(crate) fn restore(call: &ModuleCall<'_>, path: &Path) -> ModuleResult<()> {
    if is_settable(call, path)
        && let Some(usual) = usual(call, path)?
    {
        set(path, &usual).cannot("label", path)?;
    }
    Ok(())
}

/// What the policy gives a path, if it gives anything.
pub(crate) fn usual(call: &ModuleCall<'_>, path: &Path) -> ModuleResult<Option<Label>> {
    let ran = call.program(matchpathcon(call)?).arg("-n").arg(churten_value::path::absolute(path)).run()?;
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
