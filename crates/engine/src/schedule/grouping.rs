//! The two ways to group the hosts of an include: Ansible's, by the item's value, and ours, by its place in the loop.

use std::collections::HashMap;
use std::sync::Arc;

use churten_value::{Map, Value};
use indexmap::IndexMap;

use super::frame::Member;
use crate::plan::{Inclusion, Target};
use crate::task::Included;

/// One host's wish to enter one file.
pub(super) struct Visit<'a> {
    pub member: &'a Member,
    pub wanted: &'a Included,
}

/// Visits, by their index, that go through a file together.
pub(super) type Group = Vec<usize>;

/// Hosts with equal items share a group, and the groups run in the order in which they first appear.
pub(super) fn by_value(visits: &[Visit<'_>]) -> Vec<Group> {
    let mut groups: IndexMap<(u64, &Target, Value, usize), Group> = IndexMap::new();
    let mut repeats: HashMap<(&str, &Target, Value), usize> = HashMap::new();
    for (index, Visit { member, wanted }) in visits.iter().enumerate() {
        let item = Value::from(wanted.item.as_ref().map(|(variables, _)| distinctive(variables)));
        let repeat = repeats
            .entry((&member.host.name, &wanted.target, item.clone()))
            .and_modify(|count| *count += 1)
            .or_default();
        groups.entry((member.items.lane(), &wanted.target, item, *repeat)).or_default().push(index);
    }
    groups.into_values().collect()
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
pub(super) fn by_position(visits: &[Visit<'_>], loaded: &[Option<Arc<Inclusion>>]) -> Vec<Group> {
    let mut groups: IndexMap<(usize, *const Inclusion), Group> = IndexMap::new();
    for (index, (visit, inclusion)) in visits.iter().zip(loaded).enumerate() {
        if let Some(inclusion) = inclusion {
            groups.entry((visit.wanted.position, Arc::as_ptr(inclusion))).or_default().push(index);
        }
    }
    groups.sort_by(|(a, _), _, (b, _), _| a.cmp(b));
    groups.into_values().collect()
}

/// Whether Ansible's groups are ours, in an order that keeps each host's own.
pub(super) fn agree(visits: &[Visit<'_>], ansible: &[Group], ours: &[Group]) -> bool {
    let mut reached: HashMap<&str, usize> = HashMap::new();
    let is_in_order = |index: &usize| {
        let Visit { member, wanted } = &visits[*index];
        reached.insert(&member.host.name, wanted.position).is_none_or(|last| last < wanted.position)
    };
    let ours: std::collections::HashSet<&Group> = ours.iter().collect();
    ansible.len() == ours.len()
        && ansible.iter().all(|group| ours.contains(group))
        && ansible.iter().flatten().all(is_in_order)
}

/// Whether several hosts each loop over their own name, which is one way to write a rolling restart.
pub(super) fn are_own_names(visits: &[Visit<'_>]) -> bool {
    let is_own = |Visit { member, wanted }: &&Visit<'_>| {
        let item = wanted.item.as_ref().and_then(|(variables, _)| variables.get(variables.get("ansible_loop_var")?));
        item.and_then(Value::as_str) == Some(&member.host.name)
    };
    visits.iter().filter(is_own).nth(1).is_some()
}
