//! Runs playbooks. It loads the parsed model into a plan, takes hosts through it, and turns each task into requests.
//! All that it has to say leaves as events; it knows nothing of terminals.
//!
//! Each part imports only the parts that stand before it in the list in `tests/direction.rs`.

mod actions;
mod check;
mod connection;
mod context;
mod debugger;
mod executor;
mod host;
mod inherit;
mod journal;
mod keywords;
mod load;
mod plan;
mod playbook;
mod render;
mod result;
mod strategy;
#[cfg(test)]
mod tests;
mod vars;

pub use check::{CheckReport, Concern, Explanation, Finding, Later, Setting, Usage, check, explain};
pub use context::{Completions, Console, JournalOptions, Options, Pause};
pub use playbook::{Listing, Playbook, Run, Setup};
pub use vars::{Definition, describe_definitions, describe_position, describe_value};
