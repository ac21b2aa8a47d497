//! Runs Python plugins on the controller, through the user's own ansible-core. One process loads it, on first need,
//! and forks a worker for each call that is in progress. This crate knows nothing of scheduling.

mod call_error;
mod callback_fields;
mod callbacks;
mod calls;
mod folders;
mod interpreter;
mod inventory;
mod logout;
mod modules;
mod own_names;
mod package;
mod parent;
mod persistent_sockets;
mod python;
mod session;
mod sessions;
mod start;
mod templates;
mod values;
mod worker;

pub use call_error::CallError;
pub use callbacks::{Callbacks, LoadReason, Printed, Screen};
pub use calls::{PythonCall, with_time_limit};
pub use interpreter::{InstalledAnsible, ansible_interpreter, installed_ansible};
pub use package::Package;
pub use python::Python;
pub use session::Session;
pub use sessions::TaskSessionGuard;
pub use values::variables;
