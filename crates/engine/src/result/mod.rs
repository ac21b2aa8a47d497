//! What an action gives for one item, and what a whole task leaves behind on a host.

mod action_result;
mod older_keys;
mod result_map;
mod task_result;

pub(crate) use action_result::{ActionResult, AsyncJob};
pub(crate) use result_map::{add_loop_variables, censored, without_credentials};
pub(crate) use task_result::{IncludeRequest, TaskResult};
