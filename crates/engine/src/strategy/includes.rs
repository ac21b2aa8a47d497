//! Takes hosts into the files and roles that an include has named.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use churten_events::{Event, IncludedItem, Outcome, Status};
use churten_value::{Result, Str};

use super::batch::{Batch, BatchEnd};
use super::fatal::{self, FatalCause};
use super::frame::{BlockLoop, Enclosing, Frame, Member, Members, PendingInclude, Stack, Work, members_where};
use super::include_groups::Group;
use super::include_loading::LoadedInclude;
use super::merging::{self, Grouping};
use super::task_round::any_errors_fatal;
use crate::host::{HostProgress, HostState};
use crate::keywords::render_count;
use crate::plan::Builtin;
use crate::render::FailureHandling;
use crate::result::ActionResult;

pub(super) fn enter(
    batch: &Batch<'_>,
    include: &Arc<PendingInclude>,
    members: &Members,
    enclosing: Enclosing,
    stack: &mut Stack,
) -> Result<()> {
    let is_entering =
        |member: &&Member| include.requests.contains_key(&member.host.name) && member.host.state().is_running();
    let members: Members = members.iter().filter(is_entering).cloned().collect();
    if members.is_empty() {
        return Ok(());
    }
    if let Some(size) = turn_size(batch, include, &members)? {
        for turn in members.chunks(size).rev().map(Members::from) {
            stack.push(Frame::new(Work::EndOfTurn, &turn, enclosing));
            stack.push(Frame::new(Work::Include(include.clone()), &turn, enclosing));
        }
        return Ok(());
    }
    let loaded = LoadedInclude::load(batch, include, &members)?;
    let grouping = merging::choose(batch, include, &members, &loaded, stack)?;
    let groups = match &grouping {
        Grouping::AsAnsible => &loaded.ansible_groups,
        Grouping::Merged(groups) => groups,
        Grouping::UndoOuterMerge(marker_index) => {
            stack.push(Frame::new(Work::Include(include.clone()), &members, enclosing));
            merging::undo_merge(stack, *marker_index);
            return Ok(());
        }
    };
    let failed = report_failures(batch, include, &loaded, enclosing, stack);
    add_roles_and_handlers(batch, &loaded)?;
    push_groups(batch, include, &loaded, groups, enclosing, stack);
    spread_failure(batch, include, &failed, enclosing, stack)
}

/// How many hosts enter at once, if `churten_serial` lets fewer than all.
fn turn_size(batch: &Batch<'_>, include: &PendingInclude, members: &Members) -> Result<Option<usize>> {
    let [first, _, ..] = &members[..] else { return Ok(None) };
    let scope = batch.scope(&include.task, first)?;
    let Some(written) = scope.defined("churten_serial")? else { return Ok(None) };
    let size = render_count("churten_serial", &written, &scope.templar())?;
    Ok(if size < members.len() { Some(size) } else { None })
}

/// As under `serial`, a turn in which every host fails spares those that are waiting.
pub(super) fn end_turn(batch: &Batch<'_>, members: &Members, enclosing: Enclosing, stack: &mut Stack) {
    let is_lost = |progress: &HostProgress| {
        progress.state == HostState::Unreachable || progress.state.has_failed() && !enclosing.has_rescue
    };
    let are_all_lost = members_where(members, is_lost).len() == members.len();
    let are_others_waiting = stack.last().is_some_and(|frame| matches!(frame.work, Work::Include(_)));
    let is_aborted = *batch.end.lock() == BatchEnd::Abort;
    if are_all_lost && are_others_waiting && !is_aborted {
        fatal::abort(batch, &[], stack);
    }
}

/// Once for each of Ansible's groups and in its order, whatever the grouping.
fn add_roles_and_handlers(batch: &Batch<'_>, loaded: &LoadedInclude<'_>) -> Result<()> {
    for (tasks, member) in loaded.ansible_groups.iter().filter_map(|group| loaded.of_group(group)) {
        batch.handlers.lock().add(&tasks.handlers, &member.include_items);
        for role in &tasks.roles {
            Arc::make_mut(&mut batch.play.role_exports.write()).add(role, batch.run());
        }
        if let Some(journal) = batch.executor.journal() {
            journal.add_tasks(&tasks.nodes, &tasks.handlers)?;
        }
    }
    Ok(())
}

fn push_groups(
    batch: &Batch<'_>,
    include: &PendingInclude,
    loaded: &LoadedInclude<'_>,
    groups: &[Group],
    enclosing: Enclosing,
    stack: &mut Stack,
) {
    let is_counted =
        !(include.task.is(Builtin::IncludeRole) && batch.run().config.rules().included_roles_are_not_counted);
    let task = &include.task;
    let block_loop = Arc::new(BlockLoop { task: task.clone(), has_broken_off: Default::default() });
    let mut frames = Vec::new();
    for group in groups {
        let Some((tasks, _)) = loaded.of_group(group) else { continue };
        let members: Members = group.iter().map(|index| loaded.members_inside[*index].clone()).collect();
        if is_counted {
            for member in members.iter() {
                member.host.progress.lock().tally.ok += 1;
            }
            let hosts: Vec<Str> = members.iter().map(|member| member.host.name.clone()).collect();
            let item = shown_item(loaded, group);
            batch.run().emit(&Event::Included { task: &include.shown, name: &tasks.name, hosts: &hosts, item });
        }
        let work = if task.looped_block.is_some() {
            Work::BlockItem(block_loop.clone(), tasks.nodes.clone())
        } else if task.is_retried_include() {
            Work::Attempts(task.clone(), tasks.nodes.clone())
        } else {
            Work::start_of(&tasks.nodes)
        };
        frames.push(Frame::new(work, &members, enclosing));
        if merging::spans_ansible_groups(&members) {
            frames.push(Frame::new(Work::Merged, &members, enclosing));
        }
    }
    stack.extend(frames.into_iter().rev());
}

fn shown_item<'a>(loaded: &LoadedInclude<'a>, group: &Group) -> IncludedItem<'a> {
    let mut labels =
        group.iter().filter_map(|index| loaded.entries[*index].request.item.as_ref()).map(|(_, label)| label);
    match labels.next() {
        None => IncludedItem::None,
        Some(first) if labels.all(|label| label == first) => IncludedItem::Same(first),
        Some(_) => IncludedItem::Various,
    }
}

/// Fails the hosts whose file could not be loaded, and gives them. Where a `rescue` or an `always` follows, Ansible first
/// runs what did load, so the failure is held back.
fn report_failures(
    batch: &Batch<'_>,
    include: &PendingInclude,
    loaded: &LoadedInclude<'_>,
    enclosing: Enclosing,
    stack: &mut Stack,
) -> Members {
    let is_held_back = enclosing.has_rescue || enclosing.has_always;
    let mut failed = Vec::new();
    for (group, error) in &loaded.failures {
        for member in group.iter().map(|index| loaded.entries[*index].member) {
            member.host.progress.lock().tally.failed += 1;
            if !is_held_back {
                member.host.change_state(HostState::fail);
                batch.remove_from_play_hosts(&member.host);
            }
            batch.fail_for_good(&member.host);
            // The include's own result is the host's last, and its name may be what is to be mended.
            let position = batch.journal_position(&member.host).saturating_sub(1);
            batch.note_failure(&member.host, position, FailureHandling::default());
            let data = ActionResult::refusal(error.to_string()).data;
            let outcome = batch.host_task(&include.task, &include.shown, member).outcome(Status::Failed, data);
            let looped = include.task.written.source.is_some();
            batch.run().emit(&Event::Done(&Outcome { looped, error: Some(error.clone()), ..outcome }));
            failed.push(member.clone());
        }
    }
    let failed = Members::from(failed);
    if is_held_back && !failed.is_empty() {
        let errors_cleared = batch.errors_cleared.load(Ordering::Relaxed);
        stack.push(Frame::new(Work::HeldFailure { errors_cleared }, &failed, enclosing));
    }
    failed
}

/// A file that cannot be loaded counts towards `any_errors_fatal` and `max_fail_percentage` as a failed task does.
fn spread_failure(
    batch: &Batch<'_>,
    include: &PendingInclude,
    failed: &Members,
    enclosing: Enclosing,
    stack: &mut Stack,
) -> Result<()> {
    let Some(first) = failed.first() else { return Ok(()) };
    let hosts: Vec<_> = failed.iter().map(|member| member.host.clone()).collect();
    let spreads = batch.is_lockstep() && !batch.run().config.rules().fatal_errors_end_the_run_or_nothing;
    if spreads && any_errors_fatal(batch, &include.task, &batch.scope(&include.task, first)?.templar())? {
        fatal::fail_all_but(batch, &hosts, FatalCause::Other, enclosing.failure_handling(), stack);
    }
    fatal::check_max_fail_percentage(batch, &hosts, stack);
    Ok(())
}
