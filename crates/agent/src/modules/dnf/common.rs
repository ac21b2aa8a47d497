//! The arguments that `dnf` and `dnf5` share.

use crate::module_utils::{ModuleCall, ModuleResult, arguments, choices, decline, default, fail, optional};

choices!(
    enum State {
        Absent = "absent",
        Installed = "installed",
        Latest = "latest",
        Present = "present",
        Removed = "removed",
    }
);

arguments! {
    pub(in crate::modules) struct Common {
        name: Vec<String> = optional().aliases(&["pkg"]),
        state: Option<State> = optional(),
        pub(super) allow_downgrade: bool = default(false),
        pub(super) allowerasing: bool = default(false),
        pub(in crate::modules) autoremove: bool = default(false),
        pub(super) best: Option<bool> = optional(),
        pub(super) nobest: Option<bool> = optional(),
        pub(super) bugfix: bool = default(false),
        pub(super) security: bool = default(false),
        pub(super) disable_excludes: String = optional(),
        pub(super) disable_gpg_check: bool = default(false),
        pub(in crate::modules) disable_plugin: Vec<String> = optional(),
        pub(super) disablerepo: Vec<String> = optional(),
        pub(super) enablerepo: Vec<String> = optional(),
        pub(super) exclude: Vec<String> = optional(),
        pub(super) install_weak_deps: bool = default(true),
        pub(super) sslverify: bool = default(true),
        pub(in crate::modules) update_cache: bool = default(false).aliases(&["expire-cache"]),
        cacheonly: bool = default(false),
        conf_file: String = optional(),
        download_only: bool = default(false),
        enable_plugin: Vec<String> = optional(),
        installroot: String = default("/"),
        list: String = optional(),
        releasever: Option<String> = optional(),
        skip_broken: bool = default(false),
        update_only: bool = default(false),
        _matters_only_for_downloads: String = optional().named("download_dir"),
        _matters_only_for_urls: bool = default(true).named("validate_certs"),
        _dnf_waits_by_itself: i64 = default(30).named("lock_timeout"),
    }
    exclusive(&["name", "list"]);
    exclusive(&["best", "nobest"]);
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::modules) enum Goal {
    Present,
    Latest,
    Absent,
    UpgradeEverything,
}

/// The items of a list, any of which may itself be a list with commas.
pub(super) fn items(list: &[String]) -> Vec<&str> {
    list.iter().flat_map(|item| item.split(',')).map(str::trim).collect()
}

/// Not a group, a module, a file, a URL, a pattern or a comparison.
fn is_plain(name: &str) -> bool {
    name.starts_with(|first: char| first.is_ascii_alphanumeric())
        && name.chars().all(|letter| letter.is_ascii_alphanumeric() || "._+-:~^()".contains(letter))
        && !name.ends_with(".rpm")
}

impl Common {
    /// What the task wants, and for which packages. Declines whatever the native modules leave to Ansible's.
    pub(in crate::modules) fn request(&self, call: &ModuleCall<'_>) -> ModuleResult<(Goal, Vec<&str>)> {
        let mut names = items(&self.name);
        if names == [""] {
            names.clear();
        }
        if names.iter().any(|name| name.contains(' ') && !name.contains(['@', '<', '>', '='])) {
            return Err(fail(
                "It appears that a space separated string of packages was passed in as an argument. \
                 Give a list, or put commas between the names.",
            ));
        }
        let goal = match self.state {
            None | Some(State::Absent) if self.autoremove => Goal::Absent,
            _ if self.autoremove => return Err(fail("Autoremove should be used alone or with state=absent")),
            Some(State::Absent | State::Removed) => Goal::Absent,
            Some(State::Latest) if names == ["*"] => Goal::UpgradeEverything,
            Some(State::Latest) => Goal::Latest,
            None | Some(State::Present | State::Installed) => Goal::Present,
        };
        if goal == Goal::UpgradeEverything {
            names.clear();
        }
        if let Some(name) = names.iter().find(|name| !is_plain(name)) {
            return Err(decline(format!("The name '{}'", churten_http::mask_url(name))));
        }
        self.decline_other_arguments(goal)?;
        if call.rules().package_changes_are_left_to_ansible && (goal != Goal::Present || self.update_cache) {
            return Err(decline("This work of an older release's module"));
        }
        if !rustix::process::geteuid().is_root() {
            return Err(decline("Running dnf as a user other than root"));
        }
        Ok((goal, names))
    }

    fn decline_other_arguments(&self, goal: Goal) -> ModuleResult<()> {
        let has_names = goal != Goal::UpgradeEverything;
        let given = [
            ("cacheonly", self.cacheonly),
            ("conf_file", !self.conf_file.is_empty()),
            ("download_only", self.download_only),
            ("enable_plugin", !self.enable_plugin.is_empty()),
            ("installroot", self.installroot != "/"),
            ("list", !self.list.is_empty()),
            ("releasever", self.releasever.is_some()),
            ("skip_broken", self.skip_broken),
            ("update_only", self.update_only && has_names),
            // dnf does not see an installed package that is excluded, and rpm does.
            ("exclude", has_names && self.exclude.iter().any(|pattern| !pattern.is_empty())),
        ];
        match given.iter().find(|(_, is_given)| *is_given) {
            Some((name, _)) => Err(decline(format!("This use of the argument '{name}'"))),
            None => Ok(()),
        }
    }
}
