//! A task as events describe it.

use std::fmt;
use std::sync::Arc;

use churten_value::{Map, Origin, Result, Str, Value};

#[derive(Clone, Debug)]
pub struct Task {
    pub id: u64,
    /// As the banner shows it, with the role's prefix.
    pub name: String,
    /// As the playbook spells it.
    pub action: Str,
    /// The action's short name if it is one of Ansible's own, such as `debug`; otherwise its full name.
    pub resolved_action: Str,
    /// As written, not rendered.
    pub args: Map,
    pub role: Option<Str>,
    pub origin: Option<Origin>,
    /// Its own and those that it inherits, as written.
    pub tags: Vec<Value>,
    pub handler: bool,
    pub check_mode: bool,
    pub no_log: bool,
    /// The lookup of a `with_` loop.
    pub loop_lookup: Option<Str>,
    pub details: Arc<dyn TaskDetails>,
}

/// What only callbacks in Python ask for. It is worked out when they ask.
pub trait TaskDetails: Send + Sync {
    /// Its own and those that it inherits, under the names of Ansible's attributes, not rendered.
    fn keywords(&self) -> Map;

    /// Every variable at the task, not rendered.
    fn variables(&self, host: Option<&str>) -> Result<Map>;
}

impl fmt::Debug for dyn TaskDetails {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("TaskDetails")
    }
}
