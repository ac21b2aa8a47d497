//! What a journal's entries add up to: the tasks that each host has finished, and where it goes live.

use std::collections::{HashMap, HashSet};

use indexmap::{IndexMap, IndexSet};

use super::entries::{
    Digest, Ending, Entry, Failure, HostEntry, ItemKey, ItemRecord, OnFailure, PlayRecord, RunRecord, TaskEnd,
    TaskRecord,
};

/// One task on one host.
#[derive(Clone)]
pub(crate) struct Step {
    pub(super) task: TaskRecord,
    pub items: Vec<ItemRecord>,
    pub(super) end: Option<TaskEnd>,
    /// The items that were sent to the host, and of which it is not known what they did.
    pub(super) unanswered: IndexSet<ItemKey>,
    /// The finished items of an earlier try, which this one may not have reached.
    inherited: Vec<ItemRecord>,
    /// How many times the run had been resumed.
    pub(super) generation: usize,
    /// It stands at or after the place where some host stopped, so the user may have changed it since.
    pub(super) may_be_mended: bool,
    is_cleared: bool,
}

#[derive(Default)]
pub(super) struct HostHistory {
    pub finished: Vec<Step>,
    /// The tasks at which it stopped, with only their finished items.
    pub unfinished: Vec<Step>,
    /// `None` if it has not stopped, or has stopped between two tasks.
    pub stopped_at: Option<TaskRecord>,
    /// The tasks that it ran after it had stopped, as those of an `always`.
    pub ran_after: Vec<TaskRecord>,
    failures: Vec<Failure>,
    /// The positions of those failures that came between two tasks.
    failed_between: HashSet<usize>,
}

#[derive(Default)]
pub(super) struct History {
    pub run: Option<RunRecord>,
    pub plays: HashMap<usize, PlayRecord>,
    /// The generation in which each task was first loaded.
    pub loaded: HashMap<Digest, usize>,
    pub hosts: IndexMap<String, HostHistory>,
    /// The last play that must be as it was.
    pub first_stopped_play: Option<usize>,
    /// When each generation's last task ended.
    pub end_times: HashMap<usize, u64>,
    pub generation: usize,
    pub prompt_hashes: HashMap<Digest, String>,
    last_host: Option<String>,
}

impl History {
    /// As a run that resumes after these entries sees them.
    pub fn of(entries: &[Entry]) -> Self {
        let mut history = Self::default();
        entries.iter().chain([&Entry::Resumed]).for_each(|entry| history.add(entry));
        history
    }

    fn add(&mut self, entry: &Entry) {
        match entry {
            Entry::Run(run) => self.run = Some(run.clone()),
            Entry::Resumed => self.resume(),
            Entry::Play(play) => drop(self.plays.insert(play.index, play.clone())),
            Entry::Loaded(digests) => {
                for digest in digests {
                    self.loaded.entry(digest.clone()).or_insert(self.generation);
                }
            }
            Entry::PromptHash(answer, hash) => drop(self.prompt_hashes.insert(answer.clone(), hash.clone())),
            Entry::Host(name, entry) => {
                if let HostEntry::End(end) = entry {
                    self.end_times.insert(self.generation, end.time);
                }
                self.hosts.entry(name.clone()).or_default().add(entry, self.generation);
                self.last_host = Some(name.clone());
            }
        }
    }

    fn resume(&mut self) {
        self.generation += 1;
        let mut stops = IndexMap::new();
        for (name, host) in &mut self.hosts {
            // A run that is killed between two tasks leaves no unfinished one.
            if !host.cut() && self.last_host.as_ref() != Some(name) {
                continue;
            }
            let stopped_at = host.stopped_at.as_ref();
            let last = host.finished.last().map(|step| &step.task);
            let Some(task) = stopped_at.or(last) else { continue };
            let in_play = host.finished.iter().filter(|step| step.task.play == task.play);
            let place = (task.play, stopped_at.map(|task| task.digest.clone()), last.map(|task| task.digest.clone()));
            stops.entry(place).or_insert_with(|| in_play.map(|step| step.task.digest.clone()).collect::<HashSet<_>>());
        }
        for ((play, stopped_at, _), passed) in &stops {
            self.first_stopped_play = Some(self.first_stopped_play.map_or(*play, |first| first.min(*play)));
            for host in self.hosts.values_mut() {
                host.allow_mending_from(*play, stopped_at.as_ref(), passed);
            }
        }
    }
}

impl HostHistory {
    fn add(&mut self, entry: &HostEntry, generation: usize) {
        match (entry, self.finished.last_mut()) {
            (HostEntry::Task(task, continued), _) => {
                let earlier = continued.filter(|index| *index < self.unfinished.len());
                let earlier = earlier.map(|index| self.unfinished.remove(index));
                let (inherited, unanswered) = earlier.map(|step| (step.items, step.unanswered)).unwrap_or_default();
                self.finished.push(Step {
                    task: task.clone(),
                    items: Vec::new(),
                    end: None,
                    unanswered,
                    inherited,
                    generation,
                    may_be_mended: false,
                    is_cleared: false,
                });
            }
            (HostEntry::Started(key), Some(step)) => drop(step.unanswered.insert(key.clone())),
            (HostEntry::Item(item), Some(step)) => {
                if item.ending != Ending::Unreachable {
                    step.unanswered.swap_remove(&item.key);
                }
                step.items.push(item.clone());
            }
            (HostEntry::End(end), Some(step)) => {
                // Items that run side by side end in any order.
                step.items.sort_by_key(|item| item.index);
                step.end = Some(end.clone());
            }
            (HostEntry::Failure(failure), _) => {
                if failure.position == self.finished.len() {
                    self.failed_between.insert(failure.position);
                }
                self.failures.push(*failure);
            }
            (HostEntry::Redo, _) => drop(self.finished.pop()),
            (HostEntry::ErrorsCleared, _) => {
                self.finished.iter_mut().for_each(|step| step.is_cleared = true);
                self.failures.clear();
            }
            (_, None) => {}
        }
    }

    /// Forgets all from the place at which the host goes live. False if it has not stopped.
    fn cut(&mut self) -> bool {
        self.stopped_at = None;
        self.ran_after.clear();
        let stopping = self.failures.iter().filter(|failure| failure.on_failure == OnFailure::Stop);
        let own = self.finished.iter().position(Step::stops_host);
        let Some(mut position) = stopping.map(|failure| failure.position).chain(own).min() else {
            return false;
        };
        while let Some(earlier) = self.failure_passed_on_at(position) {
            position = earlier;
        }
        self.failures.retain(|failure| failure.position < position);
        let mut dropped = self.finished.split_off(position.min(self.finished.len())).into_iter();
        let stopped_at = if self.failed_between.contains(&position) { None } else { dropped.next() };
        self.failed_between.retain(|earlier| *earlier < position);
        self.ran_after = dropped.map(|step| step.task).collect();
        self.stopped_at = stopped_at.as_ref().map(|step| step.task.clone());
        if let Some(mut step) = stopped_at
            && step.ending() != Some(Ending::Passed)
        {
            step.keep_finished_items();
            self.unfinished.push(step);
        }
        true
    }

    /// Running a `rescue` that ends in `fail` again would only fail again. What is to be mended is what it rescued.
    fn failure_passed_on_at(&self, position: usize) -> Option<usize> {
        let step = self.finished.get(position)?;
        if !step.task.passes_failure_on || step.ending() != Some(Ending::Failed) {
            return None;
        }
        let is_rescued =
            |step: &Step| step.ending() == Some(Ending::Failed) && step.task.on_failure == OnFailure::Rescue;
        let rescued = self.failures.iter().filter(|failure| failure.on_failure == OnFailure::Rescue);
        let others = rescued.map(|failure| failure.position).filter(|earlier| *earlier <= position);
        let latest = others.chain(self.finished[..position].iter().rposition(is_rescued)).max()?;
        // A host that failed for another's sake may have come straight to the `fail`.
        if latest < position { Some(latest) } else { None }
    }

    /// Some host has stopped in `play`, at a task or between two, and had `passed` these tasks of that play.
    fn allow_mending_from(&mut self, play: usize, stopped_at: Option<&Digest>, passed: &HashSet<Digest>) {
        let steps = &mut self.finished;
        let is_stop = |step: &Step| step.task.play == play && Some(&step.task.digest) == stopped_at;
        let is_before =
            |step: &Step| step.task.play < play || step.task.play == play && passed.contains(&step.task.digest);
        let after_shared = steps.iter().rposition(is_before).map_or(0, |last| last + 1);
        let first = steps.iter().position(is_stop).unwrap_or(after_shared);
        steps[first..].iter_mut().for_each(|step| step.may_be_mended = true);
    }
}

impl Step {
    fn ending(&self) -> Option<Ending> {
        self.end.as_ref().map(|end| end.ending)
    }

    fn stops_host(&self) -> bool {
        match self.ending() {
            None => true,
            Some(Ending::Passed) => false,
            Some(Ending::Failed) => self.task.on_failure == OnFailure::Stop && !self.is_cleared,
            Some(Ending::Unreachable) => !self.is_cleared,
        }
    }

    fn keep_finished_items(&mut self) {
        let reached: HashSet<ItemKey> = self.items.iter().map(|item| item.key.clone()).collect();
        self.items.extend(self.inherited.drain(..).filter(|item| !reached.contains(&item.key)));
        // Such a failure would have been handled, had the run gone on.
        let keeps_failures = self.end.is_none() && self.task.on_failure != OnFailure::Stop;
        self.items.retain(|item| item.ending == Ending::Passed || item.ending == Ending::Failed && keeps_failures);
    }

    pub(super) fn must_run_again(&self) -> bool {
        self.items.iter().any(|item| item.must_run_again)
    }
}
