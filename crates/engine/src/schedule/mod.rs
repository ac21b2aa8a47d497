//! Takes a batch of hosts through a play's plan. What is left to do is a stack of frames, each with its own hosts.
//! Under `linear` the batch shares one stack; under `free` and `host_pinned` each host has its own.

mod caution;
mod conclude;
mod dispatch;
mod failed_task;
mod fatal;
mod frame;
mod grouping;
mod handlers;
mod includes;
mod meta;
mod strategy;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use churten_value::{Result, Str};
use parking_lot::{Condvar, Mutex};

pub(crate) use caution::{Caution, caution_in};
pub(crate) use meta::check_meta_action;
pub(crate) use strategy::Strategy;

use crate::host::{Host, Standing};
use crate::plan::{Block, HandlerGroup, Items, Node, Nodes};
use crate::run::Run;
use crate::stage::Stage;
use frame::{Cohort, Frame, Guard, Member, Stack, Work};
use handlers::Handlers;

pub(crate) struct Batch {
    stage: Arc<Stage>,
    hosts: Vec<Arc<Host>>,
    strategy: Strategy,
    max_fail_percentage: Option<f64>,
    handlers: Mutex<Handlers>,
    /// The hosts that have failed for good in this batch.
    struck: Mutex<HashSet<Str>>,
    /// Where unreachable hosts were, in case `clear_host_errors` brings them back.
    parked: Mutex<Vec<(Vec<Arc<Host>>, Stack)>>,
    revived: Mutex<HashSet<Str>>,
    positions: Mutex<fatal::Positions>,
    /// How many hosts are in each throttled task, when they do not go in step.
    throttled: (Mutex<HashMap<u64, usize>>, Condvar),
    /// Too many hosts have failed, so the playbook ends with this batch.
    pub aborted: AtomicBool,
    pub play_ended: AtomicBool,
}

impl Batch {
    pub fn new(
        stage: &Arc<Stage>,
        hosts: &[Arc<Host>],
        strategy: Strategy,
        max_fail_percentage: Option<f64>,
        handlers: &[HandlerGroup],
    ) -> Arc<Self> {
        let mut known = Handlers::default();
        known.add(handlers, &Items::default());
        Arc::new(Self {
            stage: stage.clone(),
            hosts: hosts.to_vec(),
            strategy,
            max_fail_percentage,
            handlers: Mutex::new(known),
            struck: Mutex::default(),
            parked: Mutex::default(),
            revived: Mutex::default(),
            positions: Mutex::default(),
            throttled: Default::default(),
            aborted: AtomicBool::new(false),
            play_ended: AtomicBool::new(false),
        })
    }

    fn run(&self) -> &Run {
        &self.stage.run
    }

    fn start(hosts: &[Arc<Host>], nodes: &Nodes) -> Stack {
        let members = hosts.iter().map(|host| Member { host: host.clone(), items: Items::default() }).collect();
        vec![Frame { work: Work::Steps { nodes: nodes.clone(), next: 0 }, members, guard: Guard::default() }]
    }

    /// Does the work of the top frame. True if hosts ran a task.
    fn step(self: &Arc<Self>, stack: &mut Stack) -> Result<bool> {
        let Some(Frame { work, members, guard }) = stack.pop() else { return Ok(false) };
        match work {
            Work::Steps { nodes, next } => {
                let active = frame::those(&members, Standing::is_active);
                let Some(node) = nodes.get(next).cloned().filter(|_| !active.is_empty()) else { return Ok(false) };
                stack.push(Frame { work: Work::Steps { nodes, next: next + 1 }, members: active.clone(), guard });
                return self.enter(node, active, guard, stack);
            }
            Work::Rescue(nodes) => {
                self.note_passing(Frame { work: Work::Rescue(nodes.clone()), members: members.clone(), guard }, stack);
                let members = self.take_up(&members);
                stack.push(Frame { work: Work::Steps { nodes, next: 0 }, members, guard });
            }
            Work::Always(nodes) => {
                stack.push(Frame { work: Work::Restore, members: self.take_up(&members), guard });
                stack.push(Frame { work: Work::Steps { nodes, next: 0 }, members, guard });
            }
            Work::Restore => {
                for member in members.iter() {
                    let mut standing = member.host.standing.lock();
                    standing.failed |= !std::mem::take(&mut standing.play.forgiven);
                }
            }
            Work::RoleEnd(id) => {
                for member in members.iter() {
                    let mut standing = member.host.standing.lock();
                    standing.play.leaving_role = false;
                    if standing.is_active() && standing.play.roles_begun.contains(&id) {
                        standing.play.roles_completed.insert(id);
                    }
                }
            }
            Work::Handlers { from } => return self.next_handler(from, &members, guard, stack),
            Work::Include(request) => self.include(request, members, guard, stack)?,
            Work::TurnEnd => self.end_turn(&members, guard, stack),
            Work::Merged => {}
        }
        Ok(false)
    }

    fn enter(self: &Arc<Self>, node: Node, members: Cohort, guard: Guard, stack: &mut Stack) -> Result<bool> {
        let mut push = |work, members: &Cohort, guard| stack.push(Frame { work, members: members.clone(), guard });
        match node {
            Node::Task(task) => {
                let guard = if task.place.in_block { guard } else { Guard { block: None, ..guard } };
                self.note_position(&members, guard.block);
                return self.task(&task, &members, guard, stack).map(|()| true);
            }
            Node::Gather(task) => {
                let is_smart = self.run().config.text("DEFAULT_GATHERING") == Some("smart");
                let is_due =
                    |member: &&Member| !(is_smart && member.host.has_fact(self.run(), "_ansible_facts_gathered"));
                return self
                    .task(&task, &members.iter().filter(is_due).cloned().collect(), guard, stack)
                    .map(|()| true);
            }
            Node::Block(block) => {
                let Block { body, rescue, always, is_outermost } = &*block;
                let outermost_has_rescue = guard.outermost_has_rescue.or(Some(*is_outermost && !rescue.is_empty()));
                let guard = Guard { block: Some(self.run().id()), outermost_has_rescue, ..guard };
                let in_rescue = Guard { always: guard.always || !always.is_empty(), ..guard };
                if !always.is_empty() {
                    push(Work::Always(always.clone()), &members, guard);
                }
                if !rescue.is_empty() {
                    push(Work::Rescue(rescue.clone()), &members, in_rescue);
                }
                let in_body = Guard { rescued: guard.rescued || !rescue.is_empty(), ..in_rescue };
                push(Work::Steps { nodes: body.clone(), next: 0 }, &members, in_body);
            }
            Node::Role(role, nodes) => {
                let members = frame::those(&members, |standing| {
                    role.allow_duplicates || !standing.play.roles_completed.contains(&role.id)
                });
                push(Work::RoleEnd(role.id), &members, guard);
                push(Work::Steps { nodes, next: 0 }, &members, guard);
            }
            Node::Flush => {
                let has_work = |standing: &Standing| !standing.play.notifications.is_empty();
                self.note_position(&frame::those(&members, has_work), None);
                self.flush(&members, Guard { block: None, ..guard }, stack)?;
            }
        }
        Ok(false)
    }

    /// Lets the failed hosts run again, for a `rescue` or an `always`.
    fn take_up(&self, members: &Cohort) -> Cohort {
        let failed = frame::those(members, |standing| standing.failed && standing.is_present());
        for member in failed.iter() {
            let mut standing = member.host.standing.lock();
            (standing.failed, standing.play.forgiven) = (false, false);
        }
        failed
    }
}
