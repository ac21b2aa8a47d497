//! SELinux labels: user, role, type and level.

use std::io;
use std::path::Path;
use std::sync::LazyLock;

use rustix::fs::{XattrFlags, lgetxattr, lsetxattr};
use rustix::io::Errno;

use crate::module_utils::{Context, ModuleCall, ModuleResult, decline};

pub(crate) type Label = Vec<String>;

const NAME: &str = "security.selinux";
/// File systems whose one label comes from their mount: NFS, FUSE, ramfs, 9p, FAT and VirtualBox's.
const UNLABELLED: [u32; 6] = [0x6969, 0x6573_5546, 0x8584_58f6, 0x0102_1997, 0x4d44, 0x786f_4256];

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

pub(crate) fn is_settable(path: &Path) -> bool {
    is_enabled() && !rustix::fs::statfs(path).is_ok_and(|about| UNLABELLED.contains(&(about.f_type as u32)))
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
