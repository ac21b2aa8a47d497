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
mod private_key;
mod raw;
mod ssh;
mod ssh_agent;
mod target;

pub use churten_protocol::Become;

pub use channel::Channel;
pub use error::LinkError;
pub use image::{AgentBuild, AgentImage};
pub use links::Links;
pub use private_key::PrivateKey;
pub use ssh::Ssh;
pub use ssh_agent::SshAgent;
pub use target::Target;
