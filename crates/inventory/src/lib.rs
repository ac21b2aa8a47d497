//! Hosts and groups: where they come from, their variables, and the patterns that select them.
//! It knows nothing of playbooks, and renders no variable.

mod address;
mod context;
mod fact_cache;
mod graph;
mod inventory;
mod layers;
mod listing;
mod overlay;
mod pattern;
mod source;
#[cfg(test)]
mod tests;
mod variables;
mod vars_plugins;

pub use address::parse_address;
pub use context::{Context, Entity, Evaluator, PluginError, Plugins, Stage};
pub use fact_cache::FactCache;
pub use inventory::{GroupView, Inventory};
pub use overlay::overlay;
