//! Every host that a run has met, whether or not the inventory has it.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use churten_value::Str;
use parking_lot::{Mutex, RwLock};

use super::state::{HostProgress, HostState};
use super::variables::HostVariables;

pub(crate) struct Host {
    pub name: Str,
    pub progress: Mutex<HostProgress>,
    pub variables: HostVariables,
}

impl Host {
    pub fn state(&self) -> HostState {
        self.progress.lock().state
    }

    /// Applies one of the transitions of [`HostState`].
    pub fn change_state(&self, transition: impl FnOnce(HostState) -> HostState) {
        let mut progress = self.progress.lock();
        progress.state = transition(progress.state);
    }
}

#[derive(Default)]
pub(crate) struct Hosts {
    by_name: RwLock<HashMap<Str, Arc<Host>>>,
    /// The hosts that take no part in later plays, even if they are rescued in this one.
    pub failed: Mutex<HashSet<Str>>,
}

impl Hosts {
    pub fn named(&self, name: &str) -> Arc<Host> {
        if let Some(host) = self.by_name.read().get(name) {
            return host.clone();
        }
        let new_host = |name: &Str| {
            Arc::new(Host {
                name: name.clone(),
                progress: Mutex::default(),
                variables: HostVariables::new(name.clone()),
            })
        };
        self.by_name.write().entry(name.into()).or_insert_with_key(new_host).clone()
    }

    /// Every host that has been in a play or been looked at.
    pub fn all(&self) -> Vec<Arc<Host>> {
        self.by_name.read().values().cloned().collect()
    }

    /// Whether a host has failed for good or is unreachable.
    pub fn is_lost(&self, host: &Host) -> bool {
        host.state() == HostState::Unreachable || self.failed.lock().contains(&host.name)
    }
}
