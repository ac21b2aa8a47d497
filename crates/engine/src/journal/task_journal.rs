//! One task on one host: whether it is replayed or runs, and the record of what it then does.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::{SystemTime, UNIX_EPOCH};

use churten_events::Status;
use churten_value::{Error, Notice, Result, Str, Value};

use super::entries::{Entry, HostEntry, ItemKey, ItemRecord, TaskEnd, TaskRecord};
use super::fingerprints;
use super::history::Step;
use super::item_record::ending_of;
use super::mending::Relation;
use super::opening::refusal;
use super::run_journal::Journal;
use super::task_identity::digest;
use crate::plan::Builtin;
use crate::render::{HostTask, RenderedTask, TaskVars};
use crate::result::{ActionResult, TaskResult};
use crate::vars::{ReadLog, Scope};

pub(crate) enum TaskStart<'a> {
    Replay(Box<Step>),
    Run(TaskJournal<'a>),
    /// The task only reads what it needs afresh, so it runs and leaves no record.
    RunUnrecorded,
    /// The task is new, and the host had got past its place.
    Skip,
}

pub(crate) struct TaskJournal<'a> {
    journal: &'a Journal,
    host_task: HostTask<'a>,
    /// False for a finished task that runs again, whose record stays.
    pub is_recording: bool,
    earlier_items: HashMap<ItemKey, ItemRecord>,
    unanswered: HashSet<ItemKey>,
    pub reads: Arc<ReadLog>,
}

/// What an earlier run did with an item.
pub(crate) enum EarlierItem<'a> {
    Finished(&'a ItemRecord),
    /// It has changed the host or may have, so a second run of it would not notify its handlers.
    MayHaveChanged,
    Nothing,
}

impl Journal {
    /// An error says what has changed before the place at which the run stopped.
    pub fn begin_task<'a>(&'a self, host_task: HostTask<'a>, scope: &Scope) -> Result<TaskStart<'a>> {
        let task = host_task.task;
        // The user may mend a variable in its file. The tasks that read it are compared one by one.
        if task.is(Builtin::IncludeVars) {
            return Ok(TaskStart::RunUnrecorded);
        }
        let record = self.record_of(task, host_task.failure_handling);
        let name = &host_task.host.name;
        loop {
            let mut hosts = self.hosts.lock();
            let own = hosts.entry(name.clone()).or_default();
            let Some(next) = own.pending.front() else {
                let tasks = self.tasks.lock();
                let is_this = |step: &Step| matches!(tasks.relation(&record, step), Relation::Same | Relation::Mended);
                let continued = own.unfinished.iter().position(is_this);
                let earlier = continued.map(|index| own.unfinished.remove(index));
                own.position += 1;
                drop((tasks, hosts));
                if earlier.as_ref().is_some_and(|step| step.task.digest != record.digest && !step.items.is_empty()) {
                    let message = format!(
                        "The task '{}' has changed. Items that it had finished on a host do not run again.",
                        record.title
                    );
                    host_task.run().notice(Notice::warning(message));
                }
                self.file.append(&Entry::Host(name.to_string(), HostEntry::Task(record, continued)))?;
                return Ok(TaskStart::Run(TaskJournal::new(self, host_task, true, earlier)));
            };
            let relation = self.tasks.lock().relation(&record, next);
            // Under `gathering = smart`, the cache may have had the facts then and lack them now.
            if relation != Relation::Same && task.is(Builtin::GatherFacts) && next.task.action != record.action {
                return Ok(TaskStart::RunUnrecorded);
            }
            refuse_unless_mendable(relation, &record, next, name).map_err(|error| error.at(task.origin()))?;
            if relation == Relation::Added {
                self.note_passed_change(format!("The task '{}' is new.", record.title), name);
                return Ok(TaskStart::Skip);
            }
            let Some(step) = own.take_next() else { continue };
            drop(hosts);
            if relation == Relation::Removed {
                keep_variables(&step, host_task);
                continue;
            }
            return self.take_up(step, relation, host_task, scope);
        }
    }

    fn take_up<'a>(
        &'a self,
        step: Step,
        relation: Relation,
        host_task: HostTask<'a>,
        scope: &Scope,
    ) -> Result<TaskStart<'a>> {
        let name = &host_task.host.name;
        let title = &step.task.title;
        let run_end = self.end_times.get(&step.generation).copied().unwrap_or(0);
        let change = match &step.end {
            Some(end) if relation == Relation::Same => fingerprints::first_change(end, scope, &self.salt, run_end)?,
            _ => None,
        };
        if let Some(change) = &change
            && !step.may_be_mended
        {
            let reason = format!("the {change} has changed since {name} finished the task '{title}', which read it.");
            return Err(refusal(reason).at(host_task.task.origin()));
        }
        if step.must_run_again() {
            return Ok(TaskStart::Run(TaskJournal::new(self, host_task, false, Some(step))));
        }
        if let Some(change) = change {
            self.note_passed_change(format!("The task '{title}' reads the {change}, which has changed."), name);
        } else if relation == Relation::Mended {
            self.note_passed_change(format!("The task '{title}' has changed."), name);
        }
        Ok(TaskStart::Replay(Box::new(step)))
    }

    fn note_passed_change(&self, change: String, host: &Str) {
        self.passed_changes.lock().entry(change).or_default().push(host.clone());
    }
}

fn refuse_unless_mendable(relation: Relation, task: &TaskRecord, next: &Step, host: &str) -> Result<(), Error> {
    let [present, recorded] = [&task.title, &next.task.title];
    Err(refusal(match relation {
        Relation::Same => return Ok(()),
        Relation::Unrelated => format!("{host} has reached the task '{present}', where it had run '{recorded}'."),
        _ if next.may_be_mended => return Ok(()),
        Relation::Mended if next.must_run_again() => return Ok(()),
        Relation::Mended => format!("the task '{recorded}' has changed since {host} finished it."),
        Relation::Added => {
            format!("the task '{present}' is new, and stands before '{recorded}', which {host} has finished.")
        }
        Relation::Removed => format!("the task '{recorded}', which {host} has finished, is no longer there."),
    }))
}

/// What a task did to a host stays when the task is removed, so its facts and its notifications do too.
fn keep_variables(step: &Step, host_task: HostTask<'_>) {
    for item in &step.items {
        let restored = item.restore();
        if restored.delegate.is_none() {
            host_task.host.variables.apply(&restored.result.changes, host_task.run());
        }
        if item.changed {
            host_task.host.progress.lock().notifications.extend(item.notified());
        }
    }
}

impl<'a> TaskJournal<'a> {
    fn new(journal: &'a Journal, host_task: HostTask<'a>, is_recording: bool, earlier: Option<Step>) -> Self {
        let (items, unanswered) = earlier.map(|step| (step.items, step.unanswered)).unwrap_or_default();
        Self {
            journal,
            host_task,
            is_recording,
            earlier_items: items.into_iter().map(|item| (item.key.clone(), item)).collect(),
            unanswered: unanswered.into_iter().collect(),
            reads: Arc::default(),
        }
    }

    /// Items are told apart by their values, so a mended loop may gain, lose or move some.
    pub fn keys_of(&self, items: impl Iterator<Item = Value>) -> Vec<ItemKey> {
        let mut counts = HashMap::new();
        let key_of = |item| {
            let digest = digest(&self.journal.salt, &item);
            let repeats = *counts.entry(digest.clone()).and_modify(|count| *count += 1).or_default();
            ItemKey(digest, repeats)
        };
        items.map(key_of).collect()
    }

    pub fn earlier(&self, key: &ItemKey) -> EarlierItem<'_> {
        match self.earlier_items.get(key) {
            Some(item) if !item.must_run_again => EarlierItem::Finished(item),
            Some(item) if item.changed => EarlierItem::MayHaveChanged,
            None if self.unanswered.contains(key) => EarlierItem::MayHaveChanged,
            _ => EarlierItem::Nothing,
        }
    }

    /// Comes before an item that could change its host is sent.
    pub fn start_item(&self, key: &ItemKey) -> Result<()> {
        if self.is_recording {
            self.journal.file.append_durably(&self.entry(HostEntry::Started(key.clone())))
        } else {
            Ok(())
        }
    }

    pub fn finish_item(
        &self,
        key: &ItemKey,
        index: Option<usize>,
        rendered: &RenderedTask,
        vars: &TaskVars,
        result: &ActionResult,
    ) -> Result<()> {
        let task = self.host_task.task;
        let mut record = ItemRecord::of(key.clone(), index, rendered, vars, result);
        if record.has_secret() && !self.journal.file.is_encrypted() {
            let registered = task.written.register.iter().map(|each| each.name.clone());
            self.journal.withheld_names.lock().extend(registered.chain(record.names_set()));
            record.withhold(!task.written.register.is_empty());
        }
        if !self.is_recording {
            return Ok(());
        }
        if record.must_run_again && result.status() != Status::Skipped {
            let message = format!(
                "The result of '{}' is secret, so the journal leaves it out, and a resumed run runs the task again. \
                 With a vault password, the journal is encrypted and keeps it.",
                task.written_title()
            );
            self.host_task.run().notice(Notice::warning(message));
        }
        self.journal.file.append(&self.entry(HostEntry::Item(record)))
    }

    pub fn finish(&self, result: &TaskResult) -> Result<()> {
        // The run may have stopped between two items.
        if !self.is_recording || self.host_task.run().stop.is_raised() {
            return Ok(());
        }
        let salt = &self.journal.salt;
        let withheld_names = self.journal.withheld_names.lock().clone();
        let end = TaskEnd {
            ending: ending_of(result.status, result.is_ignored),
            variables: fingerprints::of_variables(&self.reads, salt, &withheld_names),
            files: fingerprints::of_files(&self.reads, salt),
            time: SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos() as u64,
        };
        self.journal.file.append(&self.entry(HostEntry::End(end)))
    }

    fn entry(&self, entry: HostEntry) -> Entry {
        Entry::Host(self.host_task.host.name.to_string(), entry)
    }
}
