//! Fails hosts because others have: `any_errors_fatal`, `run_once` and `max_fail_percentage`.
//!
//! Ansible fails such a host where it ran its last task. One that has just passed a block therefore enters that block's
//! `rescue`, after the other hosts have finished, and one that was waiting for a `rescue` or an `always` loses it.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::sync::atomic::Ordering;

use churten_events::Event;
use churten_value::Str;

use super::frame::{self, Frame, Member, Stack, Work};
use super::{Batch, Strategy};
use crate::host::Host;

/// Where each host of a batch ran its last task.
#[derive(Default)]
pub(super) struct Positions {
    by_host: HashMap<Str, Position>,
    /// What is left to do for the hosts that were sent back to a `rescue`.
    late: Vec<Stack>,
}

#[derive(Default)]
struct Position {
    /// The block that directly holds the task.
    block: Option<u64>,
    /// The work as it stood at the first `rescue` that the host has passed since.
    passed: Option<Arc<Stack>>,
}

impl Position {
    fn is_same(&self, other: &Self) -> bool {
        self.block == other.block && self.passed.as_ref().map(Arc::as_ptr) == other.passed.as_ref().map(Arc::as_ptr)
    }
}

impl Positions {
    pub fn next_late(&mut self) -> Option<Stack> {
        if self.late.is_empty() { None } else { Some(self.late.remove(0)) }
    }
}

impl Batch {
    pub(super) fn note_position(&self, members: &[Member], block: Option<u64>) {
        if self.strategy != Strategy::Linear {
            return;
        }
        let mut positions = self.positions.lock();
        for member in members {
            positions.by_host.insert(member.host.name.clone(), Position { block, passed: None });
        }
    }

    /// `rescue` has just been taken off the stack.
    pub(super) fn note_passing(&self, rescue: Frame, stack: &Stack) {
        if self.strategy != Strategy::Linear {
            return;
        }
        let passing = frame::those(&rescue.members, |standing| standing.is_active());
        let work = Arc::new(stack.iter().cloned().chain([rescue]).collect::<Stack>());
        let mut positions = self.positions.lock();
        for member in passing.iter() {
            positions.by_host.entry(member.host.name.clone()).or_default().passed.get_or_insert_with(|| work.clone());
        }
    }

    /// `is_twice` takes the hosts past the next section of their block too, as a failure under `run_once` does.
    pub(super) fn fail_all_but(&self, failed: &[Arc<Host>], is_twice: bool, stack: &mut Stack) {
        let failed: HashSet<_> = failed.iter().map(|host| &host.name).collect();
        let mut positions = self.positions.lock();
        let mut groups: Vec<(Position, u8, HashSet<Str>)> = Vec::new();
        for host in self.hosts.iter().filter(|host| !failed.contains(&host.name)) {
            let mut standing = host.standing.lock();
            if standing.unreachable {
                continue;
            }
            let known = positions.by_host.entry(host.name.clone()).or_default();
            let position = Position { block: known.block, passed: known.passed.take() };
            let skipped_sections = u8::from(standing.failed) + u8::from(is_twice);
            match groups.iter_mut().find(|(other, skips, _)| other.is_same(&position) && *skips == skipped_sections) {
                Some((_, _, names)) => drop(names.insert(host.name.clone())),
                None => groups.push((position, skipped_sections, HashSet::from([host.name.clone()]))),
            }
            standing.failed |= !standing.play.ended;
            standing.play.removed = true;
            drop(standing);
            self.strike(host);
        }
        for (position, skipped_sections, names) in groups {
            let mut own = position
                .passed
                .and_then(|work| frame::split(&work, 1, |host| names.contains(&host.name).then_some(0)).pop());
            for block in std::iter::repeat_n(position.block, skipped_sections.into()).flatten() {
                match &mut own {
                    Some(own) => skip_next_section(own, block, names.clone()),
                    None => {
                        for stack in positions.late.iter_mut().chain([&mut *stack]) {
                            skip_next_section(stack, block, names.clone());
                        }
                    }
                }
            }
            let Some(own) = own else { continue };
            let next_section = own.iter().rev().find(|frame| is_section(frame) && !frame.members.is_empty());
            if next_section.is_some_and(|next| !stack.iter().any(|frame| is_same_section(frame, next))) {
                for frame in stack.iter_mut().chain(positions.late.iter_mut().flatten()) {
                    remove_members(frame, &names);
                }
                positions.late.push(own);
            }
        }
        self.stage.roster.lock().changed();
    }

    pub(super) fn check_failure_rate(&self, failed: &[Arc<Host>], stack: &mut Stack) {
        let Some(most) = self.max_fail_percentage.filter(|_| self.strategy == Strategy::Linear) else { return };
        if self.struck.lock().len() as f64 / self.hosts.len() as f64 > most / 100.0 {
            self.abort(failed, stack);
            if self.struck.lock().len() >= self.hosts.iter().filter(|host| !host.standing.lock().unreachable).count() {
                self.run().emit(&Event::NoHostsRemaining);
                stack.clear();
                self.positions.lock().late.clear();
            }
        }
    }

    pub(super) fn abort(&self, failed: &[Arc<Host>], stack: &mut Stack) {
        self.fail_all_but(failed, false, stack);
        self.run().emit(&Event::NoHostsRemaining);
        self.aborted.store(true, Ordering::Relaxed);
    }
}

fn is_section(frame: &Frame) -> bool {
    matches!(frame.work, Work::Rescue(_) | Work::Always(_))
}

fn is_same_section(one: &Frame, other: &Frame) -> bool {
    one.guard.block == other.guard.block && std::mem::discriminant(&one.work) == std::mem::discriminant(&other.work)
}

fn remove_members(frame: &mut Frame, names: &HashSet<Str>) {
    frame.members = frame.members.iter().filter(|member| !names.contains(&member.host.name)).cloned().collect();
}

/// Takes each of the hosts out of the next section of a block that it would enter.
fn skip_next_section(stack: &mut Stack, block: u64, mut names: HashSet<Str>) {
    for frame in stack.iter_mut().rev() {
        if is_section(frame) && frame.guard.block == Some(block) {
            let before = frame.members.clone();
            remove_members(frame, &names);
            for member in before.iter() {
                names.remove(&member.host.name);
            }
        }
    }
}
