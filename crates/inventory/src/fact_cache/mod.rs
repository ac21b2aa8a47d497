//! Where facts are kept between runs: in the native `jsonfile` cache, or by a cache plugin in Python.

mod files;

use std::sync::Arc;

use churten_config::{PluginName, settings};
use churten_value::{Error, Map, Result};

use crate::{Context, PluginError, Plugins};

pub struct FactCache(Store);

enum Store {
    Files(files::Files),
    Plugin(Arc<dyn Plugins>),
}

impl FactCache {
    pub(crate) fn open(context: &Context) -> Result<Option<Self>> {
        let name = context.config.text(settings::CACHE_PLUGIN).unwrap_or_default();
        let opened = match (PluginName::shortest(name), &context.plugins) {
            ("memory" | "", _) => return Ok(None),
            ("jsonfile", _) => {
                let files = files::Files::open(&context.config)?;
                files.check_writable().map(|()| Store::Files(files)).map_err(PluginError::Failed)
            }
            (_, Some(plugins)) => plugins.open_cache().map(|()| Store::Plugin(plugins.clone())),
            (_, None) => Err(PluginError::python_is_not_in_use()),
        };
        match opened {
            Ok(store) => Ok(Some(Self(store))),
            Err(PluginError::NoPython(reason)) => {
                Err(Error::unsupported(format!("The fact cache '{name}' is not native. {reason}")))
            }
            Err(PluginError::Failed(reason)) => {
                context.warn(
                    format!("Unable to load the cache plugin '{name}', so facts are kept in memory: {reason}"),
                    None,
                );
                Ok(None)
            }
        }
    }

    /// The host's facts, unless they have expired. They are never trusted.
    pub fn get(&self, host: &str) -> Result<Option<Map>> {
        match &self.0 {
            Store::Files(files) => files.get(host),
            Store::Plugin(plugins) => plugins.cached_facts(host),
        }
    }

    pub fn set(&self, host: &str, facts: &Map) -> Result<()> {
        match &self.0 {
            Store::Files(files) => files.set(host, facts),
            Store::Plugin(plugins) => plugins.cache_facts(host, Some(facts)),
        }
    }

    pub fn remove(&self, host: &str) -> Result<()> {
        match &self.0 {
            Store::Files(files) => files.remove(host),
            Store::Plugin(plugins) => plugins.cache_facts(host, None),
        }
    }
}
