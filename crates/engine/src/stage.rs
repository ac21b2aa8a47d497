//! A play as its templates see it: its variables, the roles that it exposes and the hosts that are in it.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use churten_playbook::{Play, as_items};
use churten_value::{List, Map, Str, Value};
use parking_lot::{Mutex, RwLock};

use crate::host::Host;
use crate::plan::RoleUse;
use crate::run::Run;

pub(crate) struct Stage {
    pub run: Arc<Run>,
    pub play: Play,
    /// The folder of the playbook that holds the play.
    pub base: Arc<Path>,
    /// The collection that holds that playbook.
    pub collection: Option<Str>,
    pub name: RwLock<Str>,
    pub vars: RwLock<Map>,
    pub exports: RwLock<Arc<Exports>>,
    pub roster: Mutex<Roster>,
    /// The `vars_files` that have been read for the current task, by name. `None` for one that is not there.
    pub vars_files: Mutex<HashMap<Str, Option<Vec<Map>>>>,
    role_ids: Mutex<HashMap<Value, usize>>,
}

/// What the play's roles show to all its tasks.
#[derive(Clone, Default)]
pub(crate) struct Exports {
    pub defaults: Map,
    pub vars: Map,
    pub role_names: List,
    pub dependency_names: List,
}

impl Exports {
    pub fn add(&mut self, role: &RoleUse, run: &Run) {
        self.role_names.push(role.role.location.full_name());
        for name in &role.dependency_names {
            if !self.dependency_names.contains(name) {
                self.dependency_names.push(name);
            }
        }
        if role.public {
            run.combine(&mut self.defaults, &role.exported_defaults);
            run.combine(&mut self.vars, &role.exported_vars);
        }
    }
}

#[derive(Default)]
pub(crate) struct Roster {
    all: Vec<Arc<Host>>,
    batch: Vec<Arc<Host>>,
    lists: [Option<List>; 3],
}

#[derive(Clone, Copy)]
pub(crate) enum Hosts {
    All,
    Remaining,
    RemainingInBatch,
}

impl Roster {
    pub fn new(all: Vec<Arc<Host>>, batch: Vec<Arc<Host>>) -> Self {
        Self { all, batch, lists: Default::default() }
    }

    pub fn batch(&self) -> &[Arc<Host>] {
        &self.batch
    }

    pub fn join(&mut self, host: Arc<Host>) {
        if !self.all.iter().any(|known| Arc::ptr_eq(known, &host)) {
            self.all.push(host);
            self.changed();
        }
    }

    /// A host has left the play, or come back.
    pub fn changed(&mut self) {
        self.lists = Default::default();
    }

    fn names(&mut self, which: Hosts) -> List {
        let hosts = if matches!(which, Hosts::RemainingInBatch) { &self.batch } else { &self.all };
        let listed = |host: &&Arc<Host>| {
            let standing = host.standing.lock();
            matches!(which, Hosts::All) || !(standing.play.removed || standing.unreachable)
        };
        let names = || hosts.iter().filter(listed).map(|host| &host.name).collect();
        self.lists[which as usize].get_or_insert_with(names).clone()
    }
}

impl Stage {
    pub fn new(run: Arc<Run>, play: Play, base: Arc<Path>, collection: Option<Str>) -> Arc<Self> {
        Arc::new(Self {
            name: RwLock::new(play.name.as_ref().map(Value::to_text).unwrap_or_default()),
            vars: RwLock::new(play.keywords.vars.clone()),
            exports: RwLock::default(),
            roster: Mutex::default(),
            vars_files: Mutex::default(),
            role_ids: Mutex::default(),
            run,
            play,
            base,
            collection,
        })
    }

    /// Before the play starts, its hosts are those that its pattern matches, or all if that is a template.
    pub fn host_names(&self, which: Hosts) -> List {
        if let Some(mut roster) = Some(self.roster.lock()).filter(|roster| !roster.batch.is_empty()) {
            return roster.names(which);
        }
        let inventory = self.run.inventory.read();
        let written: Vec<String> = as_items(&self.play.hosts).iter().map(Value::to_string).collect();
        let is_known = self.play.hosts.is_plain() && !written.is_empty() && !matches!(which, Hosts::RemainingInBatch);
        let pattern = if is_known { written.join(",") } else { "all".into() };
        // A bad pattern is reported when the play starts.
        inventory.select(&pattern).unwrap_or_default().into_iter().filter(|name| inventory.in_limit(name)).collect()
    }

    /// One number for all the uses of a role that count as the same.
    pub fn role_id(&self, identity: Value) -> usize {
        let mut ids = self.role_ids.lock();
        let next = ids.len();
        *ids.entry(identity).or_insert(next)
    }
}
