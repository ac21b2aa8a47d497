//! `dnf5`: answers from rpm's database that the packages are already installed, or already absent.
//!
//! Declined: every task that may have something to change or to fetch, and all that `dnf` declines.

use super::dnf::common::{Common, Goal};
use crate::host::rpm;
use crate::module_utils::{ModuleCall, ModuleResult, arguments, decline, default, shared};

arguments! {
    struct Args {
        common: Common = shared(),
        _needs_no_python_library: bool = default(true).named("auto_install_module_deps"),
    }
}

pub(super) fn run(call: &ModuleCall<'_>) -> ModuleResult {
    let args = call.arguments_or_decline_older::<Args>()?.common;
    let (goal, names) = args.request(call)?;
    let is_done = match goal {
        _ if args.update_cache || args.autoremove || !args.disable_plugin.is_empty() => false,
        Goal::Present => {
            let installed = rpm::named(call, &names)?;
            names.iter().all(|name| installed.iter().any(|package| package.answers_to(name)))
        }
        Goal::Absent => rpm::named(call, &names)?.is_empty() && rpm::providing(call, &names)?.is_empty(),
        Goal::Latest | Goal::UpgradeEverything => false,
    };
    if !is_done {
        return Err(decline("A task of dnf5 that may have something to change"));
    }
    Ok(super::dnf::result(false, "Nothing to do", Vec::new()))
}
