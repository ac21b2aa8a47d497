//! The journal of a run, from which a later run resumes. It holds each item's result, and what each task read.
//! A resumed run goes through the playbook from its start, and takes a finished task's results in place of running it.

mod entries;
mod file;
mod fingerprints;
mod history;
mod host_journal;
mod item_record;
mod mending;
mod opening;
mod run_journal;
mod stored_value;
mod task_identity;
mod task_journal;
mod task_start;

pub(crate) use entries::{ItemKey, ItemRecord};
pub(crate) use history::Step;
pub(crate) use run_journal::Journal;
pub(crate) use task_journal::{EarlierItem, TaskJournal};
pub(crate) use task_start::TaskStart;
