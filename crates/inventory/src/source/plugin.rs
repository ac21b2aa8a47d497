//! Sources that an inventory plugin in Python reads. It is shown what earlier sources gave, and tells what it changed.

use std::path::Path;

use churten_value::{Error, Map, Result, Value, map};

use crate::context::PluginError;
use crate::graph::{Graph, GroupId};

/// Whether the plugin took the source.
pub(super) fn read(graph: &mut Graph, plugin: &str, source: &str) -> Result<bool> {
    let answer = match &graph.context.plugins {
        Some(plugins) => plugins.inventory(plugin, source, known(graph), &graph.context),
        None => Err(PluginError::python_is_not_in_use()),
    };
    match answer {
        Ok(Some(added)) => absorb(graph, &added).map(|()| true),
        Ok(None) => Ok(false),
        Err(PluginError::NoPython(error)) => without_python(graph, plugin, source, error),
        Err(PluginError::Failed(error)) => Err(error),
    }
}

/// Such plugins are set up by a YAML file that names them; any other source is none of theirs.
fn without_python(graph: &Graph, plugin: &str, source: &str, reason: Error) -> Result<bool> {
    let content = graph.context.loader.load(Path::new(source)).ok();
    let last_word = |name: &str| name.rsplit('.').next().map(str::to_owned);
    match content.as_ref().and_then(|content| content.as_map()?.get("plugin")) {
        Some(named) if last_word(&named.to_text()) == last_word(plugin) => {
            Err(Error::unsupported(format!("The inventory plugin '{plugin}' is not native. {reason}"))
                .at(named.origin()))
        }
        _ => {
            graph.context.warn(format!("Skipping the inventory plugin '{plugin}'. {reason}"), None);
            Ok(false)
        }
    }
}

fn known(graph: &Graph) -> Map {
    let group = |id: GroupId| {
        let group = graph.group(id);
        let hosts: Value = group.hosts.values().map(|host| graph.host_name(*host)).collect();
        let children: Value = graph.children_of(id).map(|child| &child.name).collect();
        (&group.name, map! { "hosts" => hosts, "children" => children, "vars" => group.vars.clone() })
    };
    let hosts = graph.listed.iter().map(|(name, id)| (name, graph.host(*id).vars.clone()));
    map! { "hosts" => hosts.collect::<Map>(), "groups" => graph.group_ids().map(group).collect::<Map>() }
}

fn entries(value: Option<&Value>) -> impl Iterator<Item = (&Value, &Value)> {
    value.and_then(Value::as_map).into_iter().flatten()
}

fn remove(graph: &mut Graph, kind: &str, owner: &str, name: &Value) {
    let host = graph.listed.get(owner).copied();
    let group = graph.find_group(owner);
    match (kind, host, group) {
        ("hosts", Some(host), _) => graph.remove_host(host),
        ("host_vars", Some(host), _) => graph.remove_host_variable(host, name),
        ("groups", _, Some(group)) => graph.remove_group(group),
        ("group_vars", _, Some(group)) => graph.remove_group_variable(group, name),
        ("group_hosts", _, Some(group)) => {
            if let Some(member) = graph.listed.get(&name.to_text()) {
                graph.remove_from_group(group, *member);
            }
        }
        ("group_children", _, Some(group)) => {
            if let Some(child) = graph.find_group(&name.to_text()) {
                graph.unnest(group, child);
            }
        }
        _ => {}
    }
}

fn absorb(graph: &mut Graph, added: &Map) -> Result<()> {
    for removal in added.get("removed").and_then(Value::as_list).into_iter().flatten() {
        if let Some([kind, owner, name]) = removal.as_list().map(|parts| &parts[..]) {
            remove(graph, &kind.to_text(), &owner.to_text(), name);
        }
    }
    for (name, variables) in entries(added.get("hosts")) {
        let host = graph.add_host(&name.to_text(), None)?;
        for (name, value) in entries(Some(variables)) {
            graph.set_host_variable(host, name, value);
        }
    }
    let groups = entries(added.get("groups")).map(|(name, body)| Ok((graph.add_group(&name.to_text())?, body)));
    for (group, body) in groups.collect::<Result<Vec<_>>>()? {
        let part = |key: &str| body.as_map().and_then(|body| body.get(key));
        let names = |key| part(key).and_then(Value::as_list).into_iter().flatten().map(Value::to_text);
        for name in names("hosts") {
            let host = graph.add_host(&name, None)?;
            graph.join(group, host);
        }
        for name in names("children") {
            let child = graph.add_group(&name)?;
            graph.nest(group, child)?;
        }
        entries(part("vars")).for_each(|(name, value)| graph.set_group_variable(group, name, value));
    }
    Ok(())
}
