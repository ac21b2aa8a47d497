//! Links to hosts: one local or SSH session for each, with an agent at its far end and ordered channels through it.
//! It knows nothing of modules or playbooks.

mod attachments;
mod channel;
mod connect;
mod error;
mod image;
mod link;
mod links;
mod mutex;
mod pool;
mod raw;
mod ssh;
mod target;

pub use churten_protocol::Become;

pub use channel::Channel;
pub use error::LinkError;
pub use image::{AgentBuild, AgentImage};
pub use links::Links;
pub use ssh::Ssh;
pub use target::Target;
