//! A host's own variables: the inventory's, its facts, and what its tasks have set.

use std::path::Path;
use std::sync::Arc;

use churten_value::{Map, Notice, Result, Str, Value};
use parking_lot::Mutex;

use super::facts;
use crate::context::RunContext;

pub(crate) struct HostVariables {
    host_name: Str,
    stored: Mutex<Stored>,
}

#[derive(Default)]
struct Stored {
    inventory: Option<InventoryLayers>,
    /// As they were gathered. `None` until the cache has been asked.
    facts: Option<Map>,
    /// As templates see them.
    fact_layer: Map,
    included: Map,
    set: Map,
}

/// They hold for one playbook's folder, and for one generation of the vars plugins.
struct InventoryLayers {
    playbook_dir: Arc<Path>,
    generation: Option<usize>,
    layers: Vec<Map>,
}

/// A host's variables, by where they stand among the play's.
pub(crate) struct HostLayers {
    /// The inventory's, then the facts.
    pub low: Vec<Map>,
    /// From `include_vars`, then from `set_fact` and `register`.
    pub high: [Map; 2],
}

/// Variables that a task gives a host.
#[derive(Clone, Default)]
pub(crate) struct VariableChanges {
    pub facts: Option<Map>,
    pub included: Option<Map>,
    pub set: Option<Map>,
}

impl VariableChanges {
    pub fn is_empty(&self) -> bool {
        self.facts.is_none() && self.included.is_none() && self.set.is_none()
    }

    pub fn add(&mut self, later: &Self, run: &RunContext) {
        if let Some(facts) = &later.facts {
            self.facts.get_or_insert_default().update(facts);
        }
        if let Some(set) = &later.set {
            self.set.get_or_insert_default().update(set);
        }
        if let Some(included) = &later.included {
            run.combine(self.included.get_or_insert_default(), included);
        }
    }
}

impl HostVariables {
    pub(super) fn new(host_name: Str) -> Self {
        Self { host_name, stored: Mutex::default() }
    }

    pub fn layers(&self, run: &RunContext, playbook_dir: &Arc<Path>) -> Result<HostLayers> {
        let mut stored = self.stored.lock();
        let mut low = Vec::with_capacity(12);
        let generation = churten_inventory::Plugins::vars_generation(&*run.python);
        match &stored.inventory {
            Some(known) if Arc::ptr_eq(&known.playbook_dir, playbook_dir) && known.generation == generation => {
                low.extend_from_slice(&known.layers);
            }
            _ => {
                let layers = run.inventory.read().layers(&self.host_name, &[playbook_dir])?;
                low.extend_from_slice(&layers);
                stored.inventory = Some(InventoryLayers { playbook_dir: playbook_dir.clone(), generation, layers });
            }
        }
        self.load_facts(&mut stored, run)?;
        low.push(stored.fact_layer.clone());
        Ok(HostLayers { low, high: [stored.included.clone(), stored.set.clone()] })
    }

    /// The same, with the `group_vars` and `host_vars` of other folders in place of the playbook's.
    pub fn layers_from(&self, run: &RunContext, folders: &[&Path]) -> Result<HostLayers> {
        let mut stored = self.stored.lock();
        let mut low = run.inventory.read().layers(&self.host_name, folders)?;
        self.load_facts(&mut stored, run)?;
        low.push(stored.fact_layer.clone());
        Ok(HostLayers { low, high: [stored.included.clone(), stored.set.clone()] })
    }

    /// The host's groups or inventory variables have changed.
    pub fn reread_inventory(&self) {
        self.stored.lock().inventory = None;
    }

    /// A cache that cannot be read has no fact. The host's next task reports why.
    pub fn has_fact(&self, run: &RunContext, name: &str) -> bool {
        let mut stored = self.stored.lock();
        self.load_facts(&mut stored, run).is_ok() && stored.facts.as_ref().is_some_and(|all| all.is_set(name))
    }

    /// Whether a variable has this value as a fact, or from `set_fact` or `register`.
    pub fn has_from_task(&self, name: &str, value: &Value) -> bool {
        let stored = self.stored.lock();
        [&stored.set, &stored.fact_layer].iter().any(|layer| layer.get(name) == Some(value))
    }

    pub fn clear_facts(&self, run: &RunContext) -> Result<()> {
        let mut stored = self.stored.lock();
        stored.facts = None;
        run.fact_cache.as_ref().map_or(Ok(()), |cache| cache.remove(&self.host_name))
    }

    /// As `set_fact` and `register` do.
    pub fn set(&self, values: &Map) {
        self.stored.lock().set.update(values);
    }

    pub fn apply(&self, changes: &VariableChanges, run: &RunContext) {
        for variables in changes.included.iter().chain(&changes.set) {
            run.warn_of_reserved_variables(variables.keys());
        }
        let mut stored = self.stored.lock();
        if let Some(included) = &changes.included {
            run.combine(&mut stored.included, included);
        }
        if let Some(set) = &changes.set {
            stored.set.update(set);
        }
        if let Some(new) = &changes.facts
            && let Err(error) = self.add_facts(&mut stored, new, run)
        {
            run.notice(Notice::warning(format!("The facts of {} were not cached: {error}", self.host_name)));
        }
    }

    fn add_facts(&self, stored: &mut Stored, new: &Map, run: &RunContext) -> Result<()> {
        let loaded = self.load_facts(stored, run);
        let all = stored.facts.get_or_insert_default();
        all.update(new);
        stored.fact_layer = facts::layer(all, run);
        loaded?;
        run.fact_cache.as_ref().map_or(Ok(()), |cache| cache.set(&self.host_name, all))
    }

    fn load_facts(&self, stored: &mut Stored, run: &RunContext) -> Result<()> {
        if stored.facts.is_some() {
            return Ok(());
        }
        let cached = match &run.fact_cache {
            Some(cache) => cache.get(&self.host_name)?.unwrap_or_default(),
            None => Map::new(),
        };
        stored.fact_layer = facts::layer(&cached, run);
        stored.facts = Some(cached);
        Ok(())
    }
}
