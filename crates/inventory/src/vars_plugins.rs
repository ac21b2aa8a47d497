//! Asks the vars plugins that are in Python, at either of Ansible's two stages.

use std::path::{Path, PathBuf};

use churten_value::{Map, Result, Value, map};

use crate::graph::Graph;
use crate::{Entity, Stage, overlay};

/// What a plugin can read of the host or the group.
fn describe(graph: &Graph, entity: Entity<'_>) -> Map {
    match entity {
        Entity::Host(name) => {
            let id = graph.find_host(name);
            let groups: Value = id.into_iter().flat_map(|id| graph.groups_of(id)).map(|group| &group.name).collect();
            map! { "host" => name, "vars" => id.map(|id| graph.host(id).vars.clone()).unwrap_or_default(), "groups" => groups }
        }
        Entity::Group(name) => {
            map! { "group" => name, "vars" => graph.find_group(name).map(|id| graph.group(id).vars.clone()).unwrap_or_default() }
        }
    }
}

/// The plugins' variables, with those from files where `host_group_vars` has its turn.
pub(crate) fn on_demand(graph: &Graph, folder: &Path, entity: Entity<'_>, from_files: Map) -> Result<Map> {
    let Some(plugins) = graph.context.vars_plugins() else { return Ok(from_files) };
    let layers = plugins.variables(folder, vec![describe(graph, entity)], Stage::Task)?.concat();
    let lowest = if layers.contains(&None) { Map::new() } else { from_files.clone() };
    Ok(layers
        .iter()
        .fold(lowest, |low, high| overlay(&graph.context.config, &low, high.as_ref().unwrap_or(&from_files))))
}

/// What plugins give once the sources are read counts as if the sources had set it.
pub(crate) fn at_start(graph: &mut Graph, folders: &[PathBuf]) -> Result<()> {
    let Some(plugins) = graph.context.vars_plugins().cloned() else { return Ok(()) };
    let groups: Vec<_> = graph.group_ids().collect();
    let hosts: Vec<_> = graph.listed.values().copied().collect();
    for folder in folders {
        let entities = groups.iter().map(|id| Entity::Group(&graph.group(*id).name));
        let entities = entities.chain(hosts.iter().map(|id| Entity::Host(graph.host_name(*id))));
        let mut answers = plugins
            .variables(folder, entities.map(|entity| describe(graph, entity)).collect(), Stage::Inventory)?
            .into_iter();
        let config = graph.context.config.clone();
        let mut next = |own: &Map| {
            answers.next().into_iter().flatten().flatten().fold(own.clone(), |low, high| overlay(&config, &low, &high))
        };
        for id in &groups {
            next(&graph.group(*id).vars).iter().for_each(|(name, value)| graph.set_group_variable(*id, name, value));
        }
        for id in &hosts {
            for (name, value) in &next(&graph.host(*id).vars) {
                graph.set_host_variable(*id, name, value);
            }
        }
    }
    Ok(())
}
