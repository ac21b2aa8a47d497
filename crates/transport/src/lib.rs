//! Links to hosts: one local or SSH session for each, with an agent at its far end and ordered channels through it.
//! It knows nothing of modules or playbooks.

mod attachments;
mod channel;
mod connect;
mod image;
mod link;
mod links;
mod raw;
mod ssh;

pub use channel::Channel;
pub use churten_protocol::Become;
pub use image::{AgentBuild, AgentImage};
pub use links::Links;
pub use ssh::Ssh;

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Where a task runs. Equal targets share a link.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[expect(clippy::large_enum_variant)]
pub enum Target {
    Local,
    Ssh(Ssh),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LinkError {
    /// The host is lost. A request that was sent and not answered may have run.
    Unreachable(String),
    /// This request failed without running, and the host may still be used.
    Failed(String),
    /// The host answers, but cannot run our agent.
    NoAgent(String),
}

impl std::fmt::Display for LinkError {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (Self::Unreachable(reason) | Self::Failed(reason) | Self::NoAgent(reason)) = self;
        f.write_str(reason)
    }
}

impl std::error::Error for LinkError {}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
