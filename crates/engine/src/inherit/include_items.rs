//! One host's loop variables, for each looped include that it is inside. Hosts share the included tasks, but not these.

use std::sync::Arc;

use churten_value::{Map, Value};

#[derive(Clone, Default)]
pub(crate) struct IncludeItems(Option<Arc<Layer>>);

struct Layer {
    outer: IncludeItems,
    depth: usize,
    vars: Map,
    /// How the item is shown. There is none outside a run.
    label: Option<Value>,
    ansible_group: u64,
}

impl IncludeItems {
    /// Inside one more include, which is `depth` includes deep.
    #[must_use]
    pub fn within(&self, depth: usize, vars: Map, label: Option<Value>, ansible_group: u64) -> Self {
        Self(Some(Arc::new(Layer { outer: self.clone(), depth, vars, label, ansible_group })))
    }

    /// That of the innermost looped include's item.
    pub fn label(&self) -> Option<Value> {
        self.0.as_ref()?.label.clone()
    }

    /// Equal for the hosts that Ansible would take through the innermost include together.
    pub fn ansible_group(&self) -> u64 {
        self.0.as_ref().map_or(0, |layer| layer.ansible_group)
    }

    pub fn at(&self, depth: usize) -> Option<&Map> {
        self.layers().find(|layer| layer.depth == depth).map(|layer| &layer.vars)
    }

    pub fn defines(&self, name: &str) -> bool {
        self.layers().any(|layer| layer.vars.contains_key(name))
    }

    fn layers(&self) -> impl Iterator<Item = &Layer> {
        std::iter::successors(self.0.as_deref(), |layer| layer.outer.0.as_deref())
    }
}
