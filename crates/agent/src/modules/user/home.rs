//! Makes a home from the skeleton, where `useradd` has not.

use std::fs::Permissions;
use std::os::unix::fs::{PermissionsExt, lchown, symlink};
use std::path::Path;

use super::Args;
use crate::files::{lookup, tree};
use crate::host::accounts::User;
use crate::module_utils::{Context, ModuleCall, ModuleResult};

pub(super) fn make(call: &ModuleCall<'_>, args: &Args, home: &Path) -> ModuleResult<()> {
    let skeleton = Path::new(args.skeleton.as_deref().unwrap_or("/etc/skel"));
    std::fs::create_dir_all(home).cannot("create", home)?;
    tree::walk(call, skeleton, &mut |source| {
        let copy = home.join(source.strip_prefix(skeleton).unwrap_or(source));
        let about = source.symlink_metadata().cannot("read", source)?;
        if about.is_symlink() {
            source.read_link().and_then(|target| symlink(target, &copy))
        } else if about.is_dir() {
            std::fs::create_dir(&copy).and_then(|()| std::fs::set_permissions(&copy, about.permissions()))
        } else {
            std::fs::copy(source, &copy).map(drop)
        }
        .cannot("create", &copy)
    })?;
    let Some(settings) = lookup::content(Path::new("/etc/login.defs"))? else { return Ok(()) };
    std::fs::set_permissions(home, Permissions::from_mode(mode(call, &String::from_utf8_lossy(&settings))))
        .cannot("set the mode of", home)
}

fn mode(call: &ModuleCall<'_>, settings: &str) -> u32 {
    let octal =
        |name| settings.lines().filter_map(move |line| u32::from_str_radix(line.strip_prefix(name)?.trim(), 8).ok());
    let own_mode = if call.rules().user_ignores_home_mode { None } else { octal("HOME_MODE").next() };
    own_mode.or(octal("UMASK").next_back().map(|umask| 0o777 & !umask)).unwrap_or(0o755)
}

/// The home itself is handed over last, so that its user cannot swap anything in it meanwhile.
pub(super) fn change_owner(call: &ModuleCall<'_>, home: &Path, user: &User) -> ModuleResult<()> {
    let mut paths = vec![home.to_path_buf()];
    tree::walk(call, home, &mut |path| {
        if !path.is_symlink() {
            paths.push(path.to_path_buf());
        }
        Ok(())
    })?;
    paths
        .iter()
        .rev()
        .try_for_each(|path| lchown(path, Some(user.uid), Some(user.gid)).cannot("change the owner of", path))
}
