//! Lists each place that defines a variable, from the weakest to the strongest. A scope merges many of them into one layer.

use std::collections::HashSet;
use std::sync::Arc;

use churten_value::{Map, Origin, Result, Value};

use super::play_context::PlayContext;
use super::scope::Scope;
use crate::context::RunContext;
use crate::host::{Host, HostLayers};
use crate::inherit::{IncludeVars, RoleInstance, TaskContext};

#[derive(Clone, PartialEq)]
pub struct Definition {
    /// Its step in the order of precedence.
    pub level: String,
    pub origin: Option<Origin>,
    /// As it is written. `None` if it is vaulted.
    pub written: Option<Value>,
}

impl Definition {
    fn find(run: &RunContext, level: String, layer: &Map, name: &str) -> Option<Self> {
        let (key, value) = layer.get_key_value(name)?;
        let origin = key.origin().or(value.origin()).or(layer.origin()).cloned();
        let is_vaulted = leaves(value).iter().any(|leaf| leaf.ciphertext().is_some())
            || origin.as_ref().is_some_and(|origin| run.loader.is_encrypted(&origin.file));
        Some(Self { level, origin, written: (!is_vaulted).then(|| value.clone()) })
    }
}

pub(crate) fn leaves(value: &Value) -> Vec<&Value> {
    match value {
        Value::List(items) | Value::Tuple(items) => items.iter().flat_map(leaves).collect(),
        Value::Map(entries) => entries.values().flat_map(leaves).collect(),
        leaf => vec![leaf],
    }
}

pub(crate) struct Sources<'a> {
    pub play: &'a PlayContext,
    /// Those of the play, with their dependencies.
    pub roles: &'a [Arc<RoleInstance>],
    pub host: &'a Arc<Host>,
    /// What each `-e` gives.
    pub extra: &'a [Map],
    /// Whether tasks have really set the host's variables, as they have when the debugger asks.
    pub is_running: bool,
}

impl Sources<'_> {
    /// The one that the scope uses is last.
    pub fn definitions(&self, name: &str, context: Option<&TaskContext>, scope: &Scope) -> Result<Vec<Definition>> {
        let mut layers = self.layers(name, context, scope)?;
        layers.retain(|(_, layer)| layer.contains_key(name));
        let used = scope.layers_with(name).last().and_then(|layer| layer.get(name));
        let is_used = |(_, layer): &(String, Map)| {
            layer
                .get(name)
                .zip(used)
                .is_some_and(|(value, used)| value.origin() == used.origin() && value.repr() == used.repr())
        };
        if let Some(at) = layers.iter().rposition(is_used) {
            layers[at..].rotate_left(1);
        }
        let run = &self.play.run;
        let mut all: Vec<Definition> =
            layers.into_iter().filter_map(|(level, layer)| Definition::find(run, level, &layer, name)).collect();
        // One definition may stand at several levels, of which the strongest counts.
        let mut seen = HashSet::new();
        all.reverse();
        all.retain(|each| each.origin.as_ref().is_none_or(|origin| origin.line == 0 || seen.insert(origin.clone())));
        all.reverse();
        Ok(all)
    }

    fn layers(&self, name: &str, context: Option<&TaskContext>, scope: &Scope) -> Result<Vec<(String, Map)>> {
        let play = self.play;
        let own = context.and_then(|context| context.role.as_deref());
        let of_roles = |what: &str, files: fn(&RoleInstance) -> &[Map]| -> Vec<(String, Map)> {
            let labelled = |role: &RoleInstance| {
                Vec::from_iter(
                    files(role)
                        .iter()
                        .map(|file| (format!("{what} of role {}", role.role.location.full_name()), file.clone())),
                )
            };
            self.roles(own).into_iter().flat_map(labelled).collect()
        };
        let at = |level: &str, layer: &Map| (level.to_owned(), layer.clone());
        let mut layers = of_roles("defaults", |role| &role.role.defaults);
        layers.extend(play.run.inventory.read().written_layers(&self.host.name, Some(&play.playbook_dir))?);
        let HostLayers { low, high: [included, set] } = self.host.variables.layers(&play.run, &play.playbook_dir)?;
        layers.extend(low.last().map(|facts| at(if self.is_running { "facts" } else { "cached facts" }, facts)));
        layers.push(at("play vars", &play.written.keywords.vars));
        let files = play.vars_files.lock().clone();
        let is_file = |layer: &&Map| files.values().flatten().flatten().any(|file| file.ptr_eq(layer));
        layers.extend(scope.layers_with(name).filter(is_file).map(|file| at("vars_files", file)));
        layers.extend(of_roles("vars", |role| &role.role.vars));
        layers.extend(own.map(|role| at("vars given to a role", &role.vars)).filter(|(_, given)| {
            layers.iter().all(|(_, known)| known.get(name).is_none_or(|value| given.get(name) != Some(value)))
        }));
        layers.extend(context.iter().flat_map(|context| &context.declared).map(|vars| at("block or task vars", vars)));
        if self.is_running {
            layers.push(at("include_vars", &included));
            layers.push(at("set_fact or register", &set));
        }
        layers.extend(own.map(|role| at("role parameters", &role.params)));
        for param in context.iter().flat_map(|context| &context.include_vars) {
            match param {
                IncludeVars::Shared(vars) => layers.push(at("include parameters", vars)),
                IncludeVars::Item(depth) if self.is_running => {
                    layers.extend(scope.shared.include_items.at(*depth).map(|item| at("an include's loop", item)));
                }
                IncludeVars::Item(_) => {}
            }
        }
        layers.extend(self.extra.iter().map(|vars| at("extra vars", vars)));
        Ok(layers)
    }

    /// The roles whose variables a task sees, with its own last.
    fn roles<'r>(&'r self, own: Option<&'r RoleInstance>) -> Vec<&'r RoleInstance> {
        let all = || self.roles.iter().map(|role| &**role);
        let is_shown_by = |role: &RoleInstance, by: &RoleInstance| {
            by.unique_id == role.unique_id || by.dependency_names.contains(&role.role.location.full_name().into())
        };
        let is_seen = |role: &&RoleInstance| {
            all().filter(|by| by.public).chain(own).any(|by| is_shown_by(role, by))
                || own.is_some_and(|own| own.folders.contains(&role.role.location.path))
        };
        all().filter(is_seen).chain(own).collect()
    }
}
