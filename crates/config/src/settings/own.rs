//! Churten's own settings.

use crate::definition::{Support::*, define_settings};

define_settings! {
    first_index = super::base::SETTINGS.len() + super::plugins::SETTINGS.len();
    CHURTEN_ANSIBLE_VERSION(Text, Works).ini(&["churten.ansible_version"]).env(&["CHURTEN_ANSIBLE_VERSION"]);
    CHURTEN_LOOKAHEAD(Flag, Works).or("true").ini(&["churten.lookahead"]).env(&["CHURTEN_LOOKAHEAD"]);
    CHURTEN_LOOP_WINDOW(Integer, Works).or("256").ini(&["churten.loop_window"]).env(&["CHURTEN_LOOP_WINDOW"]).vars(&["churten_loop_window"]);
    CHURTEN_MERGE_INCLUDES(Text, Works).or("auto").ini(&["churten.merge_includes"]).env(&["CHURTEN_MERGE_INCLUDES"]).vars(&["churten_merge_includes"]);
    CHURTEN_NATIVE_MODULES(Flag, Works).or("true").ini(&["churten.native_modules"]).env(&["CHURTEN_NATIVE_MODULES"]);
    CHURTEN_PYTHON(Text, Works).ini(&["churten.python"]).env(&["CHURTEN_PYTHON"]);
    CHURTEN_PYTHON_MODULES(List, Works).or("").ini(&["churten.python_modules"]).env(&["CHURTEN_PYTHON_MODULES"]);
}
