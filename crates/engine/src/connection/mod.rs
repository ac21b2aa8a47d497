//! How a task reaches its host: which connection and become method its variables choose, and the requests sent that way.
//! The `transport` crate makes the links themselves.

mod become_options;
mod choice;
mod connections;
mod exec_options;
mod exec_tools;
mod host_connection;
mod options;
mod probe_answers;
mod spec;
mod ssh_options;

pub(crate) use become_options::native_become_method;
pub(crate) use choice::{connection_name, is_windows_shell, native_connection};
pub(crate) use connections::Connections;
pub(crate) use host_connection::HostConnection;
pub(crate) use options::address;
pub(crate) use probe_answers::{Moment, Probe};
pub(crate) use spec::{ConnectionSpec, NotNative};
