//! The settings that `--type` and the names of plugins choose.

use std::collections::BTreeMap;

use churten_config::{AnyKey, Config, PLUGIN_TYPES, settings};
use churten_value::{Error, ErrorKind, Result};

use crate::cli::Selection;

/// Settings by their names, which for a plugin's are the names of its options.
pub(super) type Settings = BTreeMap<&'static str, AnyKey>;

pub(super) struct Selected {
    /// The settings that belong to no plugin, unless one type of plugin was asked for.
    pub base: Option<Settings>,
    /// Each type that was asked for, with the settings of each of its plugins.
    pub plugins: BTreeMap<&'static str, BTreeMap<&'static str, Settings>>,
}

impl Selected {
    /// A setting that Ansible has removed is chosen only if the user has given it.
    pub fn by(selection: &Selection, config: &Config) -> Result<Self> {
        let is_wanted = |plugin_type: &str| ["all", plugin_type].contains(&selection.plugin_type.as_str());
        let mut base = Settings::new();
        let mut plugins: BTreeMap<_, BTreeMap<_, Settings>> =
            PLUGIN_TYPES.into_iter().filter(|name| is_wanted(name)).map(|name| (name, BTreeMap::new())).collect();
        for key in settings::keys().filter(|key| !settings::is_removed(*key) || !config.is_default(*key)) {
            let Some(option) = key.setting.plugin_option() else {
                if !key.setting.name.starts_with('_') {
                    base.insert(key.setting.name, key);
                }
                continue;
            };
            let is_named = selection.plugins.is_empty() || selection.plugins.iter().any(|name| name == option.plugin);
            if let Some(of_type) = plugins.get_mut(option.plugin_type).filter(|_| is_named) {
                of_type.entry(option.plugin).or_default().insert(option.name, key);
            }
        }
        let is_found = |name: &str| plugins.values().any(|of_type| of_type.contains_key(name));
        if let Some(name) = selection.plugins.iter().find(|name| !is_found(name)) {
            let message = format!("Churten's table has no settings of a plugin '{name}' of that type.");
            let help = "For a plugin in Python, use ansible-core's own ansible-config.";
            return Err(Error::new(ErrorKind::Options, message).with_help(help));
        }
        Ok(Self { base: is_wanted("base").then_some(base), plugins })
    }

    pub fn keys(&self) -> impl Iterator<Item = AnyKey> {
        let of_plugins = self.plugins.values().flat_map(BTreeMap::values);
        self.base.iter().chain(of_plugins).flat_map(|settings| settings.values().copied())
    }

    pub fn is_everything(&self) -> bool {
        self.base.is_some() && !self.plugins.is_empty()
    }
}
