//! What reading an inventory needs from the rest of the program.

use std::path::Path;
use std::sync::Arc;

use churten_config::Config;
use churten_value::{Map, Notice, Notices, Origin, Result, Str, Value};
use churten_vault::Loader;

#[derive(Clone)]
pub struct Context {
    pub config: Arc<Config>,
    pub loader: Arc<Loader>,
    pub notices: Arc<dyn Notices>,
    pub extra_vars: Map,
    pub evaluator: Option<Arc<dyn Evaluator>>,
    pub plugins: Option<Arc<dyn Plugins>>,
}

impl Context {
    pub fn new(config: Arc<Config>, loader: Arc<Loader>, notices: Arc<dyn Notices>) -> Self {
        Self { config, loader, notices, extra_vars: Map::new(), evaluator: None, plugins: None }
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

/// Inventory and vars plugins that are not native.
pub trait Plugins: Send + Sync {
    /// What the plugin finds in the source, shaped as an inventory script's `--list` output with `_meta`, and with
    /// its trust already set. `None` if the plugin declines the source.
    fn inventory(&self, plugin: &str, source: &str) -> Result<Option<Map>>;

    /// What the enabled vars plugins give for an inventory's or a playbook's folder.
    fn variables(&self, folder: &Path, entity: Entity<'_>) -> Result<Map>;
}

#[derive(Clone, Copy, Debug)]
pub enum Entity<'a> {
    Host(&'a str),
    Group(&'a str),
}
