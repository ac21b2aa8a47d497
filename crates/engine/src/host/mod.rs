//! The hosts of a run: each one's variables, its state in the play, and its line of the recap.

mod facts;
mod hosts;
mod state;
mod variables;

pub(crate) use facts::{injected_facts, is_connection_variable, without_prefix};
pub(crate) use hosts::{Host, Hosts};
pub(crate) use state::{HostProgress, HostState};
pub(crate) use variables::{HostLayers, VariableChanges};
