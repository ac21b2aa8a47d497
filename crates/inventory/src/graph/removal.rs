//! Takes away what earlier sources gave, which only an inventory plugin in Python does.

use churten_value::Value;

use super::{Graph, GroupId, HostId};

impl Graph {
    pub fn remove_host(&mut self, host: HostId) {
        for group in self.group_ids() {
            self.remove_from_group(group, host);
        }
        for removed_group in self.groups.values_mut().filter(|group| group.is_removed) {
            removed_group.hosts.retain(|_, member| *member != host);
        }
        let name = self.host_name(host).clone();
        self.listed.shift_remove(&name);
        if self.localhost == Some(host) {
            self.localhost = None;
        }
    }

    pub fn remove_group(&mut self, id: GroupId) {
        for host in &mut self.hosts {
            host.memberships.retain(|(group, _)| *group != id);
        }
        self.groups[id.0].is_removed = true;
        // The entry stays, since a group's id is its position. Its new key is none that a source would write.
        let _ = self.groups.replace_index(id.0, format!("\0{}", id.0).into());
    }

    pub fn remove_from_group(&mut self, group: GroupId, host: HostId) {
        for (_, key) in self.hosts[host.0].memberships.extract_if(.., |(id, _)| *id == group) {
            self.groups[group.0].hosts.remove(&key);
        }
    }

    pub fn unnest(&mut self, parent: GroupId, child: GroupId) {
        self.groups[parent.0].children.shift_remove(&child);
        self.groups[child.0].parents.retain(|id| *id != parent);
    }

    pub fn remove_host_variable(&mut self, host: HostId, name: &Value) {
        self.hosts[host.0].vars.to_mut().shift_remove(name);
    }

    pub fn remove_group_variable(&mut self, group: GroupId, name: &Value) {
        self.groups[group.0].vars.to_mut().shift_remove(name);
    }
}
