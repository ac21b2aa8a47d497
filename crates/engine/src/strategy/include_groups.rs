//! The two ways to group the hosts of an include: Ansible's, by the item's value, and ours, by its place in the loop.

use std::collections::HashMap;
use std::sync::Arc;

use churten_value::{Map, Value};
use indexmap::IndexMap;

use super::frame::Member;
use crate::plan::{IncludeTarget, IncludedTasks};
use crate::result::IncludeRequest;

/// One host's request to enter one file.
pub(super) struct IncludeEntry<'a> {
    pub member: &'a Member,
    pub request: &'a IncludeRequest,
}

/// Entries, by their index, that go through a file together.
pub(super) type Group = Vec<usize>;

/// Hosts with equal items share a group, and the groups run in the order in which they first appear.
pub(super) fn by_value(entries: &[IncludeEntry<'_>]) -> Vec<Group> {
    let mut groups: IndexMap<(u64, &IncludeTarget, Value, usize), Group> = IndexMap::new();
    let mut repeats: HashMap<(&str, &IncludeTarget, Value), usize> = HashMap::new();
    for (index, IncludeEntry { member, request }) in entries.iter().enumerate() {
        let item = Value::from(request.item.as_ref().map(|(variables, _)| distinctive(variables)));
        let repeat = repeats
            .entry((&member.host.name, &request.target, item.clone()))
            .and_modify(|count| *count += 1)
            .or_default();
        groups.entry((member.include_items.ansible_group(), &request.target, item, *repeat)).or_default().push(index);
    }
    groups.into_values().collect()
}

/// Ansible's groups can take a host through its items out of order, which no looped block has to imitate.
pub(super) fn by_value_in_order(entries: &[IncludeEntry<'_>]) -> Vec<Group> {
    let groups = by_value(entries);
    if keep_each_hosts_order(entries, &groups) {
        return groups;
    }
    let position = |index: &usize| entries[*index].request.position;
    let mut parted = Vec::new();
    for mut group in groups {
        group.sort_by_key(position);
        parted.extend(group.chunk_by(|a, b| position(a) == position(b)).map(<[usize]>::to_vec));
    }
    parted.sort_by_key(|group| group.first().map(position));
    parted
}

/// A loop's variables as a key, without `allitems`, which would cost the whole list for each item.
fn distinctive(variables: &Map) -> Value {
    let brief = |value: &Value| match value.as_map().filter(|place| place.contains_key("revindex0")) {
        Some(place) => place.iter().filter(|(name, _)| name.as_str() != Some("allitems")).collect::<Map>().into(),
        None => value.clone(),
    };
    variables.values().map(brief).collect()
}

/// Hosts share a group when they enter the same loaded file at the same place in their loops.
pub(super) fn by_position(entries: &[IncludeEntry<'_>], loaded: &[Option<Arc<IncludedTasks>>]) -> Vec<Group> {
    let mut groups: IndexMap<(usize, *const IncludedTasks), Group> = IndexMap::new();
    for (index, (entry, included)) in entries.iter().zip(loaded).enumerate() {
        if let Some(included) = included {
            groups.entry((entry.request.position, Arc::as_ptr(included))).or_default().push(index);
        }
    }
    groups.sort_by(|(a, _), _, (b, _), _| a.cmp(b));
    groups.into_values().collect()
}

/// Whether Ansible's groups are ours, in an order that keeps each host's own.
pub(super) fn agree(entries: &[IncludeEntry<'_>], ansible: &[Group], ours: &[Group]) -> bool {
    let ours: std::collections::HashSet<&Group> = ours.iter().collect();
    ansible.len() == ours.len()
        && ansible.iter().all(|group| ours.contains(group))
        && keep_each_hosts_order(entries, ansible)
}

fn keep_each_hosts_order(entries: &[IncludeEntry<'_>], groups: &[Group]) -> bool {
    let mut reached: HashMap<&str, usize> = HashMap::new();
    let is_in_order = |index: &usize| {
        let IncludeEntry { member, request } = &entries[*index];
        reached.insert(&member.host.name, request.position).is_none_or(|last| last < request.position)
    };
    groups.iter().flatten().all(is_in_order)
}

/// Whether several hosts each loop over their own name, which is one way to write a rolling restart.
pub(super) fn are_own_names(entries: &[IncludeEntry<'_>]) -> bool {
    let is_own = |IncludeEntry { member, request }: &&IncludeEntry<'_>| {
        let item = request.item.as_ref().and_then(|(variables, _)| variables.get(variables.get("ansible_loop_var")?));
        item.and_then(Value::as_str) == Some(&member.host.name)
    };
    entries.iter().filter(is_own).nth(1).is_some()
}
