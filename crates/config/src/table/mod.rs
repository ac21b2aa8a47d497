//! The table of settings: where each can be given, its type and default, and whether it has an effect here.

mod base;
mod plugins;

use std::collections::HashMap;
use std::sync::LazyLock;

/// How a setting's text becomes a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Text,
    Flag,
    Integer,
    Float,
    /// Words between commas.
    List,
    Path,
    /// Paths between commas.
    PathList,
    /// Paths between colons.
    SearchPath,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Support {
    Works,
    /// It tunes something that Churten does not have, so no result depends on it.
    Harmless,
    /// It has no effect, and a value other than the default gets a warning with this reason.
    Warned(&'static str),
}

/// In each list of names, the last that is set wins.
#[derive(Clone, Copy, Debug)]
pub struct Setting {
    pub name: &'static str,
    pub kind: Kind,
    pub support: Support,
    /// As a user would write it. `{home}` stands for `ANSIBLE_HOME`.
    pub default: Option<&'static str>,
    /// Each is `section.key`.
    pub ini: &'static [&'static str],
    pub env: &'static [&'static str],
    pub vars: &'static [&'static str],
    /// Empty when any value is allowed.
    pub choices: &'static [&'static str],
}

const fn setting(name: &'static str, kind: Kind, support: Support) -> Setting {
    Setting { name, kind, support, default: None, ini: &[], env: &[], vars: &[], choices: &[] }
}

impl Setting {
    const fn or(self, default: &'static str) -> Self {
        Self { default: Some(default), ..self }
    }

    const fn ini(self, ini: &'static [&'static str]) -> Self {
        Self { ini, ..self }
    }

    const fn env(self, env: &'static [&'static str]) -> Self {
        Self { env, ..self }
    }

    const fn vars(self, vars: &'static [&'static str]) -> Self {
        Self { vars, ..self }
    }

    const fn one_of(self, choices: &'static [&'static str]) -> Self {
        Self { choices, ..self }
    }
}

#[rustfmt::skip]
static OWN: &[Setting] = &[
    setting("CHURTEN_LOOP_WINDOW", Kind::Integer, Support::Works).or("64").ini(&["churten.loop_window"]).env(&["CHURTEN_LOOP_WINDOW"]).vars(&["churten_loop_window"]),
    setting("CHURTEN_MERGE_INCLUDES", Kind::Text, Support::Works).or("auto").ini(&["churten.merge_includes"]).env(&["CHURTEN_MERGE_INCLUDES"]).vars(&["churten_merge_includes"]),
    setting("CHURTEN_NATIVE_MODULES", Kind::Flag, Support::Works).or("true").ini(&["churten.native_modules"]).env(&["CHURTEN_NATIVE_MODULES"]),
    setting("CHURTEN_PYTHON", Kind::Text, Support::Works).ini(&["churten.python"]).env(&["CHURTEN_PYTHON"]),
    setting("CHURTEN_PYTHON_MODULES", Kind::List, Support::Works).or("").ini(&["churten.python_modules"]).env(&["CHURTEN_PYTHON_MODULES"]),
];

/// Every setting: Ansible's, then its plugins', then ours.
pub fn settings() -> impl Iterator<Item = &'static Setting> {
    base::SETTINGS.iter().chain(plugins::SETTINGS).chain(OWN)
}

/// A setting, and its position in [`settings`].
pub(crate) fn find(name: &str) -> Option<(usize, &'static Setting)> {
    static INDEX: LazyLock<HashMap<&str, (usize, &Setting)>> =
        LazyLock::new(|| settings().enumerate().map(|entry| (entry.1.name, entry)).collect());
    INDEX.get(name).copied()
}

/// The variables that override a setting. The last that is set wins.
pub fn variables(name: &str) -> &'static [&'static str] {
    find(name).map_or(&[], |(_, setting)| setting.vars)
}
