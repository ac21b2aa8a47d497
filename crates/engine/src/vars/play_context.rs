//! A play as its templates see it: its variables, the roles that it exposes and the hosts that are in it.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use churten_playbook::{Play, as_items};
use churten_value::{List, Map, Str, Value};
use parking_lot::{Mutex, RwLock};

use super::play_hosts::{HostList, PlayHosts};
use crate::context::RunContext;
use crate::host::Hosts;
use crate::inherit::RoleExports;

pub(crate) struct PlayContext {
    pub run: Arc<RunContext>,
    /// Every host of the run.
    pub hosts: Arc<Hosts>,
    pub written: Play,
    /// The folder of the playbook that holds the play.
    pub playbook_dir: Arc<Path>,
    /// The collection that holds that playbook.
    pub collection: Option<Str>,
    pub name: RwLock<Str>,
    /// What events call the batch that is running.
    pub batch_id: AtomicU64,
    pub vars: RwLock<Map>,
    pub role_exports: RwLock<Arc<RoleExports>>,
    pub play_hosts: Mutex<PlayHosts>,
    /// The `vars_files` that have been read for the current task, by name. `None` for one that is not there.
    pub vars_files: Mutex<HashMap<Str, Option<Vec<Map>>>>,
    role_ids: Mutex<HashMap<Value, usize>>,
}

impl PlayContext {
    pub fn new(
        run: Arc<RunContext>,
        hosts: Arc<Hosts>,
        written: Play,
        playbook_dir: Arc<Path>,
        collection: Option<Str>,
    ) -> Arc<Self> {
        Arc::new(Self {
            name: RwLock::new(written.name.as_ref().map(Value::to_text).unwrap_or_default()),
            vars: RwLock::new(written.keywords.vars.clone()),
            batch_id: AtomicU64::default(),
            role_exports: RwLock::default(),
            play_hosts: Mutex::default(),
            vars_files: Mutex::default(),
            role_ids: Mutex::default(),
            run,
            hosts,
            written,
            playbook_dir,
            collection,
        })
    }

    /// Before the play starts, its hosts are those that its pattern matches, or all if that is a template.
    pub(super) fn host_names(&self, which: HostList) -> List {
        let mut play_hosts = self.play_hosts.lock();
        if !play_hosts.batch().is_empty() {
            return play_hosts.names(which);
        }
        drop(play_hosts);
        let inventory = self.run.inventory.read();
        let patterns: Vec<String> = as_items(&self.written.hosts).iter().map(Value::to_string).collect();
        let is_known = self.written.hosts.is_plain() && !patterns.is_empty() && which != HostList::RemainingInBatch;
        let pattern = if is_known { patterns.join(",") } else { "all".into() };
        // A bad pattern is reported when the play starts.
        inventory.select(&pattern).unwrap_or_default().into_iter().filter(|name| inventory.in_limit(name)).collect()
    }

    /// One number for all the instances of a role that count as the same.
    pub fn role_id(&self, identity: Value) -> usize {
        let mut ids = self.role_ids.lock();
        let next = ids.len();
        *ids.entry(identity).or_insert(next)
    }
}
