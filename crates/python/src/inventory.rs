//! Lends the inventory the plugins that are written in Python: sources, variables and fact caches.

use std::path::Path;
use std::sync::atomic::Ordering;

use churten_config::{PluginName, settings};
use churten_inventory::{Context, PluginError, Plugins, Stage};
use churten_value::{Error, Map, Result, Value, map};

use crate::{CallError, Python, PythonCall};

impl Python {
    fn ask(&self, function: &str, arguments: Map) -> Result<Value, CallError> {
        let session = self.inventory_session.lock();
        self.call(PythonCall { function, arguments, session: Some(&session), ..PythonCall::default() })
    }

    /// A vaulted value comes back encrypted, so that only a run which reads it needs its password.
    fn with_vaulted(&self, value: &Value) -> Value {
        match value {
            Value::List(items) => items.iter().map(|item| self.with_vaulted(item)).collect(),
            Value::Map(entries) if entries.contains_key("__ansible_vault") => {
                self.loader.adopt(value, false, &churten_value::Origin::new(Path::new("<plugin>"), 0, 0))
            }
            Value::Map(entries) => {
                entries.iter().map(|(key, item)| (key, self.with_vaulted(item))).collect::<Map>().into()
            }
            other => other.clone(),
        }
    }

    /// The first that is enabled by name or lies in one of the user's folders.
    fn first_vars_plugin(&self) -> Option<String> {
        let is_native = |name: &str| matches!(PluginName::shortest(name), "" | "host_group_vars");
        let enabled = self.config.list(settings::VARIABLE_PLUGINS_ENABLED).into_iter().find(|name| !is_native(name));
        enabled.or_else(|| {
            Some(
                self.folders
                    .files(&self.config, "vars", settings::DEFAULT_VARS_PLUGIN_PATH)
                    .first()?
                    .display()
                    .to_string(),
            )
        })
    }
}

impl From<CallError> for PluginError {
    fn from(error: CallError) -> Self {
        match error {
            CallError::NoPython(reason) => Self::NoPython(reason),
            other => Self::Failed(other.into()),
        }
    }
}

impl Plugins for Python {
    fn inventory(&self, plugin: &str, source: &str, known: Map, context: &Context) -> Result<Option<Map>, PluginError> {
        let arguments = map! { "name" => plugin, "source" => source, "known" => known, "cached" => context.cached, "extra_vars" => context.extra_vars.clone() };
        let added = self.call(PythonCall {
            function: "inventory.read",
            arguments,
            session: Some(&Default::default()),
            ..PythonCall::default()
        })?;
        Ok(self.with_vaulted(&added).as_map().cloned())
    }

    fn vars_generation(&self) -> Option<usize> {
        let folder_count = self.folders.count();
        let mut known = self.vars_plugins.lock();
        if known.is_none_or(|(folders, _)| folders != folder_count) {
            *known = Some((folder_count, self.first_vars_plugin().is_some()));
        }
        if known.is_some_and(|(_, any)| any) {
            Some(folder_count + self.tasks_ended.load(Ordering::Relaxed))
        } else {
            None
        }
    }

    fn variables(&self, folder: &Path, entities: Vec<Map>, stage: Stage) -> Result<Vec<Vec<Option<Map>>>> {
        let name = || self.first_vars_plugin().unwrap_or_default();
        self.parent()
            .map_err(|reason| Error::unsupported(format!("The vars plugin '{}' is not native. {reason}", name())))?;
        let stage = if stage == Stage::Task { "task" } else { "inventory" };
        let answers =
            self.ask("inventory.variables", map! { "folder" => folder, "entities" => entities, "stage" => stage });
        let answers = self.with_vaulted(&answers.map_err(|error| Error::from(error).context("A vars plugin failed."))?);
        let layers =
            |answer: &Value| answer.as_list().into_iter().flatten().map(|layer| layer.as_map().cloned()).collect();
        Ok(answers.as_list().into_iter().flatten().map(layers).collect())
    }

    fn open_cache(&self) -> Result<(), PluginError> {
        self.ask("cache.check", Map::new())?;
        Ok(())
    }

    fn cached_facts(&self, host: &str) -> Result<Option<Map>> {
        let facts = self.ask("cache.read", map! { "host" => host })?;
        Ok(self.loader.adopt(&facts, false, &churten_value::Origin::new(Path::new("<cache>"), 0, 0)).as_map().cloned())
    }

    fn cache_facts(&self, host: &str, facts: Option<&Map>) -> Result<()> {
        self.ask("cache.write", map! { "host" => host, "facts" => facts.cloned() })?;
        Ok(())
    }
}
