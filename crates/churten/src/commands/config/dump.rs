//! `config dump`: each setting's value and its origin.

use churten_config::{Config, Source};
use churten_value::{Map, Result, Value, map};

use super::output;
use super::selection::{Selected, Settings};
use crate::cli::{DataFormat, DumpFormat};

struct Row {
    name: &'static str,
    origin: String,
    value: Value,
}

/// Each plugin that has any rows, with them.
type Plugins = Vec<(&'static str, Vec<Row>)>;

pub(super) fn values(config: &Config, selected: &Selected, only_changed: bool, format: DumpFormat) -> Result<String> {
    let base = selected.base.as_ref().map(|settings| {
        let mut rows = rows(config, settings, only_changed);
        rows.push(Row { name: "CONFIG_FILE", origin: String::new(), value: config.file().into() });
        rows.sort_by_key(|row| row.name);
        rows
    });
    let mut types: Vec<(&str, Plugins)> = Vec::new();
    for (plugin_type, plugins) in &selected.plugins {
        let plugins = plugins.iter().map(|(name, options)| (*name, rows(config, options, only_changed)));
        types.push((plugin_type, plugins.filter(|(_, rows)| !rows.is_empty()).collect()));
    }
    match format {
        DumpFormat::Display => Ok(as_text(base, types, only_changed)),
        DumpFormat::Json => output::data(&as_data(base, types), DataFormat::Json),
        DumpFormat::Yaml => output::data(&as_data(base, types), DataFormat::Yaml),
    }
}

fn rows(config: &Config, settings: &Settings, only_changed: bool) -> Vec<Row> {
    let mut rows = Vec::new();
    for (name, key) in settings.iter().filter(|(_, key)| !(only_changed && config.is_default(**key))) {
        let origin = match config.source(*key) {
            Source::Default => "default".into(),
            Source::Environment(variable) => format!("env: {variable}"),
            Source::File(origin) => origin.file.display().to_string(),
            Source::CommandLine => "cli".into(),
        };
        let value = config.get(*key);
        let is_hidden = key.setting.is_secret && !value.is_none();
        rows.push(Row { name, origin, value: if is_hidden { "********".into() } else { value } });
    }
    rows
}

fn as_text(base: Option<Vec<Row>>, types: Vec<(&str, Plugins)>, only_changed: bool) -> String {
    let line = |row: &Row| format!("{}({}) = {}", row.name, row.origin, row.value);
    let heading = |name: &str, underline: &str| format!("\n{name}:\n{}", underline.repeat(name.len()));
    let mut lines: Vec<String> = base.iter().flatten().map(line).collect();
    for (plugin_type, plugins) in types {
        if base.is_some() && !(only_changed && plugins.is_empty()) {
            lines.push(heading(&plugin_type.to_uppercase(), "="));
        }
        for (name, rows) in plugins {
            lines.push(heading(name, "_"));
            lines.extend(rows.iter().map(line));
        }
    }
    lines.join("\n")
}

fn as_data(base: Option<Vec<Row>>, types: Vec<(&str, Plugins)>) -> Value {
    let entry = |row: &Row| map! { "name" => row.name, "origin" => row.origin.as_str(), "value" => &row.value };
    let mut entries: Vec<Map> = base.iter().flatten().map(entry).collect();
    for (plugin_type, plugins) in types {
        let plugins = plugins.iter().map(|(name, rows)| map! { *name => rows.iter().map(entry).collect::<Value>() });
        if base.is_some() {
            entries.push(map! { format!("{}_PLUGINS", plugin_type.to_uppercase()) => plugins.collect::<Value>() });
        } else {
            entries.extend(plugins);
        }
    }
    entries.into()
}
