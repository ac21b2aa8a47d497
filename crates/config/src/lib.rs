//! Settings, from the environment, `ansible.cfg` and their defaults, in that order.
//! It does not know who reads them; a variable that overrides a setting is the engine's to apply.

mod config;
mod convert;
mod definition;
mod ini;
mod plugin_name;
mod plugin_option;
mod search;
pub mod settings;
#[cfg(test)]
mod tests;

pub use config::{Config, Source};
pub use definition::{AnyKey, Key, Kind, Setting, Support, types};
pub use plugin_name::PluginName;
pub use plugin_option::{PLUGIN_TYPES, PluginOption};
