//! What the strategies know of one `serial` batch while its hosts go through the play.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use churten_value::{Result, Str};
use parking_lot::{Condvar, Mutex};

use super::frame::{Member, Stack};
use super::handlers::Handlers;
use super::kind::Strategy;
use super::merge_blockers::MergeBlocker;
use super::positions::Positions;
use crate::context::RunContext;
use crate::executor::Executor;
use crate::host::{Host, HostState};
use crate::inherit::IncludeItems;
use crate::plan::{HandlerGroup, Nodes, Task};
use crate::render::{FailureHandling, HostTask};
use crate::vars::{PlayContext, Scope, Viewpoint};

/// What the play says of how its batches run.
#[derive(Clone, Copy)]
pub(crate) struct BatchRules<'a> {
    pub strategy: Strategy,
    pub max_fail_percentage: Option<f64>,
    pub handlers: &'a [HandlerGroup],
}

/// What follows a batch, from the mildest to the gravest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum BatchEnd {
    NextBatch,
    /// `meta: end_play` has run.
    NextPlay,
    /// Too many hosts have failed, so the playbook ends.
    Abort,
}

pub(super) struct Batch<'a> {
    pub play: &'a Arc<PlayContext>,
    pub hosts: &'a [Arc<Host>],
    /// The whole plan.
    pub nodes: &'a Nodes,
    pub rules: BatchRules<'a>,
    pub executor: &'a dyn Executor,
    pub handlers: Mutex<Handlers>,
    pub positions: Mutex<Positions>,
    /// The hosts that have failed for good in this batch.
    pub failed: Mutex<HashSet<Str>>,
    /// How often `meta: clear_host_errors` has run.
    pub errors_cleared: AtomicU64,
    /// By the id of what an include has loaded.
    pub merge_blockers: Mutex<HashMap<u64, Option<MergeBlocker>>>,
    /// How many hosts are in each throttled task, when they do not go in step.
    pub throttled_hosts: Mutex<HashMap<u64, usize>>,
    pub throttle_freed: Condvar,
    pub end: Mutex<BatchEnd>,
}

impl<'a> Batch<'a> {
    pub fn new(
        play: &'a Arc<PlayContext>,
        hosts: &'a [Arc<Host>],
        nodes: &'a Nodes,
        rules: BatchRules<'a>,
        executor: &'a dyn Executor,
    ) -> Self {
        let mut handlers = Handlers::default();
        handlers.add(rules.handlers, &IncludeItems::default());
        Self {
            play,
            hosts,
            nodes,
            rules,
            executor,
            handlers: Mutex::new(handlers),
            positions: Mutex::default(),
            failed: Mutex::default(),
            errors_cleared: AtomicU64::new(0),
            merge_blockers: Mutex::default(),
            throttled_hosts: Mutex::default(),
            throttle_freed: Condvar::new(),
            end: Mutex::new(BatchEnd::NextBatch),
        }
    }

    pub fn run(&self) -> &'a RunContext {
        &self.play.run
    }

    pub fn is_lockstep(&self) -> bool {
        self.rules.strategy.is_lockstep()
    }

    /// A host's variables at a task that has not started.
    pub fn scope(&self, task: &Task, member: &Member) -> Result<Scope> {
        Scope::new(self.play, Viewpoint::of(&member.host, &task.context, &member.include_items))
    }

    pub fn host_task<'t>(
        &'t self,
        task: &'t Arc<Task>,
        shown: &'t Arc<churten_events::Task>,
        member: &'t Member,
    ) -> HostTask<'t> {
        HostTask {
            play: self.play,
            task,
            shown,
            host: &member.host,
            include_items: &member.include_items,
            debugger_vars: None,
            failure_handling: FailureHandling::default(),
            is_skipped: false,
            upcoming: &[],
        }
    }

    /// Whether the host is about to replay this task from the journal.
    pub fn has_finished_earlier(&self, member: &Member, task: &Task) -> bool {
        self.executor.journal().is_some_and(|journal| journal.has_finished(&member.host, task))
    }

    pub fn is_replaying(&self, host: &Host) -> bool {
        self.executor.journal().is_some_and(|journal| journal.is_replaying(host))
    }

    /// How many of the host's tasks the journal has so far.
    pub fn journal_position(&self, host: &Host) -> usize {
        self.executor.journal().map_or(0, |journal| journal.position(host))
    }

    /// Tells the journal of a failure that is no task's result. A resumed run takes the host up at `position`.
    pub fn note_failure(&self, host: &Host, position: usize, handling: FailureHandling) {
        if let Some(Err(error)) = self.executor.journal().map(|journal| journal.note_failure(host, position, handling))
        {
            self.run().stop.raise(Some(error));
        }
    }

    /// The host is no longer in `ansible_play_hosts`.
    pub fn remove_from_play_hosts(&self, host: &Host) {
        self.play.play_hosts.lock().remove(host);
    }

    /// The host takes no part in later plays, and counts towards `max_fail_percentage`.
    pub fn fail_for_good(&self, host: &Host) {
        self.play.hosts.failed.lock().insert(host.name.clone());
        self.failed.lock().insert(host.name.clone());
    }

    pub fn end_with(&self, end: BatchEnd) {
        let mut gravest = self.end.lock();
        *gravest = end.max(*gravest);
    }

    /// What some hosts still have to do when the others have finished.
    pub fn next_postponed_work(&self) -> Option<Stack> {
        let mut positions = self.positions.lock();
        if let Some(stack) = positions.next_sent_back() {
            return Some(stack);
        }
        let (hosts, stack) = positions.next_revived()?;
        if *self.end.lock() == BatchEnd::NextBatch {
            for host in hosts {
                host.change_state(|_| HostState::Running);
            }
        }
        Some(stack)
    }
}
