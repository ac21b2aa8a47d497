//! Who the task runs as, and in what surroundings.

use std::os::unix::fs::MetadataExt;

use churten_value::{Map, map};
use rustix::process::{geteuid, getgid, getuid};

use super::Machine;
use crate::host::accounts::{self, Key};
use crate::module_utils::ModuleResult;

pub(super) fn environment(machine: &Machine) -> ModuleResult {
    Ok(map! { "env" => machine.environment.iter().cloned().collect::<Map>() })
}

pub(super) fn user(machine: &Machine) -> ModuleResult {
    let named = ["LOGNAME", "USER", "LNAME", "USERNAME"].into_iter().find_map(|name| machine.variable(name));
    let mut account = None;
    if let Some(name) = named {
        account = accounts::user(Key::Name(name))?;
    }
    if account.is_none() {
        account = accounts::user(Key::Id(getuid().as_raw()))?;
    }
    let Some(account) = account else { return Ok(Map::new()) };
    Ok(map! {
        "user_id" => named.unwrap_or(&account.name),
        "user_uid" => account.uid,
        "user_gid" => account.gid,
        "user_gecos" => account.gecos,
        "user_dir" => account.home,
        "user_shell" => account.shell,
        "real_user_id" => getuid().as_raw(),
        "effective_user_id" => geteuid().as_raw(),
        "real_group_id" => getgid().as_raw(),
        "effective_group_id" => getgid().as_raw(),
    })
}

pub(super) fn chroot(machine: &Machine) -> ModuleResult {
    Ok(map! { "is_chroot" => is_chroot(machine) })
}

pub(crate) fn is_chroot(machine: &Machine) -> bool {
    const BTRFS: u32 = 0x9123_683e;
    const XFS: u32 = 0x5846_5342;
    let identity = |path: &str| machine.path(path).metadata().ok().map(|about| (about.ino(), about.dev()));
    let top_inode = || match rustix::fs::statfs("/").map(|about| about.f_type as u32) {
        Ok(BTRFS) => 256,
        Ok(XFS) => 128,
        _ => 2,
    };
    machine.variable("debian_chroot").is_some()
        || identity("/")
            .is_some_and(|own| identity("/proc/1/root/.").map_or_else(|| own.0 != top_inode(), |init| init != own))
}
