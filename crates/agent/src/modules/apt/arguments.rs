//! The arguments of `apt`, and the call that carries them to its parts.

use std::path::PathBuf;

use crate::host::apt::Retries;
use crate::module_utils::{ModuleCall, arguments, choices, default, optional, shared};

choices!(
    pub(super) enum State {
        Absent = "absent",
        BuildDep = "build-dep",
        Fixed = "fixed",
        Latest = "latest",
        Present = "present",
    }
);

choices!(
    pub(super) enum Upgrade {
        Dist = "dist",
        Full = "full",
        No = "no",
        Safe = "safe",
        Yes = "yes",
    }
);

arguments! {
    pub(super) struct Args {
        pub package: Vec<String> = optional().aliases(&["pkg", "name"]),
        pub state: State = default("present"),
        pub deb: PathBuf = optional(),
        pub upgrade: Upgrade = default("no"),
        pub update_cache: Option<bool> = optional().aliases(&["update-cache"]),
        pub cache_valid_time: i64 = default(0),
        pub retries: Retries = shared(),
        pub default_release: String = optional().aliases(&["default-release"]),
        pub install_recommends: Option<bool> = optional().aliases(&["install-recommends"]),
        pub only_upgrade: bool = default(false),
        pub purge: bool = default(false),
        pub autoremove: bool = default(false),
        pub fail_on_autoremove: bool = default(false),
        pub autoclean: bool = default(false),
        pub clean: bool = default(false),
        pub force: bool = default(false),
        pub force_apt_get: bool = default(false),
        pub allow_unauthenticated: bool = default(false).aliases(&["allow-unauthenticated"]),
        pub allow_downgrade: bool = default(false).aliases(&["allow-downgrade", "allow_downgrades", "allow-downgrades"]),
        pub allow_change_held_packages: bool = default(false),
        pub dpkg_options: String = default("force-confdef,force-confold"),
        pub policy_rc_d: Option<i64> = optional(),
        pub lock_timeout: i64 = default(60),
        pub auto_install_module_deps: bool = default(true),
    }
    exclusive(&["deb", "package", "upgrade"]);
}

impl Args {
    pub(super) fn asks_for_fresh_lists(&self) -> bool {
        self.update_cache == Some(true) || self.cache_valid_time != 0
    }
}

pub(super) struct Apt<'a> {
    pub call: &'a ModuleCall<'a>,
    pub args: &'a Args,
}
