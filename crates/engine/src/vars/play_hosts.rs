//! The hosts that are in a play, as `ansible_play_hosts` and its kin list them.

use std::collections::HashSet;
use std::sync::Arc;

use churten_value::{List, Str};

use crate::host::{Host, HostState};

#[derive(Default)]
pub(crate) struct PlayHosts {
    all: Vec<Arc<Host>>,
    batch: Vec<Arc<Host>>,
    /// The hosts that have failed or ended their play, and are no longer listed.
    removed: HashSet<Str>,
    /// Each [`HostList`], once it has been read.
    lists: [Option<List>; 3],
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum HostList {
    All,
    Remaining,
    RemainingInBatch,
}

impl PlayHosts {
    pub fn begin_play(&mut self, failed_earlier: HashSet<Str>) {
        *self = Self { removed: failed_earlier, ..Self::default() };
    }

    pub fn begin_batch(&mut self, all: &[Arc<Host>], batch: &[Arc<Host>]) {
        self.all = all.to_vec();
        self.batch = batch.to_vec();
        self.forget_lists();
    }

    pub fn add(&mut self, host: Arc<Host>) {
        if !self.all.iter().any(|known| Arc::ptr_eq(known, &host)) {
            self.all.push(host);
            self.forget_lists();
        }
    }

    pub fn remove(&mut self, host: &Host) {
        self.removed.insert(host.name.clone());
        self.forget_lists();
    }

    /// A host has come or gone, or is no longer unreachable.
    pub fn forget_lists(&mut self) {
        self.lists = Default::default();
    }

    pub(super) fn batch(&self) -> &[Arc<Host>] {
        &self.batch
    }

    pub(super) fn names(&mut self, which: HostList) -> List {
        let hosts = if which == HostList::RemainingInBatch { &self.batch } else { &self.all };
        let is_listed = |host: &&Arc<Host>| {
            which == HostList::All || !(self.removed.contains(&host.name) || host.state() == HostState::Unreachable)
        };
        let names = || hosts.iter().filter(is_listed).map(|host| &host.name).collect();
        self.lists[which as usize].get_or_insert_with(names).clone()
    }
}
