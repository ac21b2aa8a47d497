//! What each action does with a rendered task: act on the controller, make one request, or talk with the host.
//! `table.rs` says which function each action has.

mod assemble;
mod assert;
mod async_status;
mod context;
mod copy;
mod debug;
mod dnf;
mod fetch;
mod gather_facts;
mod host_plan;
mod include_vars;
mod interpreters;
mod inventory;
mod package_and_service;
mod pause;
mod python;
mod raw;
mod reboot;
mod request;
mod script;
mod set_fact;
mod source_files;
mod table;
mod template;
mod unarchive;
mod validate_argument_spec;

pub(crate) use async_status::job_status;
pub(crate) use context::ActionContext;
pub(crate) use host_plan::{ActionError, ControllerAction, HostPlan};
pub(crate) use inventory::repeat_inventory_change;
pub(crate) use python::{plan_after_decline, prefers_python, reset_python_connection, run_without_agent};
pub(crate) use request::{result_of_reply, send};
pub(crate) use table::{check_async, controller_action, plan_for_host};
