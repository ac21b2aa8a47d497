//! `add_host` and `group_by`, which change the inventory at once.

use churten_playbook::as_items;
use churten_value::{Map, Result, Str, Value, map};

use super::{check_names, given};
use crate::task::{Call, Verdict};

pub(super) fn add_host(call: &Call<'_>) -> Result<Verdict> {
    let first = |names: [&str; 3]| names.into_iter().find_map(|name| given(call, name));
    let Some(address) = first(["name", "hostname", "host"]) else {
        return Ok(Verdict::refusal("name, host or hostname needs to be provided"));
    };
    let groups: Vec<Str> = match first(["groupname", "groups", "group"]).filter(|groups| groups.is_truthy()) {
        None => Vec::new(),
        Some(Value::Str(groups)) => groups.split(',').map(|group| group.trim().into()).collect(),
        Some(Value::List(groups)) => groups.iter().map(|group| group.to_string().trim().into()).collect(),
        Some(_) => return Ok(Verdict::refusal("Groups must be specified as a list.")),
    };
    let (name, port) = churten_inventory::parse_address(&address.to_text());
    let is_variable = |name: &Value| !matches!(name.as_str(), Some("name" | "hostname" | "groupname" | "groups"));
    let mut variables: Map = call.args.iter().filter(|(name, _)| is_variable(name)).collect();
    if let Some(port) = port {
        variables.insert("ansible_ssh_port", port);
    }
    let changed = put_host(call, &name, &groups, &variables)?;
    let added = map! { "host_name" => name, "groups" => groups, "host_vars" => variables };
    Ok(Verdict::of(map! { "changed" => changed, "add_host" => added }))
}

pub(super) fn group_by(call: &Call<'_>) -> Result<Verdict> {
    check_names(call, &["key", "parents"])?;
    let Some(key) = given(call, "key") else {
        return Ok(Verdict::failure("the 'key' param is required when using group_by"));
    };
    let dashed = |name: &Value| Str::from(name.to_string().replace(' ', "-"));
    let parents: Vec<Str> = given(call, "parents")
        .map_or_else(|| vec!["all".into()], |parents| as_items(parents).iter().map(dashed).collect());
    // The result spells the group with dashes, but its name keeps the spaces.
    let changed = put_in_group(call, &key.to_text(), &parents)?;
    Ok(Verdict::of(map! { "changed" => changed, "add_group" => dashed(key), "parent_groups" => parents }))
}

/// True if the inventory changed.
pub(super) fn put_host(call: &Call<'_>, name: &str, groups: &[Str], variables: &Map) -> Result<bool> {
    let changed = call.run().inventory.write().add_host(name, groups, variables)?;
    let host = call.run().host(name);
    host.reread_inventory();
    call.job.stage.roster.lock().join(host);
    Ok(changed)
}

/// Adds the task's host to a group. True if the inventory changed.
pub(super) fn put_in_group(call: &Call<'_>, group: &str, parents: &[Str]) -> Result<bool> {
    let changed = call.run().inventory.write().group_by(&call.job.host.name, group, parents)?;
    call.job.host.reread_inventory();
    // A new parent reaches the hosts that were in the group already.
    if changed && parents.iter().any(|parent| *parent != "all") {
        call.run().known_hosts().iter().for_each(|host| host.reread_inventory());
    }
    Ok(changed)
}
