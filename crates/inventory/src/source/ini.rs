//! The INI format: `[group]`, `[group:vars]` and `[group:children]`, with values read as Python literals.

use std::path::Path;
use std::sync::Arc;

use churten_value::{Error, Map, Origin, Result, Str, Value, literal, shell};
use indexmap::IndexMap;

use super::hosts::add_hosts;
use crate::graph::{Graph, GroupId, UNGROUPED};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Section {
    Hosts,
    Vars,
    Children,
}

/// A group that was mentioned before any section declared it.
struct UndeclaredGroup {
    origin: Origin,
    /// Empty if it only has a `:vars` section so far.
    parents: Vec<GroupId>,
}

struct Parser<'a> {
    graph: &'a mut Graph,
    group: GroupId,
    section: Section,
    undeclared: IndexMap<String, UndeclaredGroup>,
}

pub(super) fn read(graph: &mut Graph, file: &Path) -> Result<()> {
    let data = graph.context.loader.read(file)?;
    // Comments need not be UTF-8.
    let text = String::from_utf8_lossy(&data);
    let file: Arc<Path> = file.into();
    let mut parser = Parser { graph, group: UNGROUPED, section: Section::Hosts, undeclared: IndexMap::new() };
    let lines = text.trim_start_matches('\u{feff}').lines().flat_map(|line| line.split('\r'));
    for (number, line) in (1..).zip(lines.map(str::trim)) {
        if !line.is_empty() && !line.starts_with(['#', ';']) {
            let origin = Origin::new(file.clone(), number, 0);
            parser.line(line, &origin).map_err(|error| error.at(&origin))?;
        }
    }
    let Some((name, UndeclaredGroup { origin, parents })) = parser.undeclared.first() else { return Ok(()) };
    let message = match parents.last().map(|parent| &parser.graph.group(*parent).name) {
        Some(parent) => format!("Section [{parent}:children] includes undefined group '{name}'."),
        None => format!("Section [{name}:vars] not valid for undefined group '{name}'."),
    };
    Err(Error::parse(message).at(origin))
}

impl Parser<'_> {
    fn line(&mut self, line: &str, origin: &Origin) -> Result<()> {
        if line.split('#').next().is_some_and(|content| content.contains(['\u{fffd}', '\0'])) {
            return Err(Error::parse("The file is not UTF-8 text.").with_help("Save it as UTF-8."));
        }
        if let Some((name, kind)) = heading(line) {
            return self.open(name, kind, origin);
        }
        if line.starts_with('[') && line.ends_with(']') {
            return Err(Error::parse(format!("Invalid section entry: '{line}'. A group's name has no spaces.")));
        }
        match self.section {
            Section::Hosts => self.host(line, origin),
            Section::Vars => {
                let (name, value) = line.split_once('=').ok_or_else(|| Error::parse("Expected key=value."))?;
                if literal::parse(value.trim()).is_none()
                    && [" # ", "\t# "].iter().any(|mark| value.trim().contains(mark))
                {
                    let message = format!(
                        "The '#' and what follows it are part of the value of {}. Put a comment on its own line, or quote the value.",
                        name.trim()
                    );
                    self.graph.context.warn(message, Some(origin));
                }
                let (name, value) = self.variable(name.trim(), value.trim(), origin);
                self.graph.set_group_variable(self.group, &name, &value);
                Ok(())
            }
            Section::Children => self.child(line, origin),
        }
    }

    fn open(&mut self, name: &str, kind: &str, origin: &Origin) -> Result<()> {
        self.section = match kind {
            "hosts" => Section::Hosts,
            "vars" => Section::Vars,
            "children" => Section::Children,
            _ => return Err(Error::parse(format!("Section [{name}:{kind}] has unknown type: {kind}"))),
        };
        let name = self.graph.group_name(name);
        let new = self.graph.find_group(&name).is_none();
        self.group = self.graph.add_group(&name)?;
        if self.section != Section::Vars {
            for parent in self.undeclared.swap_remove(&name).into_iter().flat_map(|group| group.parents) {
                self.graph.nest(parent, self.group)?;
            }
        } else if new {
            self.undeclared
                .entry(name)
                .or_insert_with(|| UndeclaredGroup { origin: origin.clone(), parents: Vec::new() });
        }
        Ok(())
    }

    fn host(&mut self, line: &str, origin: &Origin) -> Result<()> {
        let words = shell::split_with_comments(line).map_err(|error| error.context("Error parsing host definition"))?;
        let Some((name, assignments)) = words.split_first() else { return Ok(()) };
        if name == "---" || name.ends_with(':') {
            return Err(Error::parse(format!("Invalid host pattern '{name}', which looks like YAML.")));
        }
        let mut variables = Map::new();
        for word in assignments {
            let unpaired = || Error::parse(format!("Expected key=value host variable assignment, got: {word}"));
            let (name, value) = word.split_once('=').ok_or_else(unpaired)?;
            let (name, value) = self.variable(name, value, origin);
            variables.insert(name, value);
        }
        add_hosts(self.graph, self.group, name, &variables)
    }

    fn child(&mut self, line: &str, origin: &Origin) -> Result<()> {
        let (name, rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        if name.contains([':', ']']) || !is_blank(rest) {
            return Err(Error::parse(format!("Expected group name, got: {line}")));
        }
        let name = self.graph.group_name(name);
        if let Some(child) = self.graph.find_group(&name) {
            return self.graph.nest(self.group, child).map(drop);
        }
        let undeclared = || UndeclaredGroup { origin: origin.clone(), parents: Vec::new() };
        self.undeclared.entry(name).or_insert_with(undeclared).parents.push(self.group);
        Ok(())
    }

    fn variable(&self, name: &str, text: &str, origin: &Origin) -> (Value, Value) {
        let value = match literal::parse(text) {
            Some(Value::Bytes(bytes)) => String::from_utf8_lossy(&bytes).into(),
            other => other.unwrap_or_else(|| text.into()),
        };
        (Str::from(name).with_origin(origin.clone()).into(), self.graph.context.loader.adopt(&value, true, origin))
    }
}

/// The group and the kind of section, if the line is a heading and not a host such as `[::1]:22`.
fn heading(line: &str) -> Option<(&str, &str)> {
    let (inside, rest) = line.strip_prefix('[')?.split_once(']')?;
    let (name, kind) = inside.split_once(':').unwrap_or((inside, "hosts"));
    let is_word = !kind.is_empty() && kind.chars().all(|c| c.is_alphanumeric() || c == '_');
    (is_word && is_blank(rest) && !name.is_empty() && !name.contains(char::is_whitespace)).then_some((name, kind))
}

fn is_blank(rest: &str) -> bool {
    rest.trim_start().chars().next().is_none_or(|c| c == '#')
}
