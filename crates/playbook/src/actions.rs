//! The names of Ansible's own actions, and what a task's action name resolves to.

use std::path::PathBuf;

use churten_config::PluginName;
use churten_value::Str;

const BUILTIN: &str = include_str!("../names/builtin.txt");

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Resolved {
    /// The full name, after redirects. A user's own action keeps its short one.
    pub name: Str,
    /// The user's module or action plugin, or a collection's if that is installed where we look.
    pub file: Option<PathBuf>,
    /// Whether the user or a collection has an action plugin for it.
    pub has_plugin: bool,
    /// The action plugin that a collection's routing runs in place of this module.
    pub redirected_plugin: Option<Str>,
}

impl Resolved {
    /// The name under which `module_defaults` reach it.
    pub fn name_for_defaults(&self) -> &Str {
        self.redirected_plugin.as_ref().unwrap_or(&self.name)
    }

    /// The short name, if this is Ansible's own action.
    pub fn builtin(&self) -> Option<&str> {
        self.name.strip_prefix("ansible.builtin.")
    }
}

pub fn builtin_actions() -> impl Iterator<Item = &'static str> {
    BUILTIN.lines()
}

pub(crate) fn is_builtin(name: &str) -> bool {
    builtin_actions().any(|builtin| builtin == PluginName::shortest(name))
}
