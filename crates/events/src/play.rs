//! A play as events describe it.

use std::fmt;
use std::sync::Arc;

use churten_value::{Map, Origin, Result, Str};

use crate::task::Task;

#[derive(Clone, Debug)]
pub struct Play {
    pub id: u64,
    pub name: String,
    pub pattern: String,
    pub origin: Option<Origin>,
    pub check_mode: bool,
    /// Whether hosts go through the tasks together, so that one banner serves them all.
    pub lockstep: bool,
    pub hosts: Vec<Str>,
    pub details: Arc<dyn PlayDetails>,
}

/// What only callbacks in Python ask for. It is worked out when they ask.
pub trait PlayDetails: Send + Sync {
    /// Under the names of Ansible's attributes, not rendered.
    fn keywords(&self) -> Map;

    /// `pre_tasks`, `tasks`, `post_tasks` and `handlers`, each under its name. The play's roles are in none of them.
    fn sections(&self) -> Vec<(&'static str, Vec<Outline>)>;

    /// The roles that the play lists or imports: each one's `name`, `collection`, `path`, `params`, `defaults` and `vars`.
    fn roles(&self) -> Vec<Map>;

    /// Every variable of the play, or of a host in it, not rendered.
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
