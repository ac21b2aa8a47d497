//! Runs a task through Python: a module in a warm interpreter on the host, or an action plugin in the controller's helper.

mod action_plugin;
mod hand_over;
mod host_calls;
mod module;
mod plugin_task;

pub(crate) use action_plugin::reset_python_connection;
pub(super) use action_plugin::{job_status, run_over_native_connection, run_over_python_connection};
pub(super) use hand_over::plan;
pub(crate) use hand_over::{plan_after_decline, prefers_python, run_without_agent};
