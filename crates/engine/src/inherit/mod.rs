//! What a task inherits from the play, roles, includes and blocks around it.

mod include_items;
mod role_instance;
mod task_context;

pub(crate) use include_items::IncludeItems;
pub(crate) use role_instance::{RoleExports, RoleInstance};
pub(crate) use task_context::{IncludeVars, TaskContext};
