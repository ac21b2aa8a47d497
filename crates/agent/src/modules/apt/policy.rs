//! `policy_rc_d`: a stand-in for the program that tells packages whether they may start their services.

use std::io::Write;
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::Path;

use super::arguments::Apt;
use crate::files::lookup;
use crate::module_utils::{Context, ModuleResult, fail};

const POLICY: &str = "/usr/sbin/policy-rc.d";

/// Beside the original, so that moving it is atomic and it can be found after a crash.
const SET_ASIDE: &str = "/usr/sbin/policy-rc.d.churten";

pub(super) fn with_policy_rc_d<T>(apt: &Apt<'_>, work: impl FnOnce() -> ModuleResult<T>) -> ModuleResult<T> {
    let Some(status) = apt.args.policy_rc_d.filter(|_| !apt.call.check_mode) else { return work() };
    let policy = Path::new(POLICY);
    let aside = Path::new(SET_ASIDE);
    if lookup::entry(aside)?.is_some() {
        return Err(fail(format!(
            "An interrupted run left the host's own {POLICY} at {SET_ASIDE}. Move it back first."
        )));
    }
    let has_own = lookup::entry(policy)?.is_some();
    if has_own {
        std::fs::rename(policy, aside).cannot("move", policy)?;
    }
    let written =
        std::fs::File::options().write(true).create_new(true).mode(0o755).open(policy).and_then(|mut file| {
            file.set_permissions(std::fs::Permissions::from_mode(0o755))?;
            writeln!(file, "#!/bin/sh\nexit {status}")
        });
    let is_written = written.is_ok();
    let outcome = written.cannot("write", policy).and_then(|()| work());
    if has_own {
        std::fs::rename(aside, policy).cannot("restore", policy)?
    } else if is_written {
        std::fs::remove_file(policy).cannot("remove", policy)?
    }
    outcome
}
