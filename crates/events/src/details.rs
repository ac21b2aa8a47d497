//! What only callbacks in Python ask of a play or a task. It is worked out when they ask.

use std::fmt;
use std::sync::Arc;

use churten_value::{Map, Result};

use crate::Task;

pub trait PlayDetails: Send + Sync {
    /// Under the names of Ansible's attributes, not rendered.
    fn keywords(&self) -> Map;

    /// `pre_tasks`, `tasks`, `post_tasks` and `handlers`, each under its name. The play's roles are in none of them.
    fn sections(&self) -> Vec<(&'static str, Vec<Outline>)>;

    /// Every variable of the play, or of a host in it, not rendered.
    fn variables(&self, host: Option<&str>) -> Result<Map>;
}

pub trait TaskDetails: Send + Sync {
    /// Its own and those that it inherits, under the names of Ansible's attributes, not rendered.
    fn keywords(&self) -> Map;

    /// Every variable at the task, not rendered.
    fn variables(&self, host: Option<&str>) -> Result<Map>;
}

/// One entry in a list of tasks.
pub enum Outline {
    Task(Arc<Task>),
    Block { body: Vec<Self>, rescue: Vec<Self>, always: Vec<Self> },
}

impl fmt::Debug for dyn PlayDetails {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("PlayDetails")
    }
}

impl fmt::Debug for dyn TaskDetails {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("TaskDetails")
    }
}
