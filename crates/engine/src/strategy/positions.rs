//! Where each host ran its last task, for the cases in which a host goes on from there after the others have finished.
//!
//! Ansible fails a host for another's sake where it ran its last task. One that has just passed a block therefore enters
//! that block's `rescue`, and one that was waiting for a `rescue` or an `always` loses it. And a host that was unreachable
//! goes on from where it was lost, if `meta: clear_host_errors` brings it back.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use churten_value::Str;

use super::frame::{BlockId, Frame, Member, Stack, Work, narrow, running_members};
use crate::host::Host;

#[derive(Default)]
pub(super) struct Positions {
    by_host: HashMap<Str, Position>,
    /// What is left to do for the hosts that were sent back to a `rescue`.
    sent_back: Vec<PassedWork>,
    rescues_passed: u64,
    /// What was left to do for some hosts when they became unreachable.
    parked: Vec<(Vec<Arc<Host>>, Stack)>,
    revived: HashSet<Str>,
}

#[derive(Default)]
struct Position {
    /// The block that directly holds the task.
    block: Option<BlockId>,
    /// The work as it stood at the first `rescue` that the host has passed since.
    passed: Option<Arc<PassedWork>>,
}

struct PassedWork {
    /// Of two, the lower stands earlier in the play.
    order: u64,
    stack: Stack,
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
    pub fn note_task(&mut self, members: &[Member], block: Option<BlockId>) {
        for member in members {
            self.by_host.insert(member.host.name.clone(), Position { block, passed: None });
        }
    }

    /// `rescue` has just been taken off the stack. Its members that have not failed pass it.
    pub fn note_rescue(&mut self, rescue: &Frame, stack: &Stack) {
        self.rescues_passed += 1;
        let work =
            Arc::new(PassedWork { order: self.rescues_passed, stack: stack.iter().chain([rescue]).cloned().collect() });
        for member in running_members(&rescue.members).iter() {
            self.by_host.entry(member.host.name.clone()).or_default().passed.get_or_insert_with(|| work.clone());
        }
    }

    /// Moves hosts that have been failed from outside to where they go on. Each comes with whether it had failed before.
    /// `is_twice` takes them all past one more section of their block.
    pub fn fail_in_place(&mut self, hosts: Vec<(Str, bool)>, is_twice: bool, stack: &mut Stack) {
        let mut groups: Vec<FailingGroup> = Vec::new();
        for (name, had_failed) in hosts {
            let known = self.by_host.entry(name.clone()).or_default();
            let position = Position { block: known.block, passed: known.passed.take() };
            // A failure that an `always` gave back did not happen at the last task.
            let skipped_sections = u8::from(had_failed && position.passed.is_none()) + u8::from(is_twice);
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
        let stacks = self.sent_back.iter_mut().map(|work| &mut work.stack).chain([stack]);
        let Some(passed) = &group.position.passed else {
            stacks.for_each(|stack| skip_sections(stack, group));
            return;
        };
        for frame in stacks.flatten() {
            remove_members(frame, &group.names);
        }
        let mut own = narrow(&passed.stack, |host| group.names.contains(&host.name));
        skip_sections(&mut own, group);
        self.sent_back.push(PassedWork { order: passed.order, stack: own });
    }

    /// Hosts that were sent back go on with the others, if the section that those are about to enter is their next too.
    pub fn rejoin(&mut self, stack: &mut Stack, batch_hosts: &[Arc<Host>]) {
        let Some(section) = stack.last().filter(|frame| is_section(frame)) else { return };
        let is_their_next = |work: &mut PassedWork| {
            let next = work.stack.iter().rposition(|frame| is_section(frame) && !frame.members.is_empty());
            next.is_some_and(|index| index + 1 == stack.len() && is_same_section(&work.stack[index], section))
        };
        let joining: Vec<PassedWork> = self.sent_back.extract_if(.., is_their_next).collect();
        for work in joining {
            for (frame, theirs) in stack.iter_mut().zip(work.stack) {
                let members = frame.members.iter().chain(theirs.members.iter());
                let by_name: HashMap<&Str, &Member> = members.map(|member| (&member.host.name, member)).collect();
                frame.members =
                    batch_hosts.iter().filter_map(|host| by_name.get(&host.name).copied()).cloned().collect();
            }
        }
    }

    pub fn next_sent_back(&mut self) -> Option<Stack> {
        let earliest = (0..self.sent_back.len()).min_by_key(|index| self.sent_back[*index].order)?;
        Some(self.sent_back.remove(earliest).stack)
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
        // The others have finished the play. Sending one back to a `rescue` now would clear a failure that nothing mends.
        self.by_host.clear();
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
