//! Tells how a task that a host has reached stands to one in the journal, when the playbook may have been edited.

use std::collections::{HashMap, HashSet};

use super::entries::{Digest, TaskRecord};
use super::history::Step;

#[derive(Default)]
pub(super) struct LoadedTasks {
    /// The generation in which each task of this run or an earlier one was first loaded.
    pub generations: HashMap<Digest, usize>,
    /// By the id of each task that the present play has loaded.
    pub digests: HashMap<u64, Digest>,
    pub present_digests: HashSet<Digest>,
    pub present_titles: HashSet<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Relation {
    Same,
    /// The task is the recorded one, after an edit.
    Mended,
    /// The task has been added before the recorded one.
    Added,
    /// The recorded task is no longer in the playbook.
    Removed,
    /// Both were there before and still are, so the host has taken another way.
    Unrelated,
}

impl LoadedTasks {
    pub fn relation(&self, task: &TaskRecord, step: &Step) -> Relation {
        let recorded = &step.task;
        if task.digest == recorded.digest && task.play == recorded.play {
            return Relation::Same;
        }
        let is_new = self.generations.get(&task.digest).is_none_or(|generation| *generation > step.generation);
        let is_in_this_play = recorded.play == task.play;
        let is_gone = recorded.play < task.play || is_in_this_play && !self.present_digests.contains(&recorded.digest);
        let has_namesake = recorded.is_named && self.present_titles.contains(&recorded.title);
        let is_alike = if has_namesake { task.title == recorded.title } else { task.action == recorded.action };
        match (is_new, is_gone) {
            (true, true) if is_in_this_play && is_alike => Relation::Mended,
            (true, true) if !is_in_this_play => Relation::Removed,
            (true, _) => Relation::Added,
            (false, true) => Relation::Removed,
            (false, false) => Relation::Unrelated,
        }
    }
}
