//! Links to hosts: one local, SSH or container session for each, with an agent at its far end and ordered channels through it.
//! It knows nothing of modules or playbooks.

mod attachments;
mod channel;
mod connect;
mod error;
mod exec;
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
pub use exec::{CopyCommand, Exec};
pub use image::{AgentBuild, AgentImage};
pub use links::Links;
pub use private_key::PrivateKey;
pub use ssh::Ssh;
pub use ssh_agent::SshAgent;
pub use target::Target;
