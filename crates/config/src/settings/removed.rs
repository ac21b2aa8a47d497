//! The settings that only older releases have. Each is read only under the rule that names it.

use crate::definition::{Support::*, define_settings};

define_settings! {
    first_index = super::base::SETTINGS.len() + super::plugins::SETTINGS.len() + super::own::SETTINGS.len();
    CALLBACK_WHITELIST(List, Removed).or("").ini(&["defaults.callback_whitelist"]).env(&["ANSIBLE_CALLBACK_WHITELIST"]);
    COLLECTIONS_PATHS_PLURAL(SearchPath, Removed).or("").ini(&["defaults.collections_paths"]).env(&["ANSIBLE_COLLECTIONS_PATHS"]);
    DEFAULT_FACT_PATH(Text, Removed).ini(&["defaults.fact_path"]).env(&["ANSIBLE_FACT_PATH"]);
    DEFAULT_GATHER_SUBSET(List, Removed).ini(&["defaults.gather_subset"]).env(&["ANSIBLE_GATHER_SUBSET"]);
    DEFAULT_GATHER_TIMEOUT(Integer, Removed).ini(&["defaults.gather_timeout"]).env(&["ANSIBLE_GATHER_TIMEOUT"]);
}
