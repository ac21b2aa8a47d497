//! The journal as the plays and the strategies see it. `task_start.rs` has the part that the executor calls.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use churten_value::{Notice, Result, Str, Value, map};
use churten_vault::secrets;
use parking_lot::Mutex;

use super::entries::{Digest, Entry, Failure, HostEntry, OnFailure, PlayRecord, TaskRecord};
use super::file::JournalFile;
use super::host_journal::HostJournal;
use super::mending::{LoadedTasks, Relation};
use super::opening::{self, refusal};
use super::task_identity::{as_written, digest};
use crate::context::{JournalOptions, RunContext, list_hosts};
use crate::host::Host;
use crate::plan::{Builtin, HandlerGroup, Node, Task, tasks_in};
use crate::render::FailureHandling;
use crate::vars::PlayContext;

pub(crate) struct Journal {
    pub(super) file: JournalFile,
    pub(super) salt: String,
    pub(super) hosts: Mutex<HashMap<Str, HostJournal>>,
    pub(super) tasks: Mutex<LoadedTasks>,
    /// The variables that come from tasks which must run again.
    pub(super) withheld_names: Mutex<HashSet<Str>>,
    /// By generation.
    pub(super) end_times: HashMap<usize, u64>,
    /// Each change of the playbook that some hosts had got past, with those hosts.
    pub(super) passed_changes: Mutex<indexmap::IndexMap<String, Vec<Str>>>,
    generation: usize,
    prompt_hashes: HashMap<Digest, String>,
    earlier_plays: HashMap<usize, PlayRecord>,
    first_stopped_play: Option<usize>,
    play_count: AtomicUsize,
}

impl Journal {
    pub fn open(options: &JournalOptions, run: &RunContext) -> Result<Self> {
        let (file, record, history) = opening::open(options, run)?;
        run.progress.host_order.lock().seed(record.order_seed);
        let hosts = history.hosts.into_iter().map(|(name, host)| (name.into(), HostJournal::resuming(host)));
        Ok(Self {
            file,
            salt: record.salt,
            hosts: Mutex::new(hosts.collect()),
            tasks: Mutex::new(LoadedTasks { generations: history.loaded, ..LoadedTasks::default() }),
            withheld_names: Mutex::default(),
            end_times: history.end_times,
            passed_changes: Mutex::default(),
            generation: history.generation,
            prompt_hashes: history.prompt_hashes,
            earlier_plays: history.plays,
            first_stopped_play: history.first_stopped_play,
            play_count: AtomicUsize::new(0),
        })
    }

    /// A journal that `is_complete` has nothing left to resume.
    pub fn close(&self, run: &RunContext, is_complete: bool) -> Result<()> {
        for (change, hosts) in self.passed_changes.lock().drain(..) {
            let hosts = list_hosts(hosts.iter().map(Str::as_str));
            let message = format!("{change} It did not run for {hosts}, which had got past that place.");
            run.notice(Notice::warning(message));
        }
        self.file.close(is_complete)
    }

    /// The `hash` of a prompt's answer has a random salt. The same answer gets the hash that it had in the earlier run.
    pub fn steady_hash(&self, name: &str, answer: &Value, hash: Str) -> Result<Str> {
        let asked = map! { "play" => self.play_count.load(Ordering::Relaxed), "name" => name, "answer" => answer };
        let key = digest(&self.salt, &asked.into());
        if let Some(earlier) = self.prompt_hashes.get(&key) {
            return Ok(earlier.as_str().into());
        }
        self.file.queue(&Entry::PromptHash(key, hash.to_string()))?;
        Ok(hash)
    }

    /// Refuses a play that is not the one which the journal has in this place, or that has other hosts.
    pub fn begin_play(&self, play: &PlayContext, hosts: &[Arc<Host>]) -> Result<()> {
        let index = self.play_count.fetch_add(1, Ordering::Relaxed);
        let written = Value::from(vec![play.written.name.clone(), Some(play.written.hosts.clone())]);
        let hosts = hosts.iter().map(|host| host.name.to_string()).collect();
        let record = PlayRecord { index, digest: digest(&self.salt, &written), hosts };
        if let Some(earlier) = self.earlier_plays.get(&index)
            && let Some(change) = self.change_of_play(earlier, &record)
        {
            return Err(refusal(format!("the play '{}' {change}.", play.name.read())).at(&play.written.origin));
        }
        let mut tasks = self.tasks.lock();
        *tasks = LoadedTasks { generations: std::mem::take(&mut tasks.generations), ..LoadedTasks::default() };
        self.file.queue(&Entry::Play(record))
    }

    fn change_of_play(&self, earlier: &PlayRecord, present: &PlayRecord) -> Option<String> {
        let is_in_play = |host: &HostJournal| host.pending.iter().any(|step| step.task.play == present.index);
        if earlier.digest != present.digest && self.hosts.lock().values().any(is_in_play) {
            return Some("stands where a play with another name or host pattern has run".into());
        }
        // What the resumed hosts do may bring other hosts into a later play.
        if self.first_stopped_play.is_none_or(|first| present.index > first) {
            return None;
        }
        let only_in = |one: &PlayRecord, other: &PlayRecord| {
            let others: HashSet<&String> = other.hosts.iter().collect();
            list_hosts(one.hosts.iter().filter(|host| !others.contains(host)).map(String::as_str))
        };
        match (only_in(present, earlier), only_in(earlier, present)) {
            (added, _) if !added.is_empty() => Some(format!("now also has {added}")),
            (_, removed) if !removed.is_empty() => Some(format!("no longer has {removed}")),
            _ if earlier.hosts != present.hosts => Some("now has its hosts in another order".into()),
            _ => None,
        }
    }

    /// Takes note of a plan or of an included file, before any host enters it.
    pub fn add_tasks(&self, nodes: &[Node], handlers: &[HandlerGroup]) -> Result<()> {
        let mut tasks = self.tasks.lock();
        let mut new = Vec::new();
        for task in tasks_in(nodes).into_iter().chain(handlers.iter().flatten()) {
            if tasks.digests.contains_key(&task.id) {
                continue;
            }
            let digest = self.digest_of(task);
            if !tasks.generations.contains_key(&digest) {
                tasks.generations.insert(digest.clone(), self.generation);
                new.push(digest.clone());
            }
            tasks.present_digests.insert(digest.clone());
            tasks.present_titles.insert(title_of(task));
            tasks.digests.insert(task.id, digest);
        }
        if new.is_empty() { Ok(()) } else { self.file.queue(&Entry::Loaded(new)) }
    }

    fn digest_of(&self, task: &Task) -> Digest {
        digest(&self.salt, &as_written(task))
    }

    /// A task that the debugger has changed counts as the one that is written.
    pub(super) fn record_of(&self, task: &Task, handling: FailureHandling) -> TaskRecord {
        let known = self.tasks.lock().digests.get(&task.id).cloned();
        TaskRecord {
            play: self.play_count.load(Ordering::Relaxed).saturating_sub(1),
            digest: known.unwrap_or_else(|| self.digest_of(task)),
            title: title_of(task),
            is_named: task.written.name.is_some(),
            action: task.action.shortest_name.to_string(),
            on_failure: on_failure(handling),
            passes_failure_on: handling.is_in_rescue && (task.is(Builtin::Fail) || task.is(Builtin::Assert)),
        }
    }

    /// Whether the host has finished tasks left to replay.
    pub fn is_replaying(&self, host: &Host) -> bool {
        self.hosts.lock().get(&host.name).is_some_and(|own| !own.pending.is_empty())
    }

    /// Whether the next of those is one whose result the journal lacks.
    pub fn must_run_again(&self, host: &Host) -> bool {
        self.hosts.lock().get(&host.name).and_then(|own| own.pending.front()).is_some_and(|step| step.must_run_again())
    }

    /// Whether this is the next task that the host is to replay.
    pub fn has_finished(&self, host: &Host, task: &Task) -> bool {
        let record = self.record_of(task, FailureHandling::default());
        let hosts = self.hosts.lock();
        let Some(next) = hosts.get(&host.name).and_then(|own| own.pending.front()) else { return false };
        matches!(self.tasks.lock().relation(&record, next), Relation::Same | Relation::Mended)
    }

    /// How many of the host's tasks stand before its next one.
    pub fn position(&self, host: &Host) -> usize {
        self.hosts.lock().get(&host.name).map_or(0, |own| own.position)
    }

    /// The host has failed, though no task's result says so. To mend that, it has to go live at `position`.
    pub fn note_failure(&self, host: &Host, position: usize, handling: FailureHandling) -> Result<()> {
        self.note_if_live(host, HostEntry::Failure(Failure { position, on_failure: on_failure(handling) }))
    }

    pub fn note_errors_cleared(&self, host: &Host) -> Result<()> {
        self.note_if_live(host, HostEntry::ErrorsCleared)
    }

    /// The result of the host's last task no longer counts.
    pub fn note_redo(&self, host: &Host, task: &Task) -> Result<()> {
        if task.is(Builtin::IncludeVars) || self.is_replaying(host) {
            return Ok(());
        }
        self.hosts.lock().entry(host.name.clone()).and_modify(|own| own.position = own.position.saturating_sub(1));
        self.note_if_live(host, HostEntry::Redo)
    }

    /// What happens to a host while it replays must not cost it the tasks that it has finished.
    fn note_if_live(&self, host: &Host, entry: HostEntry) -> Result<()> {
        if self.is_replaying(host) { Ok(()) } else { self.file.append(&Entry::Host(host.name.to_string(), entry)) }
    }
}

fn title_of(task: &Task) -> String {
    secrets::mask(&task.written_title()).into_owned()
}

fn on_failure(handling: FailureHandling) -> OnFailure {
    if handling.is_retried {
        OnFailure::Retry
    } else if handling.has_rescue {
        OnFailure::Rescue
    } else {
        OnFailure::Stop
    }
}
