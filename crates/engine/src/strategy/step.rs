//! Does the work of the top frame of a stack. Blocks, roles, includes and handlers all come down to pushing frames.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use churten_config::settings;
use churten_events::Event;
use churten_value::Result;

use super::batch::Batch;
use super::dispatch::run_task;
use super::frame::{BlockId, Enclosing, Frame, Member, Members, Stack, Work, members_where, running_members};
use super::{attempts, block_items, flush, includes};
use crate::host::HostState;
use crate::plan::{Block, Node, Task};

pub(super) enum Stepped {
    RanTask,
    RanNothing,
}

pub(super) fn step(batch: &Batch<'_>, stack: &mut Stack) -> Result<Stepped> {
    if batch.is_lockstep() {
        batch.positions.lock().rejoin(stack, batch.hosts);
    }
    let Some(frame) = stack.pop() else { return Ok(Stepped::RanNothing) };
    if matches!(frame.work, Work::Rescue(_)) && batch.is_lockstep() {
        batch.positions.lock().note_rescue(&frame, stack);
    }
    let Frame { work, members, enclosing } = frame;
    match work {
        Work::Nodes { nodes, next } => {
            let members = running_members(&members);
            if let Some(node) = nodes.get(next)
                && !members.is_empty()
            {
                stack.push(Frame::new(Work::Nodes { nodes: nodes.clone(), next: next + 1 }, &members, enclosing));
                return enter(batch, node, &members, enclosing, stack);
            }
        }
        Work::Rescue(nodes) => stack.push(Frame::new(Work::start_of(&nodes), &take_up_failed(&members), enclosing)),
        Work::Always(nodes) => {
            let errors_cleared = batch.errors_cleared.load(Ordering::Relaxed);
            stack.push(Frame::new(Work::HeldFailure { errors_cleared }, &take_up_failed(&members), enclosing));
            stack.push(Frame::new(Work::start_of(&nodes), &members, enclosing));
        }
        Work::HeldFailure { errors_cleared } => {
            if errors_cleared == batch.errors_cleared.load(Ordering::Relaxed) {
                members.iter().for_each(|member| member.host.change_state(HostState::fail));
            }
        }
        Work::EndOfRole { role_id, name } => {
            members.iter().for_each(|member| complete_role(member, role_id));
            announce_implicit(batch, &running_members(&members), "role_complete", Some(&name));
        }
        Work::Handlers { from } => {
            if let Some((handler, due)) = flush::next_handler(batch, from, &members, enclosing, stack) {
                run_task(batch, &handler, &due, enclosing, stack)?;
                return Ok(Stepped::RanTask);
            }
        }
        Work::Include(include) => includes::enter(batch, &include, &members, enclosing, stack)?,
        Work::EndOfTurn => includes::end_turn(batch, &members, enclosing, stack),
        Work::Merged => {}
        Work::Attempts(task, nodes) => attempts::begin(batch, &task, &nodes, &members, enclosing, stack)?,
        Work::EndOfAttempt(attempt) => attempts::end(batch, &attempt, &members, enclosing, stack)?,
        Work::BlockItem(of_loop, nodes) => block_items::begin(batch, &of_loop, &nodes, &members, enclosing, stack)?,
        Work::EndOfBlockItem(of_loop) => block_items::end(batch, &of_loop, &members, enclosing, stack)?,
    }
    Ok(Stepped::RanNothing)
}

fn enter(
    batch: &Batch<'_>,
    node: &Node,
    members: &Members,
    enclosing: Enclosing,
    stack: &mut Stack,
) -> Result<Stepped> {
    match node {
        Node::Task(task) => return enter_task(batch, task, members, enclosing, stack),
        Node::GatherFacts(task) => {
            return enter_task(batch, task, &not_yet_gathered(batch, task, members), enclosing, stack);
        }
        Node::Block(block) => enter_block(block, members, enclosing, stack),
        Node::Role(role, nodes) => {
            let members = members_where(members, |progress| {
                role.allow_duplicates || !progress.roles_completed.contains(&role.id)
            });
            stack.push(Frame::new(
                Work::EndOfRole { role_id: role.id, name: role.role.location.full_name() },
                &members,
                enclosing,
            ));
            stack.push(Frame::new(Work::start_of(nodes), &members, enclosing));
        }
        Node::FlushHandlers => {
            // For a host with no notifications, Ansible's flush is no task.
            let notified = members_where(members, |progress| !progress.notifications.is_empty());
            note_position(batch, &notified, None);
            announce_implicit(batch, &notified, "flush_handlers", None);
            flush::begin(batch, members, Enclosing { block: None, ..enclosing }, stack)?;
        }
        Node::Noop => announce_implicit(batch, members, "noop", None),
    }
    Ok(Stepped::RanNothing)
}

fn announce_implicit(batch: &Batch<'_>, members: &Members, meta_action: &'static str, role: Option<&str>) {
    for _ in members.iter() {
        batch.run().emit(&Event::ImplicitTask { meta_action, role });
    }
}

fn enter_task(
    batch: &Batch<'_>,
    task: &Arc<Task>,
    members: &Members,
    mut enclosing: Enclosing,
    stack: &mut Stack,
) -> Result<Stepped> {
    if !task.context.is_in_block {
        enclosing.block = None;
    }
    note_position(batch, members, enclosing.block);
    run_task(batch, task, members, enclosing, stack)?;
    Ok(Stepped::RanTask)
}

fn enter_block(block: &Block, members: &Members, mut enclosing: Enclosing, stack: &mut Stack) {
    enclosing.block = Some(BlockId::of(block));
    enclosing.has_own_always = false;
    enclosing.outermost_has_rescue.get_or_insert(block.is_outermost && !block.rescue.is_empty());
    if !block.always.is_empty() {
        stack.push(Frame::new(Work::Always(block.always.clone()), members, enclosing));
        enclosing.has_always = true;
        enclosing.has_own_always = true;
    }
    if !block.rescue.is_empty() {
        let is_in_outermost_rescue = enclosing.is_in_outermost_rescue || block.is_outermost;
        stack.push(Frame::new(
            Work::Rescue(block.rescue.clone()),
            members,
            Enclosing { is_in_rescue: true, is_in_outermost_rescue, ..enclosing },
        ));
        enclosing.has_rescue = true;
        enclosing.is_retried = false;
    }
    let body = match &block.retry {
        Some(task) => Work::Attempts(task.clone(), block.body.clone()),
        None => Work::start_of(&block.body),
    };
    stack.push(Frame::new(body, members, enclosing));
}

/// Only hosts that go in step are ever failed for another's sake.
fn note_position(batch: &Batch<'_>, members: &Members, block: Option<BlockId>) {
    if batch.is_lockstep() {
        batch.positions.lock().note_task(members, block);
    }
}

fn not_yet_gathered(batch: &Batch<'_>, task: &Task, members: &Members) -> Members {
    if batch.run().config.text(settings::DEFAULT_GATHERING) != Some("smart") {
        return members.clone();
    }
    let is_gathered = |member: &Member| member.host.variables.has_fact(batch.run(), "_ansible_facts_gathered");
    // The run that is resumed may have filled the cache itself.
    members.iter().filter(|member| !is_gathered(member) || batch.has_finished_earlier(member, task)).cloned().collect()
}

/// Lets the failed hosts run again, for a `rescue` or an `always`, and gives them.
fn take_up_failed(members: &Members) -> Members {
    let failed = members_where(members, |progress| progress.state == HostState::Failed);
    for member in failed.iter() {
        member.host.change_state(HostState::take_up);
    }
    failed
}

fn complete_role(member: &Member, role_id: usize) {
    let mut progress = member.host.progress.lock();
    progress.state = progress.state.reach_end_of_role();
    if progress.state.is_running() && progress.roles_begun.contains(&role_id) {
        progress.roles_completed.insert(role_id);
    }
}
