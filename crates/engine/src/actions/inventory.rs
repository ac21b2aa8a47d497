//! `add_host` and `group_by`, which change the inventory at once.

use churten_playbook::as_items;
use churten_value::{Map, Result, Str, Value, map};

use super::context::ActionContext;
use crate::result::ActionResult;

pub(super) fn add_host(context: &ActionContext<'_>) -> Result<ActionResult> {
    let first = |names: [&str; 3]| names.into_iter().find_map(|name| context.argument(name));
    let Some(address) = first(["name", "hostname", "host"]) else {
        return Ok(ActionResult::refusal("name, host or hostname needs to be provided"));
    };
    let groups: Vec<Str> = match first(["groupname", "groups", "group"]).filter(|groups| groups.is_truthy()) {
        None => Vec::new(),
        Some(Value::Str(groups)) => groups.split(',').map(|group| group.trim().into()).collect(),
        Some(Value::List(groups)) => groups.iter().map(|group| group.to_string().trim().into()).collect(),
        Some(_) => return Ok(ActionResult::refusal("Groups must be specified as a list.")),
    };
    let (name, port) = churten_inventory::parse_address(&address.to_text());
    let is_variable = |name: &Value| !matches!(name.as_str(), Some("name" | "hostname" | "groupname" | "groups"));
    let mut variables: Map = context.args().iter().filter(|(name, _)| is_variable(name)).collect();
    if let Some(port) = port {
        variables.insert("ansible_ssh_port", port);
    }
    let changed = put_host(context, &name, &groups, &variables)?;
    let added = map! { "host_name" => name, "groups" => groups, "host_vars" => variables };
    Ok(ActionResult::of(map! { "changed" => changed, "add_host" => added }))
}

pub(super) fn group_by(context: &ActionContext<'_>) -> Result<ActionResult> {
    context.check_argument_names(&["key", "parents"])?;
    let Some(key) = context.argument("key") else {
        return Ok(ActionResult::failure("the 'key' param is required when using group_by"));
    };
    let dashed = |name: &Value| Str::from(name.to_string().replace(' ', "-"));
    let parents: Vec<Str> = context
        .argument("parents")
        .map_or_else(|| vec!["all".into()], |parents| as_items(parents).iter().map(dashed).collect());
    // The result spells the group with dashes, but its name keeps the spaces.
    let changed = put_in_group(context, &key.to_text(), &parents)?;
    Ok(ActionResult::of(map! { "changed" => changed, "add_group" => dashed(key), "parent_groups" => parents }))
}

/// True if the inventory changed.
pub(super) fn put_host(context: &ActionContext<'_>, name: &str, groups: &[Str], variables: &Map) -> Result<bool> {
    let changed = context.run().inventory.write().add_host(name, groups, variables)?;
    let change = map! { "host" => name, "groups" => groups.to_vec(), "variables" => variables.clone() };
    context.vars.inventory_changes.lock().push(change);
    let host = context.host_task.play.hosts.named(name);
    host.variables.reread_inventory();
    context.host_task.play.play_hosts.lock().add(host);
    Ok(changed)
}

/// Adds the task's host to a group. True if the inventory changed.
pub(super) fn put_in_group(context: &ActionContext<'_>, group: &str, parents: &[Str]) -> Result<bool> {
    let changed = context.run().inventory.write().group_by(&context.host_task.host.name, group, parents)?;
    context.vars.inventory_changes.lock().push(map! { "group" => group, "groups" => parents.to_vec() });
    context.host_task.host.variables.reread_inventory();
    // A new parent reaches the hosts that were in the group already.
    if changed && parents.iter().any(|parent| *parent != "all") {
        context.host_task.play.hosts.all().iter().for_each(|host| host.variables.reread_inventory());
    }
    Ok(changed)
}

/// Makes a change again that one of the two functions above has noted.
pub(crate) fn repeat_inventory_change(context: &ActionContext<'_>, change: &Map) -> Result<()> {
    let groups: Vec<Str> = change.get("groups").into_iter().flat_map(as_items).map(|name| name.to_text()).collect();
    let variables = change.get("variables").and_then(Value::as_map).cloned().unwrap_or_default();
    match change.get_str("host") {
        Some(host) => put_host(context, host, &groups, &variables).map(drop),
        None => put_in_group(context, change.get_str("group").unwrap_or_default(), &groups).map(drop),
    }
}
