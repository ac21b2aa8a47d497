//! What reading an inventory needs from the rest of the program.

use std::path::Path;
use std::sync::Arc;

use churten_config::Config;
use churten_value::{Error, Map, Notice, Notices, Origin, Result, Str, Value};
use churten_vault::Loader;

#[derive(Clone)]
pub struct Context {
    pub config: Arc<Config>,
    pub loader: Arc<Loader>,
    pub notices: Arc<dyn Notices>,
    pub extra_vars: Map,
    /// Whether an inventory plugin may answer from its cache.
    pub cached: bool,
    pub evaluator: Option<Arc<dyn Evaluator>>,
    pub plugins: Option<Arc<dyn Plugins>>,
}

impl Context {
    pub fn new(config: Arc<Config>, loader: Arc<Loader>, notices: Arc<dyn Notices>) -> Self {
        Self { config, loader, notices, extra_vars: Map::new(), cached: true, evaluator: None, plugins: None }
    }

    pub(crate) fn vars_plugins(&self) -> Option<&Arc<dyn Plugins>> {
        self.plugins.as_ref().filter(|plugins| plugins.vars_generation().is_some())
    }

    pub(crate) fn warn(&self, message: impl Into<String>, origin: Option<&Origin>) {
        self.notices.notice(Notice::warning(message).at(origin));
    }
}

/// Evaluates the expressions of a `constructed` source.
pub trait Evaluator: Send + Sync {
    fn evaluate(&self, expression: &Str, variables: &Map) -> Result<Value>;

    fn condition(&self, condition: &Value, variables: &Map) -> Result<bool>;

    /// `None` is `omit`.
    fn render(&self, value: &Value, variables: &Map) -> Result<Option<Value>>;
}

/// Why a plugin that is not native gave no answer.
#[derive(Debug)]
pub enum PluginError {
    /// There is no way to run it. The error says why.
    NoPython(Error),
    Failed(Error),
}

impl PluginError {
    pub(crate) fn python_is_not_in_use() -> Self {
        Self::NoPython(Error::unsupported("It needs Python, which is not in use."))
    }
}

/// Inventory, vars and cache plugins that are not native.
pub trait Plugins: Send + Sync {
    /// What the plugin adds to the `known` inventory, or `None` if it declines the source. Both have the shape
    /// `{hosts: {NAME: VARIABLES}, groups: {NAME: {hosts, children, vars}}}`. The answer's `removed` lists what the
    /// plugin took away, as `[KIND, OWNER, NAME]`.
    fn inventory(&self, plugin: &str, source: &str, known: Map, context: &Context) -> Result<Option<Map>, PluginError>;

    /// A number that changes whenever vars plugins could answer anew: a task has ended, or a role has brought
    /// another plugin. `None` if there are no vars plugins. It is quick, and starts nothing.
    fn vars_generation(&self) -> Option<usize>;

    /// For each entity, what each vars plugin gives for the folder, in order. `None` is the turn of `host_group_vars`.
    fn variables(&self, folder: &Path, entities: Vec<Map>, stage: Stage) -> Result<Vec<Vec<Option<Map>>>>;

    /// Fails if the cache that `fact_caching` names cannot be used.
    fn open_cache(&self) -> Result<(), PluginError>;

    fn cached_facts(&self, host: &str) -> Result<Option<Map>>;

    /// `None` forgets them.
    fn cache_facts(&self, host: &str, facts: Option<&Map>) -> Result<()>;
}

/// When a vars plugin is asked: once the sources are read, or when a host's variables are first needed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Inventory,
    Task,
}

#[derive(Clone, Copy, Debug)]
pub enum Entity<'a> {
    Host(&'a str),
    Group(&'a str),
}
