//! Where each host ran its last task, for the cases in which a host goes on from there after the others have finished.
//!
//! Ansible fails a host for another's sake where it ran its last task. One that has just passed a block therefore enters
//! that block's `rescue`, and one that was waiting for a `rescue` or an `always` loses it. And a host that was unreachable
//! goes on from where it was lost, if `meta: clear_host_errors` brings it back.

use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::Arc;

use churten_value::Str;

use super::frame::{Frame, Member, Stack, Work, narrow, running_members};
use crate::host::Host;

#[derive(Default)]
pub(super) struct Positions {
    by_host: HashMap<Str, Position>,
    /// What is left to do for the hosts that were sent back to a `rescue`.
    sent_back: VecDeque<Stack>,
    /// What was left to do for some hosts when they became unreachable.
    parked: Vec<(Vec<Arc<Host>>, Stack)>,
    revived: HashSet<Str>,
}

#[derive(Default)]
struct Position {
    /// The block that directly holds the task.
    block: Option<u64>,
    /// The work as it stood at the first `rescue` that the host has passed since.
    passed: Option<Arc<Stack>>,
}

/// Hosts that fail at the same place, in the same way.
struct FailingGroup {
    position: Position,
    skipped_sections: u8,
    names: HashSet<Str>,
}

impl Position {
    fn is_same(&self, other: &Self) -> bool {
        self.block == other.block && self.passed.as_ref().map(Arc::as_ptr) == other.passed.as_ref().map(Arc::as_ptr)
    }
}

impl Positions {
    pub fn note_task(&mut self, members: &[Member], block: Option<u64>) {
        for member in members {
            self.by_host.insert(member.host.name.clone(), Position { block, passed: None });
        }
    }

    /// `rescue` has just been taken off the stack. Its members that have not failed pass it.
    pub fn note_rescue(&mut self, rescue: &Frame, stack: &Stack) {
        let work = Arc::new(stack.iter().chain([rescue]).cloned().collect::<Stack>());
        for member in running_members(&rescue.members).iter() {
            self.by_host.entry(member.host.name.clone()).or_default().passed.get_or_insert_with(|| work.clone());
        }
    }

    /// Moves hosts that have been failed from outside to where they go on. Each comes with the number of sections of
    /// its block that it loses.
    pub fn fail_in_place(&mut self, hosts: Vec<(Str, u8)>, stack: &mut Stack) {
        let mut groups: Vec<FailingGroup> = Vec::new();
        for (name, skipped_sections) in hosts {
            let known = self.by_host.entry(name.clone()).or_default();
            let position = Position { block: known.block, passed: known.passed.take() };
            let is_alike = |group: &&mut FailingGroup| {
                group.position.is_same(&position) && group.skipped_sections == skipped_sections
            };
            if let Some(group) = groups.iter_mut().find(is_alike) {
                group.names.insert(name);
            } else {
                groups.push(FailingGroup { position, skipped_sections, names: HashSet::from([name]) });
            }
        }
        for group in groups {
            self.move_group(&group, stack);
        }
    }

    fn move_group(&mut self, group: &FailingGroup, stack: &mut Stack) {
        let Some(passed) = &group.position.passed else {
            for stack in self.sent_back.iter_mut().chain([stack]) {
                skip_sections(stack, group);
            }
            return;
        };
        let mut own = narrow(passed, |host| group.names.contains(&host.name));
        skip_sections(&mut own, group);
        let Some(next_section) = own.iter().rev().find(|frame| is_section(frame) && !frame.members.is_empty()) else {
            return;
        };
        // If the others have yet to reach that section, the group goes through it with them.
        if stack.iter().any(|frame| is_same_section(frame, next_section)) {
            return;
        }
        for frame in stack.iter_mut().chain(self.sent_back.iter_mut().flatten()) {
            remove_members(frame, &group.names);
        }
        self.sent_back.push_back(own);
    }

    pub fn next_sent_back(&mut self) -> Option<Stack> {
        self.sent_back.pop_front()
    }

    pub fn forget_sent_back(&mut self) {
        self.sent_back.clear();
    }

    pub fn park(&mut self, unreachable: &[Arc<Host>], stack: Stack) {
        self.parked.push((unreachable.to_vec(), stack));
    }

    pub fn revive(&mut self, host: &Host) {
        self.revived.insert(host.name.clone());
    }

    /// Some revived hosts that were lost at the same place, with what they have left to do.
    pub fn next_revived(&mut self) -> Option<(Vec<Arc<Host>>, Stack)> {
        let is_revived = |host: &Arc<Host>| self.revived.contains(&host.name);
        let index = self.parked.iter().position(|(hosts, _)| hosts.iter().any(is_revived))?;
        let (mut hosts, stack) = self.parked.remove(index);
        hosts.retain(|host| self.revived.remove(&host.name));
        let stack = narrow(&stack, |host| hosts.iter().any(|revived| revived.name == host.name));
        Some((hosts, stack))
    }
}

fn is_section(frame: &Frame) -> bool {
    matches!(frame.work, Work::Rescue(_) | Work::Always(_))
}

fn is_same_section(one: &Frame, other: &Frame) -> bool {
    one.enclosing.block == other.enclosing.block
        && std::mem::discriminant(&one.work) == std::mem::discriminant(&other.work)
}

fn remove_members(frame: &mut Frame, names: &HashSet<Str>) {
    frame.members = frame.members.iter().filter(|member| !names.contains(&member.host.name)).cloned().collect();
}

/// Takes each of the group's hosts out of the next sections of its block that it would enter.
fn skip_sections(stack: &mut Stack, group: &FailingGroup) {
    let Some(block) = group.position.block else { return };
    for _ in 0..group.skipped_sections {
        let mut names = group.names.clone();
        for frame in stack.iter_mut().rev().filter(|frame| is_section(frame) && frame.enclosing.block == Some(block)) {
            let before = frame.members.clone();
            remove_members(frame, &names);
            for member in before.iter() {
                names.remove(&member.host.name);
            }
        }
    }
}
