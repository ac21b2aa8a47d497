//! The table of settings: where each can be given, its type and default, and whether it has an effect here.
//! Each row gives a constant, such as `DEFAULT_FORKS` or `SSH_PORT`, by which code reads that setting.

mod base;
mod other_plugins;
mod own;
mod plugins;
mod removed;

pub use base::*;
pub use other_plugins::*;
pub use own::*;
pub use plugins::*;
pub use removed::*;

use crate::definition::{AnyKey, Setting};

/// Every setting: Ansible's, then its plugins', then ours, then those that Ansible has removed.
pub fn all() -> impl Iterator<Item = &'static Setting> {
    base::SETTINGS.iter().chain(&plugins::SETTINGS).chain(&own::SETTINGS).chain(&removed::SETTINGS)
}

/// The setting that a user has named, as `ansible-config list` does or as `PLUGIN.OPTION`.
pub fn named(name: &str) -> Option<AnyKey> {
    let (index, setting) = all().enumerate().find(|(_, setting)| setting.name == name)?;
    Some(AnyKey { index, setting })
}

pub fn keys() -> impl Iterator<Item = AnyKey> {
    all().enumerate().map(|(index, setting)| AnyKey { index, setting })
}

/// Whether the newest release of Ansible no longer lists the setting at all.
pub fn is_removed(key: AnyKey) -> bool {
    removed::SETTINGS.iter().any(|setting| setting.name == key.setting.name)
}
