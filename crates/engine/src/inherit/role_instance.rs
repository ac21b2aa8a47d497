//! One use of a role in a play, with the variables that its tasks see and those that it shows to the whole play.

use std::path::PathBuf;
use std::sync::Arc;

use churten_playbook::Role;
use churten_value::{List, Map};

use crate::context::RunContext;

pub(crate) struct RoleInstance {
    pub role: Arc<Role>,
    /// Shared by the instances that are duplicates of each other.
    pub id: usize,
    pub unique_id: u64,
    pub allow_duplicates: bool,
    pub public: bool,
    /// Whether `role_names` has it.
    pub is_listed: bool,
    /// The three layers that its tasks see.
    pub defaults: Map,
    pub vars: Map,
    pub params: Map,
    /// What the rest of the play sees if it is public.
    pub exported_defaults: Map,
    pub exported_vars: Map,
    pub dependency_names: List,
    /// Of the roles that led here, then its own.
    pub folders: Vec<PathBuf>,
    /// What it hands to the roles that it depends on or includes.
    pub handed_defaults: Map,
    pub handed_vars: Map,
}

/// What the play's roles show to all its tasks.
#[derive(Clone, Default)]
pub(crate) struct RoleExports {
    pub defaults: Map,
    pub vars: Map,
    /// Each role that the play names or has included so far, without their dependencies.
    pub roles: Vec<Arc<RoleInstance>>,
    pub role_names: List,
    pub dependency_names: List,
}

impl RoleExports {
    pub fn add(&mut self, role: &Arc<RoleInstance>, run: &RunContext) {
        if !role.is_listed {
            return;
        }
        if self.roles.iter().all(|known| known.unique_id != role.unique_id) {
            self.roles.push(role.clone());
        }
        self.role_names.push(role.role.location.full_name());
        for name in &role.dependency_names {
            if !self.dependency_names.contains(name) {
                self.dependency_names.push(name);
            }
        }
        if role.public {
            run.combine(&mut self.defaults, &role.exported_defaults);
            run.combine(&mut self.vars, &role.exported_vars);
        }
    }
}
