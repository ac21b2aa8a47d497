//! Which plugin, of which type, a setting belongs to.

use crate::definition::Setting;

/// The types of plugin that can have settings.
pub const PLUGIN_TYPES: [&str; 11] = [
    "become",
    "cache",
    "callback",
    "cliconf",
    "connection",
    "httpapi",
    "inventory",
    "lookup",
    "netconf",
    "shell",
    "vars",
];

pub struct PluginOption {
    pub plugin_type: &'static str,
    pub plugin: &'static str,
    pub name: &'static str,
}

impl Setting {
    pub fn plugin_option(&self) -> Option<PluginOption> {
        let (plugin, name) = self.name.split_once('.')?;
        let plugin_type = match plugin {
            "doas" | "su" | "sudo" => "become",
            "jsonfile" => "cache",
            "default" | "json" | "junit" | "profile_tasks" | "tree" => "callback",
            "constructed" | "script" | "yaml" => "inventory",
            "sh" => "shell",
            "host_group_vars" => "vars",
            _ => "connection",
        };
        Some(PluginOption { plugin_type, plugin, name })
    }
}
