//! The variables that a template sees: shared layers in precedence order, searched by name and never merged.

mod gate;
mod hostvars;
mod magic;
mod progress;
mod vars_files;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use churten_builtins::Templar;
use churten_value::{Map, Notice, Result, Str, Value};
use indexmap::IndexSet;

pub(crate) use gate::{Gate, Reach};
pub(crate) use progress::TaskProgress;

use crate::host::Host;
use crate::plan::{Items, Param, Place};
use crate::stage::{Exports, Stage};

#[derive(Clone)]
pub(crate) struct Scope {
    base: Arc<Base>,
    /// The variables of the task's own loop.
    pub item: Option<Map>,
    /// What the task has done so far.
    pub progress: Option<Arc<TaskProgress>>,
    /// Whether it has the variables that say how the host is reached, where nothing defines them.
    pub sees_link: bool,
    pub gate: Gate,
    pub action: Option<Str>,
    /// In a delegate's scope, the host for which the task runs.
    pub on_behalf_of: Option<Str>,
    pub delegate: Option<Arc<Scope>>,
    /// Set when a variable is read that an enclosing include's loop gives.
    pub item_read: Option<Arc<AtomicBool>>,
    /// The `register` expressions that are being worked out.
    projecting: Vec<Str>,
}

struct Base {
    stage: Arc<Stage>,
    /// `None` within `hostvars`, which knows nothing of the play.
    exports: Option<Arc<Exports>>,
    host: Option<Arc<Host>>,
    place: Option<Arc<Place>>,
    items: Items,
    /// From low to high.
    layers: Vec<Map>,
}

/// Whose variables a scope has, and where in the play it stands.
#[derive(Default)]
pub(crate) struct View<'a> {
    pub host: Option<&'a Arc<Host>>,
    pub place: Option<&'a Arc<Place>>,
    pub items: Items,
    /// In place of the play's own, while roles are still being added.
    pub exports: Option<Arc<Exports>>,
}

impl Scope {
    pub fn new(stage: &Arc<Stage>, view: View<'_>) -> Result<Self> {
        let run = &stage.run;
        let exports = view.exports.unwrap_or_else(|| stage.exports.read().clone());
        let role = view.place.and_then(|place| place.role.as_ref());
        let own = view.host.map(|host| host.layers(run, &stage.base)).transpose()?;
        let (mut layers, high) = own.map(|own| (own.low, Some(own.high))).unwrap_or_default();
        layers.splice(0..0, [&exports.defaults].into_iter().chain(role.map(|role| &role.defaults)).cloned());
        layers.push(stage.vars.read().clone());
        let scope = |layers, place: Option<&Arc<Place>>| {
            let (host, place, items) = (view.host.cloned(), place.cloned(), view.items.clone());
            Self::over(Base { stage: stage.clone(), exports: Some(exports.clone()), host, place, items, layers })
        };
        for alternatives in &stage.play.vars_files {
            let so_far = || scope([&layers[..], std::slice::from_ref(&run.options.extra_vars)].concat(), None);
            let read = vars_files::read(stage, alternatives, view.host.filter(|_| view.place.is_some()), so_far)?;
            layers.extend(read);
        }
        layers.push(exports.vars.clone());
        layers.extend(role.map(|role| role.vars.clone()));
        layers.extend(view.place.map(|place| place.vars.clone()));
        layers.extend(high.into_iter().flatten());
        layers.extend(role.map(|role| role.params.clone()));
        for param in view.place.iter().flat_map(|place| &place.params) {
            layers.extend(match param {
                Param::Shared(vars) => Some(vars.clone()),
                Param::Item(depth) => view.items.at(*depth).cloned(),
            });
        }
        layers.push(run.options.extra_vars.clone());
        Ok(scope(layers, view.place))
    }

    /// What `hostvars` gives for a host.
    fn of_host(stage: &Arc<Stage>, host: Arc<Host>) -> Result<Self> {
        let own = host.layers(&stage.run, &stage.base)?;
        let mut layers = own.low;
        layers.extend(own.high);
        layers.push(stage.run.options.extra_vars.clone());
        let (stage, items) = (stage.clone(), Items::default());
        Ok(Self::over(Base { stage, exports: None, host: Some(host), place: None, items, layers }))
    }

    fn over(mut base: Base) -> Self {
        base.layers.retain(|layer| !layer.is_empty());
        Self {
            base: Arc::new(base),
            item: None,
            progress: None,
            sees_link: false,
            gate: Gate::Open,
            action: None,
            on_behalf_of: None,
            delegate: None,
            item_read: None,
            projecting: Vec::new(),
        }
    }

    /// The same place in the play, with another host's variables.
    pub fn for_delegate(&self, host: &Arc<Host>) -> Result<Self> {
        let view =
            View { host: Some(host), place: self.base.place.as_ref(), items: self.base.items.clone(), exports: None };
        let on_behalf_of = self.base.host.as_ref().map(|host| host.name.clone());
        Ok(Self {
            item: self.item.clone(),
            gate: self.gate.clone(),
            on_behalf_of,
            sees_link: true,
            ..Self::new(&self.base.stage, view)?
        })
    }

    /// Each layer that defines a variable, from low to high.
    pub fn layers_with(&self, name: &str) -> impl Iterator<Item = &Map> {
        self.base.layers.iter().filter(move |layer| layer.contains_key(name))
    }

    pub fn templar(&self) -> Templar {
        Templar::new(&self.base.stage.run.runtime, Arc::new(self.clone()))
    }

    pub fn host(&self) -> Option<&Arc<Host>> {
        self.base.host.as_ref()
    }

    /// A variable that the user or a task has set, not rendered. It leaves out those that we provide.
    pub fn defined(&self, name: &str) -> Result<Option<Value>> {
        Ok(self.of_task(name)?.or_else(|| self.in_layers(name)))
    }

    fn of_task(&self, name: &str) -> Result<Option<Value>> {
        if let Some(value) = self.item.as_ref().and_then(|item| item.get(name)) {
            return Ok(Some(value.clone()));
        }
        self.progress.as_ref().map_or(Ok(None), |progress| progress.variable(name, self))
    }

    fn in_layers(&self, name: &str) -> Option<Value> {
        if let Some(read) = &self.item_read
            && self.base.items.defines(name)
        {
            read.store(true, Ordering::Relaxed);
        }
        let mut found = self.base.layers.iter().rev().filter_map(|layer| layer.get(name));
        match found.next()? {
            Value::Map(top) if self.base.stage.run.defaults.merge_hashes => {
                let below = found.map_while(Value::as_map).collect::<Vec<_>>();
                let merge = |low: Map, high: &Map| churten_builtins::combine(&low, high, true);
                Some(below.into_iter().rev().chain([top]).fold(Map::new(), merge).into())
            }
            value => Some(value.clone()),
        }
    }
}

impl churten_builtins::Scope for Scope {
    fn variable(&self, name: &str) -> Result<Option<Value>> {
        if let Some(value) = self.of_task(name)? {
            return Ok(Some(value));
        }
        match self.magic(name).or_else(|| self.in_layers(name)) {
            None => self.fallback(name),
            found => Ok(found),
        }
    }

    fn variable_names(&self) -> Vec<Str> {
        // Which names are set depends on what earlier items registered.
        let _ = self.gate.results();
        let carried = self.progress.as_ref().map(|progress| progress.names()).unwrap_or_default();
        let layers = self.base.layers.iter().chain(&self.item);
        let mut names: IndexSet<Str> = layers.flat_map(|layer| layer.keys().map(Value::to_text)).collect();
        names.extend(self.provided_names().chain(carried));
        names.into_iter().collect()
    }

    fn observe_world(&self) -> Result<()> {
        self.gate.world()
    }

    fn observe_file(&self, _path: &Path) -> Result<()> {
        self.gate.file()
    }

    fn notice(&self, notice: Notice) {
        self.base.stage.run.notice(notice);
    }

    fn search_path(&self) -> Vec<PathBuf> {
        let mut folders = self.base.place.as_ref().map(|place| place.search_path()).unwrap_or_default();
        if !folders.iter().any(|folder| **folder == *self.base.stage.base) {
            folders.push(self.base_dir());
        }
        folders
    }

    fn base_dir(&self) -> PathBuf {
        self.base.stage.base.to_path_buf()
    }

    fn action(&self) -> Option<Str> {
        self.action.clone()
    }

    fn hosts_matching(&self, patterns: &[Str]) -> Result<Vec<Str>> {
        self.base.stage.run.inventory.read().select_any(patterns)
    }
}
