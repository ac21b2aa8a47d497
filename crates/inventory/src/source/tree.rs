//! The YAML and TOML formats: groups with `hosts`, `vars` and `children`.

use std::path::Path;

use churten_value::date::{DateTime, TimeOfDay};
use churten_value::{Error, Map, Origin, Result, Value, map};

use super::hosts::{add_hosts, name_of};
use crate::graph::{Graph, GroupId};

pub(super) fn read_yaml(graph: &mut Graph, file: &Path) -> Result<()> {
    let content = graph.context.loader.load(file)?;
    read(graph, &content, false).map_err(|error| error.at(&Origin::new(file, 0, 0)))
}

pub(super) fn read_toml(graph: &mut Graph, file: &Path) -> Result<()> {
    let (text, _) = graph.context.loader.read_text(file)?;
    let table: toml::Table = text.parse().map_err(|error: toml::de::Error| {
        let before = error.span().and_then(|span| text.get(..span.start));
        let line = before.map_or(0, |before| before.matches('\n').count() + 1);
        Error::parse(format!("Invalid TOML: {}", error.message())).at(&Origin::new(file, line as u32, 0))
    })?;
    let origin = Origin::new(file, 0, 0);
    let content = graph.context.loader.adopt(&from_toml(toml::Value::Table(table)), true, &origin);
    read(graph, &content, true).map_err(|error| error.at(&origin))
}

fn from_toml(value: toml::Value) -> Value {
    match value {
        toml::Value::String(text) => text.into(),
        toml::Value::Integer(number) => number.into(),
        toml::Value::Float(number) => number.into(),
        toml::Value::Boolean(flag) => flag.into(),
        toml::Value::Datetime(time) => {
            let text = time.to_string();
            let timestamp = if time.date.is_some() { text.clone() } else { format!("2000-01-01T{text}") };
            let Ok(moment) = churten_value::yaml::load(&timestamp, &Default::default()) else { return text.into() };
            match (time.date, moment.downcast::<DateTime>()) {
                (Some(_), _) => moment,
                (None, Some(moment)) => Value::object(TimeOfDay::of(moment)),
                (None, None) => text.into(),
            }
        }
        toml::Value::Array(items) => items.into_iter().map(from_toml).collect(),
        toml::Value::Table(table) => {
            table.into_iter().map(|(key, value)| (key, from_toml(value))).collect::<Map>().into()
        }
    }
}

/// TOML lists a group's children by name, where YAML nests them.
fn read(graph: &mut Graph, content: &Value, listed_children: bool) -> Result<()> {
    match content {
        empty if !empty.is_truthy() => Err(Error::parse("The file is empty.")),
        Value::Map(groups) if groups.is_set("plugin") => {
            Err(Error::parse("The file sets up a plugin, and lists no hosts."))
        }
        Value::Map(groups) => {
            groups.iter().try_for_each(|(name, body)| group(graph, name, body, listed_children).map(drop))
        }
        other => Err(Error::parse(format!("An inventory is a mapping of groups, not a {}.", other.type_name()))),
    }
}

fn group(graph: &mut Graph, name: &Value, body: &Value, listed_children: bool) -> Result<Option<GroupId>> {
    if !matches!(body, Value::Map(_) | Value::None) {
        graph.context.warn(format!("Skipping '{name}' as this is not a valid group definition"), name.origin());
        return Ok(graph.find_group(&name.to_text()));
    }
    let id = graph.add_group(name_of("Group name", name)?).map_err(|error| error.at(name.origin()))?;
    let mut sections = Vec::new();
    for (key, section) in body.as_map().into_iter().flatten() {
        let entries = match (key.as_str(), section) {
            (_, Value::None) => continue,
            (Some("hosts" | "vars" | "children"), Value::Map(entries)) => entries.clone(),
            (Some("hosts" | "vars" | "children"), Value::Str(only)) => map! { only => Value::None },
            (Some("children"), Value::List(names)) if listed_children => {
                names.iter().map(|name| (name, Value::None)).collect()
            }
            (Some("hosts" | "vars" | "children"), other) => {
                let found = other.type_name();
                let message =
                    format!("Invalid \"{key}\" entry for \"{name}\" group, requires a dictionary, found a {found}.");
                return Err(Error::parse(message).at(key.origin()));
            }
            _ => {
                let valid = "only \"vars\", \"children\" and \"hosts\" are valid";
                graph.context.warn(format!("Skipping unexpected key ({key}) in group ({name}), {valid}"), key.origin());
                continue;
            }
        };
        sections.push((key, entries));
    }
    for (section, entries) in &sections {
        for (key, value) in entries {
            let added = match section.as_str() {
                Some("hosts") => host(graph, id, key, value),
                Some("children") => match group(graph, key, value, listed_children)? {
                    Some(child) => graph.nest(id, child).map(drop),
                    None => Err(Error::parse(format!("{key} is not a known host nor group"))),
                },
                _ => {
                    graph.set_group_variable(id, key, value);
                    Ok(())
                }
            };
            added.map_err(|error| error.at(key.origin()).at(section.origin()))?;
        }
    }
    Ok(Some(id))
}

fn host(graph: &mut Graph, group: GroupId, name: &Value, variables: &Value) -> Result<()> {
    let name = name_of("Host pattern", name)?;
    match variables {
        Value::Map(variables) => add_hosts(graph, group, name, variables),
        empty if !empty.is_truthy() => add_hosts(graph, group, name, &Map::new()),
        other => Err(Error::parse(format!("The variables of {name} must be a mapping, not a {}.", other.type_name()))),
    }
}
