//! Records what one task does on one host, and knows what an earlier run did with its items.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::{SystemTime, UNIX_EPOCH};

use churten_events::Status;
use churten_value::{Notice, Result, Value};

use super::entries::{Entry, HostEntry, ItemKey, ItemRecord, TaskEnd};
use super::fingerprints;
use super::history::Step;
use super::item_record::ending_of;
use super::run_journal::Journal;
use super::task_identity::digest;
use crate::render::{HostTask, RenderedTask, TaskVars};
use crate::result::{ActionResult, TaskResult};
use crate::vars::ReadLog;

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

impl<'a> TaskJournal<'a> {
    pub(super) fn new(
        journal: &'a Journal,
        host_task: HostTask<'a>,
        is_recording: bool,
        earlier: Option<Step>,
    ) -> Self {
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
