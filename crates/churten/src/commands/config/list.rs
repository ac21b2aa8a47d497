//! `config list`: what the table says of each setting.

use churten_config::{AnyKey, Config};
use churten_value::{Map, Result, Value, map};

use super::output;
use super::selection::{Selected, Settings};
use crate::cli::DataFormat;

pub(super) fn describe(selected: &Selected, format: DataFormat) -> Result<String> {
    let defaults = Config::default();
    let describe_all = |settings: &Settings| -> Map {
        settings.iter().map(|(name, key)| (*name, definition(*key, &defaults))).collect()
    };
    let mut document = selected.base.as_ref().map(describe_all).unwrap_or_default();
    if !selected.plugins.is_empty() {
        let mut types = Map::new();
        for (plugin_type, plugins) in &selected.plugins {
            let name = if selected.is_everything() { plugin_type.to_uppercase() } else { (*plugin_type).into() };
            types.insert(name, plugins.iter().map(|(name, options)| (*name, describe_all(options))).collect::<Map>());
        }
        document.insert("PLUGINS", types);
    }
    output::data(&document.into(), format)
}

fn definition(key: AnyKey, defaults: &Config) -> Map {
    let setting = key.setting;
    let named = |names: &[&str]| -> Value { names.iter().map(|name| map! { "name" => *name }).collect() };
    let in_file = setting.ini.iter().filter_map(|name| name.rsplit_once('.'));
    let lists = [
        ("choices", setting.choices.iter().copied().collect()),
        ("env", named(setting.env)),
        ("ini", in_file.map(|(section, key)| map! { "section" => section, "key" => key }).collect()),
        ("vars", named(setting.vars)),
    ];
    let mut definition = map! {
        "default" => defaults.get(key),
        "description" => setting.support.sentence(),
        "type" => setting.kind.ansible_name(),
    };
    for (name, list) in lists.into_iter().filter(|(_, list)| list.is_truthy()) {
        definition.insert(name, list);
    }
    definition
}
