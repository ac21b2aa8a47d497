//! Which hosts and groups there are, what belongs to what, and the variables that sources gave them.

mod removal;

use std::collections::{BTreeMap, HashSet};
use std::sync::OnceLock;

use churten_config::settings;
use churten_value::{Error, Level, List, Map, Notice, Result, Str, Value, literal, map};
use indexmap::map::MutableKeys;
use indexmap::{IndexMap, IndexSet};

use crate::{Context, overlay};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct HostId(usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct GroupId(usize);

pub(crate) const ALL: GroupId = GroupId(0);

pub(crate) const UNGROUPED: GroupId = GroupId(1);

/// The controller, when no source lists it. It is in no group, not even `all`.
pub(crate) const IMPLICIT: HostId = HostId(0);

pub(crate) fn is_localhost(name: &str) -> bool {
    matches!(name, "localhost" | "127.0.0.1" | "::1")
}

fn is_unusual(name: &str) -> bool {
    !name.chars().all(|character| character.is_alphanumeric() || "_-.:@/".contains(character))
}

#[derive(Default)]
pub(crate) struct Host {
    /// The implicit host takes the name by which it is first asked for.
    name: OnceLock<Str>,
    pub vars: Map,
    /// The definitions that a later line or source replaced.
    pub replaced: Vec<Map>,
    /// The groups that list it, each with its key in that group's `hosts`.
    memberships: Vec<(GroupId, usize)>,
}

#[derive(Default)]
pub(crate) struct Group {
    pub name: Str,
    pub vars: Map,
    /// The definitions that a later line or source replaced.
    pub replaced: Vec<Map>,
    pub priority: i128,
    /// In the order of joining.
    pub hosts: BTreeMap<usize, HostId>,
    pub children: IndexSet<GroupId>,
    parents: Vec<GroupId>,
    /// The longest way down from `all`.
    depth: usize,
    /// No name finds it any more. As in Ansible, its hosts stay in its parents.
    is_removed: bool,
}

pub(crate) struct Graph {
    pub context: Context,
    /// `inventory_file` and `inventory_dir` for the hosts that are added now.
    pub provenance: Map,
    pub listed: IndexMap<Str, HostId>,
    hosts: Vec<Host>,
    groups: IndexMap<Str, Group>,
    /// Whether some host or group has more in its name than letters, digits and the marks of an address.
    pub has_unusual_names: bool,
    localhost: Option<HostId>,
    joins: usize,
}

impl Graph {
    pub fn new(context: Context) -> Self {
        let interpreter = Str::from("{{ ansible_playbook_python }}").with_trust(true);
        let vars = map! { "ansible_python_interpreter" => interpreter, "ansible_connection" => "local" };
        let group = |name: &str| Group { name: name.into(), priority: 1, ..Group::default() };
        let all = Group { children: [UNGROUPED].into(), ..group("all") };
        let ungrouped = Group { parents: vec![ALL], depth: 1, ..group("ungrouped") };
        Self {
            context,
            provenance: Map::new(),
            listed: IndexMap::new(),
            hosts: vec![Host { vars, ..Host::default() }],
            groups: [all, ungrouped].into_iter().map(|group| (group.name.clone(), group)).collect(),
            has_unusual_names: false,
            localhost: None,
            joins: 0,
        }
    }

    pub fn host(&self, id: HostId) -> &Host {
        &self.hosts[id.0]
    }

    pub fn host_name(&self, id: HostId) -> &Str {
        self.host(id).name.get_or_init(|| "localhost".into())
    }

    pub fn group(&self, id: GroupId) -> &Group {
        &self.groups[id.0]
    }

    pub fn group_ids(&self) -> impl Iterator<Item = GroupId> + use<> {
        let ids = (0..self.groups.len()).map(GroupId);
        ids.filter(|id| !self.group(*id).is_removed).collect::<Vec<_>>().into_iter()
    }

    pub fn children_of(&self, id: GroupId) -> impl Iterator<Item = &Group> {
        self.group(id).children.iter().map(|child| self.group(*child)).filter(|child| !child.is_removed)
    }

    pub fn find_group(&self, name: &str) -> Option<GroupId> {
        self.groups.get_index_of(name).map(GroupId)
    }

    /// A listed host, or the controller under any of its names.
    pub fn find_host(&self, name: &str) -> Option<HostId> {
        self.listed.get(name).copied().or_else(|| {
            let id = is_localhost(name).then(|| self.localhost.unwrap_or(IMPLICIT))?;
            self.host(id).name.get_or_init(|| name.into());
            Some(id)
        })
    }

    /// The name that a group gets under `force_valid_group_names`.
    pub fn group_name(&self, name: &str) -> String {
        let valid = valid_group_name(name);
        if valid == name {
            return valid;
        }
        let (outcome, name) = match self.context.config.text(settings::TRANSFORM_INVALID_GROUP_CHARS) {
            Some("ignore") => return name.to_owned(),
            Some("silently") => return valid,
            Some("always") => ("and automatically replaced", valid),
            _ => ("but not replaced", name.to_owned()),
        };
        self.context.warn(format!("Invalid characters were found in group names {outcome}."), None);
        name
    }

    pub fn add_group(&mut self, name: &str) -> Result<GroupId> {
        if name.is_empty() {
            return Err(Error::parse("A group's name is empty."));
        }
        let name = Str::from(self.group_name(name));
        self.has_unusual_names |= is_unusual(&name);
        let entry = self.groups.entry(name.clone());
        let id = GroupId(entry.index());
        entry.or_insert_with(|| Group { name, priority: 1, ..Group::default() });
        Ok(id)
    }

    /// The port counts only when the host is new.
    pub fn add_host(&mut self, name: &str, port: Option<u16>) -> Result<HostId> {
        if let Some(id) = self.listed.get(name) {
            return Ok(*id);
        }
        if name.is_empty() {
            return Err(Error::parse("A host's name is empty."));
        }
        self.has_unusual_names |= is_unusual(name);
        let id = HostId(self.hosts.len());
        let name = Str::from(name);
        let mut vars = self.provenance.clone();
        if let Some(port) = port.filter(|port| *port != 0) {
            vars.insert("ansible_port", port);
        }
        if is_localhost(&name) && *self.localhost.get_or_insert(id) != id {
            self.context.warn(format!("A duplicate localhost-like entry was found ({name})."), None);
        }
        self.hosts.push(Host { name: name.clone().into(), vars, ..Host::default() });
        self.listed.insert(name, id);
        Ok(id)
    }

    /// Whether the host is new to the group.
    pub fn join(&mut self, group: GroupId, host: HostId) -> bool {
        let memberships = &mut self.hosts[host.0].memberships;
        let new = memberships.iter().all(|(id, _)| *id != group);
        if new {
            self.joins += 1;
            memberships.push((group, self.joins));
            self.groups[group.0].hosts.insert(self.joins, host);
        }
        new
    }

    /// Whether the child is new to the parent.
    pub fn nest(&mut self, parent: GroupId, child: GroupId) -> Result<bool> {
        if self.with_ancestors([parent]).contains(&child) || child == ALL {
            let child = &self.group(child).name;
            let parent = &self.group(parent).name;
            let message = format!("Adding group '{child}' as child to '{parent}' creates a recursive dependency loop.");
            return Err(Error::parse(message));
        }
        Ok(self.link(parent, child))
    }

    fn link(&mut self, parent: GroupId, child: GroupId) -> bool {
        if !self.groups[parent.0].children.insert(child) {
            return false;
        }
        self.groups[child.0].parents.push(parent);
        let mut pending = vec![(child, self.group(parent).depth + 1)];
        while let Some((id, depth)) = pending.pop() {
            let group = &mut self.groups[id.0];
            if group.depth < depth {
                group.depth = depth;
                pending.extend(group.children.iter().map(|child| (*child, depth + 1)));
            }
        }
        true
    }

    /// Whether that changed the host's variables.
    pub fn set_host_variable(&mut self, host: HostId, name: &Value, value: &Value) -> bool {
        let host = &mut self.hosts[host.0];
        assign(&self.context, &mut host.vars, &mut host.replaced, name, value)
    }

    pub fn set_group_variable(&mut self, id: GroupId, name: &Value, value: &Value) {
        let group = &mut self.groups[id.0];
        if name.as_str() != Some("ansible_group_priority") {
            assign(&self.context, &mut group.vars, &mut group.replaced, name, value);
        } else if let Some(priority) =
            value.as_f64().map(|n| n as i128).or_else(|| literal::integer(value.as_str()?, 10))
        {
            group.priority = priority;
        } else {
            self.context.warn(format!("Invalid priority value '{value}' for group '{}'.", group.name), name.origin());
        }
    }

    /// Puts a group that has no parent under `all`.
    pub fn settle_group(&mut self, id: GroupId) {
        if id != ALL && self.group(id).parents.is_empty() {
            self.link(ALL, id);
        }
    }

    /// Keeps a host in `ungrouped` just as long as it has no other group.
    pub fn settle_host(&mut self, id: HostId) {
        let memberships = &mut self.hosts[id.0].memberships;
        if memberships.iter().any(|(group, _)| ![ALL, UNGROUPED].contains(group)) {
            for (_, key) in memberships.extract_if(.., |(group, _)| *group == UNGROUPED) {
                self.groups[UNGROUPED.0].hosts.remove(&key);
            }
        } else if id != IMPLICIT {
            self.join(UNGROUPED, id);
        }
    }

    pub fn settle(&mut self) {
        self.group_ids().for_each(|id| self.settle_group(id));
        for id in self.listed.values().copied().collect::<Vec<_>>() {
            self.settle_host(id);
        }
        for name in self.groups.keys().filter(|name| self.listed.contains_key(*name)) {
            self.context.warn(format!("Found both group and host with same name: {name}"), None);
        }
    }

    /// The group's own hosts, then its children's, level by level.
    pub fn hosts_in(&self, group: GroupId) -> Vec<HostId> {
        let mut seen = HashSet::new();
        if group == ALL {
            seen.insert(IMPLICIT);
        }
        let family = walk([group], |id| &self.group(id).children);
        family.iter().flat_map(|id| self.group(*id).hosts.values().copied()).filter(|host| seen.insert(*host)).collect()
    }

    /// The host's groups and their ancestors but `all`, from the weakest variables to the strongest.
    pub fn groups_of(&self, host: HostId) -> Vec<&Group> {
        let ids = self.with_ancestors(self.host(host).memberships.iter().map(|(group, _)| *group));
        let mut groups: Vec<_> = ids.into_iter().filter(|id| *id != ALL).map(|id| self.group(id)).collect();
        groups.sort_by_key(|group| (group.depth, group.priority, &group.name));
        groups
    }

    fn with_ancestors(&self, groups: impl IntoIterator<Item = GroupId>) -> IndexSet<GroupId> {
        walk(groups, |id| &self.group(id).parents)
    }
}

/// Breadth first, the starting groups included.
fn walk<'a, Next: IntoIterator<Item = &'a GroupId>>(
    start: impl IntoIterator<Item = GroupId>,
    next: impl Fn(GroupId) -> Next,
) -> IndexSet<GroupId> {
    let mut found: IndexSet<GroupId> = start.into_iter().collect();
    let mut done = 0;
    while let Some(id) = found.get_index(done).copied() {
        found.extend(next(id));
        done += 1;
    }
    found
}

/// The name with `_` for each character that a variable's name could not have there.
pub(crate) fn valid_group_name(name: &str) -> String {
    let valid = |at: usize, c: char| c.is_alphanumeric() && (at > 0 || !c.is_numeric());
    name.char_indices().map(|(at, c)| if valid(at, c) { c } else { '_' }).collect()
}

fn assign(context: &Context, vars: &mut Map, replaced: &mut Vec<Map>, name: &Value, value: &Value) -> bool {
    let text = name.as_str().unwrap_or_default();
    if text.is_empty() || !text.is_ascii() || valid_group_name(text) != text {
        let message = format!("Accepting inventory variable with invalid name {}.", name.repr());
        context.notices.notice(Notice::new(Level::Deprecation, message).at(name.origin()));
    }
    let value = match (vars.get(name), value) {
        (Some(Value::Map(old)), Value::Map(new))
            if context.config.text(settings::DEFAULT_HASH_BEHAVIOUR) == Some("merge") =>
        {
            overlay(&context.config, old, new).into()
        }
        _ => value.clone(),
    };
    let name = name.as_text().map_or_else(|| name.clone(), |text| text.clone().with_trust(false).into());
    // The key holds the definition's position, so it is replaced too.
    if let Some((_, key, old)) = vars.to_mut().get_full_mut2(&name).filter(|(_, key, _)| key.origin() != name.origin())
    {
        replaced.push(map! { std::mem::replace(key, name.clone()) => old.clone() });
    }
    vars.insert(name, value.clone()) != Some(value)
}

pub(crate) fn group_names(graph: &Graph, host: HostId) -> List {
    let mut names: Vec<&Str> = graph.groups_of(host).into_iter().map(|group| &group.name).collect();
    names.sort();
    names.into_iter().collect()
}
