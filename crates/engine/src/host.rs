//! One host's variables and its standing in the play.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use churten_events::Tally;
use churten_value::{Map, Notice, Result, Str};
use parking_lot::Mutex;

use crate::facts;
use crate::run::Run;

pub(crate) struct Host {
    pub name: Str,
    pub standing: Mutex<Standing>,
    variables: Mutex<Variables>,
}

#[derive(Default)]
pub(crate) struct Standing {
    pub tally: Tally,
    /// It runs nothing until a `rescue` or an `always` takes it up.
    pub failed: bool,
    /// It takes no part in later plays, even if it is rescued in this one.
    pub struck: bool,
    pub unreachable: bool,
    pub play: Progress,
}

/// What a host forgets between plays.
#[derive(Default)]
pub(crate) struct Progress {
    /// A `meta` action has ended the play for it.
    pub ended: bool,
    /// It skips to the end of the role.
    pub leaving_role: bool,
    /// It is no longer listed in `ansible_play_hosts`.
    pub removed: bool,
    /// `clear_host_errors` has lifted the failure that an `always` is holding.
    pub forgiven: bool,
    /// The roles in which it has run a task.
    pub roles_begun: BTreeSet<usize>,
    pub roles_completed: BTreeSet<usize>,
    /// Names that are looked up when handlers are flushed.
    pub notifications: Vec<Str>,
    pub handlers_due: BTreeSet<usize>,
    /// The first handler that a flush may run. As in Ansible, one that a failure cut short is resumed by the next.
    pub next_handler: usize,
}

impl Standing {
    /// Whether it could go on, but for a failure.
    pub fn is_present(&self) -> bool {
        !(self.unreachable || self.play.ended || self.play.leaving_role)
    }

    pub fn is_active(&self) -> bool {
        self.is_present() && !self.failed
    }
}

#[derive(Default)]
struct Variables {
    /// The inventory's layers, with the playbook folder and the generation of vars plugins that they were read for.
    inventory: Option<(Arc<Path>, Option<usize>, Vec<Map>)>,
    /// As they were gathered. `None` until the cache has been asked.
    facts: Option<Map>,
    /// As templates see them.
    fact_layer: Map,
    included: Map,
    set: Map,
}

/// A host's own variables, by where they stand among the play's.
pub(crate) struct Layers {
    /// The inventory's, then the facts.
    pub low: Vec<Map>,
    /// From `include_vars`, then from `set_fact` and `register`.
    pub high: [Map; 2],
}

/// Variables that a task gives a host.
#[derive(Clone, Default)]
pub(crate) struct Changes {
    pub facts: Option<Map>,
    pub included: Option<Map>,
    pub set: Option<Map>,
}

impl Changes {
    pub fn is_empty(&self) -> bool {
        self.facts.is_none() && self.included.is_none() && self.set.is_none()
    }

    pub fn add(&mut self, later: &Changes, run: &Run) {
        for (own, later) in [(&mut self.facts, &later.facts), (&mut self.set, &later.set)] {
            if let Some(later) = later {
                own.get_or_insert_default().update(later);
            }
        }
        if let Some(later) = &later.included {
            run.combine(self.included.get_or_insert_default(), later);
        }
    }
}

impl Host {
    pub fn new(name: Str) -> Self {
        Self { name, standing: Mutex::default(), variables: Mutex::default() }
    }

    pub fn is_active(&self) -> bool {
        self.standing.lock().is_active()
    }

    pub fn layers(&self, run: &Run, base: &Arc<Path>) -> Result<Layers> {
        let mut variables = self.variables.lock();
        let mut low = Vec::with_capacity(12);
        let generation = churten_inventory::Plugins::vars_generation(&*run.python);
        match &variables.inventory {
            Some((read_for, read_in, layers)) if Arc::ptr_eq(read_for, base) && *read_in == generation => {
                low.extend_from_slice(layers)
            }
            _ => {
                let layers = run.inventory.read().layers(&self.name, Some(base))?;
                low.extend_from_slice(&layers);
                variables.inventory = Some((base.clone(), generation, layers));
            }
        }
        self.load_facts(&mut variables, run)?;
        low.push(variables.fact_layer.clone());
        Ok(Layers { low, high: [variables.included.clone(), variables.set.clone()] })
    }

    /// Its groups or inventory variables have changed.
    pub fn reread_inventory(&self) {
        self.variables.lock().inventory = None;
    }

    pub fn has_fact(&self, run: &Run, name: &str) -> bool {
        let mut variables = self.variables.lock();
        self.load_facts(&mut variables, run).is_ok() && variables.facts.as_ref().is_some_and(|all| all.is_set(name))
    }

    pub fn clear_facts(&self, run: &Run) -> Result<()> {
        let mut variables = self.variables.lock();
        variables.facts = None;
        run.fact_cache.as_ref().map_or(Ok(()), |cache| cache.remove(&self.name))
    }

    pub fn set(&self, values: &Map) {
        self.variables.lock().set.update(values);
    }

    pub fn apply(&self, changes: &Changes, run: &Run) {
        let mut variables = self.variables.lock();
        if let Some(included) = &changes.included {
            run.combine(&mut variables.included, included);
        }
        if let Some(set) = &changes.set {
            variables.set.update(set);
        }
        if let Some(new) = &changes.facts
            && let Err(error) = self.add_facts(&mut variables, new, run)
        {
            run.notice(Notice::warning(format!("The facts of {} were not cached: {error}", self.name)));
        }
    }

    fn add_facts(&self, variables: &mut Variables, new: &Map, run: &Run) -> Result<()> {
        let loaded = self.load_facts(variables, run);
        let all = variables.facts.get_or_insert_default();
        all.update(new);
        variables.fact_layer = facts::layer(all, run);
        loaded?;
        run.fact_cache.as_ref().map_or(Ok(()), |cache| cache.set(&self.name, all))
    }

    fn load_facts(&self, variables: &mut Variables, run: &Run) -> Result<()> {
        if variables.facts.is_none() {
            let cached = run.fact_cache.as_ref().map(|cache| cache.get(&self.name)).transpose()?;
            variables.fact_layer = facts::layer(variables.facts.insert(cached.flatten().unwrap_or_default()), run);
        }
        Ok(())
    }
}
