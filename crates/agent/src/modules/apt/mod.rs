//! `apt`: installs, upgrades and removes Debian packages. dpkg's files answer whether anything has to change, so a
//! host that is already right starts no program.
//!
//! Declined: a pattern with an architecture, `APT_CONFIG`, and FTP.

mod apt_get;
mod archive;
mod arguments;
mod catalogue;
mod install;
mod policy;

use apt_get::with_message;
use arguments::{Apt, Args, State, Upgrade};
use catalogue::Spec;

use crate::host::dpkg::Database;
use crate::host::program::ProgramOutput;
use crate::module_utils::{ModuleCall, ModuleResult, decline, fail};

pub(super) fn run(call: &ModuleCall<'_>) -> ModuleResult {
    let args: Args = call.arguments()?;
    if call.variable("APT_CONFIG").is_some() {
        return Err(decline("A configuration of apt in APT_CONFIG"));
    }
    Database::read()?;
    let apt = Apt { call, args: &args };
    let specs: Vec<_> =
        args.package.iter().filter(|spec| *spec != "*").map(|spec| Spec::parse(spec)).collect::<ModuleResult<_>>()?;
    let has_archive = !args.deb.as_os_str().is_empty();
    let archives = if has_archive { archive::Archives::gather(&apt)? } else { archive::Archives::default() };
    let has_work = !args.package.is_empty() || args.upgrade != Upgrade::No || has_archive;
    if args.clean {
        let ran = if call.check_mode {
            ProgramOutput::default()
        } else {
            call.packaging("apt-get")?.arg("clean").succeed()?
        };
        if !has_work && !call.rules().apt_goes_on_after_clean {
            return Ok(with_message(apt.report(&ran, true), &ran));
        }
    }
    let mut cache = apt.refresh()?;
    let is_everything = args.state == State::Latest && args.package.iter().any(|spec| spec == "*");
    if !has_work && args.asks_for_fresh_lists() {
        cache.insert("changed", cache.is_set("cache_updated"));
        Ok(cache)
    } else if is_everything && !specs.is_empty() {
        Err(fail("unable to install additional packages when upgrading all installed packages"))
    } else if is_everything || args.upgrade != Upgrade::No {
        apt.upgrade()
    } else if has_archive {
        archives.install(&apt)
    } else if specs.is_empty() && args.autoclean {
        apt.tidy("autoclean", "Del ")
    } else if specs.is_empty() && args.autoremove {
        apt.tidy("autoremove", "The following packages will be REMOVED")
    } else if args.state == State::Absent {
        apt.remove(specs)
    } else {
        let mut result = install::packages(&apt, specs).map_err(|stop| stop.over(&cache))?;
        result.update(&cache);
        Ok(result)
    }
}
