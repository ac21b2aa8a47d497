//! Chooses between Ansible's groups and ours for a looped include, and tells the user why.

use std::collections::HashMap;
use std::sync::atomic::Ordering;

use churten_config::settings;
use churten_value::{Error, Level, Notice, Result, Str};

use super::batch::Batch;
use super::frame::{self, Member, Members, PendingInclude, Stack, Work};
use super::include_groups::{self, Group};
use super::include_loading::LoadedInclude;
use super::merge_blockers::{MergeBlocker, find_merge_blocker};
use crate::plan::Task;

/// What `churten_merge_includes` says, from the most careful to the least.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum MergeSetting {
    Never,
    Auto,
    Always,
}

pub(super) enum Grouping {
    AsAnsible,
    Merged(Vec<Group>),
    /// An outer include was merged, and this one must not be. The frame at this index marks that merge.
    UndoOuterMerge(usize),
}

pub(super) fn choose(
    batch: &Batch<'_>,
    include: &PendingInclude,
    members: &Members,
    loaded: &LoadedInclude<'_>,
    stack: &Stack,
) -> Result<Grouping> {
    let merged_groups = include_groups::by_position(&loaded.entries, &loaded.tasks);
    let are_same = include_groups::agree(&loaded.entries, &loaded.ansible_groups, &merged_groups);
    let outer_merge =
        stack.iter().position(|frame| matches!(frame.work, Work::Merged) && spans_ansible_groups(&frame.members));
    if are_same && outer_merge.is_none() {
        return Ok(Grouping::AsAnsible);
    }
    let setting = most_careful_setting(batch, &include.task, members)?;
    if let Some(blocker) = gravest_blocker(batch, loaded, setting) {
        announce_turns(batch, include, &blocker, setting == MergeSetting::Auto && !are_same);
        return Ok(outer_merge.map_or(Grouping::AsAnsible, Grouping::UndoOuterMerge));
    }
    if are_same {
        return Ok(Grouping::AsAnsible);
    }
    if setting == MergeSetting::Auto && include.task.looped_block.is_none() {
        announce_merge(batch, include);
    }
    Ok(Grouping::Merged(merged_groups))
}

pub(super) fn spans_ansible_groups(members: &[Member]) -> bool {
    members.windows(2).any(|pair| pair[0].include_items.ansible_group() != pair[1].include_items.ansible_group())
}

/// Each of Ansible's groups finishes, in turn, the work above the frame at `marker_index`.
pub(super) fn undo_merge(stack: &mut Stack, marker_index: usize) {
    let frames = stack.split_off(marker_index);
    let Some((marker, above)) = frames.split_first() else { return };
    let mut group_ids: Vec<u64> = marker.members.iter().map(|member| member.include_items.ansible_group()).collect();
    group_ids.sort_unstable();
    group_ids.dedup();
    let part_of = |member: &Member| {
        Some((member.host.name.clone(), group_ids.binary_search(&member.include_items.ansible_group()).ok()?))
    };
    let parts: HashMap<Str, usize> = marker.members.iter().filter_map(part_of).collect();
    let stacks = frame::split(above, group_ids.len(), |host| parts.get(&host.name).copied());
    stack.extend(stacks.into_iter().rev().flatten());
}

fn most_careful_setting(batch: &Batch<'_>, task: &Task, members: &Members) -> Result<MergeSetting> {
    let mut most_careful = MergeSetting::Always;
    for member in members.iter() {
        let variable = batch.scope(task, member)?.templar().variable("churten_merge_includes")?;
        let value = variable.unwrap_or_else(|| batch.run().config.get(settings::CHURTEN_MERGE_INCLUDES));
        let setting = match value.to_flag() {
            Some(true) => MergeSetting::Always,
            Some(false) => MergeSetting::Never,
            None if value.as_str() == Some("auto") => MergeSetting::Auto,
            None => {
                let message = format!("churten_merge_includes must be auto, true or false, not {}.", value.repr());
                return Err(Error::failed(message).at(value.origin()));
            }
        };
        most_careful = most_careful.min(setting);
    }
    Ok(most_careful)
}

fn gravest_blocker(batch: &Batch<'_>, loaded: &LoadedInclude<'_>, setting: MergeSetting) -> Option<MergeBlocker> {
    if setting == MergeSetting::Never {
        return Some(MergeBlocker { reason: "churten_merge_includes is false", task: None, is_liftable: false });
    }
    let mut known = batch.merge_blockers.lock();
    let of_group = |group: &Group| {
        let (tasks, member) = loaded.of_group(group)?;
        known.entry(tasks.id).or_insert_with(|| find_merge_blocker(tasks, batch.play, &member.include_items)).clone()
    };
    match loaded.ansible_groups.iter().filter_map(of_group).min_by_key(|blocker| blocker.is_liftable) {
        Some(blocker) if !blocker.is_liftable || setting == MergeSetting::Auto => Some(blocker),
        None if setting == MergeSetting::Auto && include_groups::are_own_names(&loaded.entries) => {
            Some(MergeBlocker { reason: "each host's item is its own name", task: None, is_liftable: true })
        }
        _ => None,
    }
}

/// `may_advise` says that the user has made no choice, and that merging would change the groups.
fn announce_turns(batch: &Batch<'_>, include: &PendingInclude, blocker: &MergeBlocker, may_advise: bool) {
    let run = batch.run();
    let culprit = match &blocker.task {
        Some((title, Some(origin))) => format!(": '{title}' at {origin}"),
        Some((title, None)) => format!(": '{title}'"),
        None => String::new(),
    };
    let reason = format!(
        "'{}' takes hosts with different items in turn, because {}{culprit}.",
        include.shown.name, blocker.reason
    );
    if may_advise && blocker.is_liftable && !run.progress.has_announced_turns.swap(true, Ordering::Relaxed) {
        let message =
            format!("{reason} If that is safe, `churten_merge_includes: true` would merge it, which is faster.");
        run.notice(Notice::new(Level::Info, message).at(include.task.origin()));
    }
    run.say(1, || reason);
}

fn announce_merge(batch: &Batch<'_>, include: &PendingInclude) {
    if !batch.run().progress.has_announced_merge.swap(true, Ordering::Relaxed) {
        let message = "Hosts with different items go through this include together, where Ansible takes them in turn. \
            Set churten_merge_includes to false for Ansible's order.";
        batch.run().notice(Notice::new(Level::Info, message).at(include.task.origin()));
    }
}
