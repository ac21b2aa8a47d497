//! Loads what each host of an include has asked for, once for each of Ansible's groups.

use std::sync::Arc;

use churten_value::{Error, ErrorKind, Result};

use super::batch::Batch;
use super::frame::{Member, Members, PendingInclude};
use super::include_groups::{self, Group, IncludeEntry};
use crate::load::load_include;
use crate::plan::IncludedTasks;

/// The first three lists have one place for each entry.
pub(super) struct LoadedInclude<'a> {
    pub entries: Vec<IncludeEntry<'a>>,
    /// `None` for what could not be loaded.
    pub tasks: Vec<Option<Arc<IncludedTasks>>>,
    /// The host with its loop variables, as it will be inside.
    pub members_inside: Vec<Member>,
    /// In Ansible's order, without those that could not be loaded.
    pub ansible_groups: Vec<Group>,
    pub failures: Vec<(Group, Error)>,
}

impl<'a> LoadedInclude<'a> {
    /// A file that does not parse ends the run. Any other that cannot be loaded fails only its hosts.
    pub fn load(batch: &Batch<'_>, include: &'a PendingInclude, members: &'a Members) -> Result<Self> {
        let task = &include.task;
        let mut entries = Vec::new();
        for member in members.iter() {
            let requests = include.requests.get(&member.host.name).into_iter().flatten();
            entries.extend(requests.map(|request| IncludeEntry { member, request }));
        }
        let mut loaded = Self {
            tasks: vec![None; entries.len()],
            members_inside: entries.iter().map(|entry| entry.member.clone()).collect(),
            ansible_groups: Vec::new(),
            failures: Vec::new(),
            entries,
        };
        let groups = if task.looped_block.is_some() {
            include_groups::by_value_in_order(&loaded.entries)
        } else {
            include_groups::by_value(&loaded.entries)
        };
        for group in groups {
            let group_id = batch.run().new_id();
            for index in &group {
                let IncludeEntry { member, request } = &loaded.entries[*index];
                if let Some((variables, label)) = &request.item {
                    let mut variables = variables.clone();
                    if batch.run().config.rules().includes_hide_loop_variable_names {
                        variables.remove("ansible_loop_var");
                        variables.remove("ansible_index_var");
                    }
                    loaded.members_inside[*index].include_items =
                        member.include_items.within(task.included_depth(), variables, Some(label.clone()), group_id);
                }
            }
            let target = &loaded.entries[group[0]].request.target;
            match load_include(task, batch.play, target, &loaded.members_inside[group[0]].include_items) {
                Ok(tasks) => {
                    for index in &group {
                        loaded.tasks[*index] = Some(tasks.clone());
                    }
                    loaded.ansible_groups.push(group);
                }
                Err(error) if error.kind() == ErrorKind::Parse => return Err(error.at(task.origin())),
                Err(error) => loaded.failures.push((group, error.at(task.origin()))),
            }
        }
        Ok(loaded)
    }

    /// What a group enters, and its first host as it will be inside.
    pub fn of_group(&self, group: &Group) -> Option<(&Arc<IncludedTasks>, &Member)> {
        let first = *group.first()?;
        Some((self.tasks[first].as_ref()?, &self.members_inside[first]))
    }
}
