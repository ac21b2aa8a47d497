//! What lasts for a whole run and knows no play or host: settings, the project's files, the inventory and the threads.

mod disturbances;
mod host_list;
mod options;
mod reserved_names;
mod run_context;
mod stop_signal;
mod workers;

pub(crate) use host_list::list_hosts;
pub use options::{Completions, Console, JournalOptions, Options, Pause};
pub(crate) use run_context::{RunContext, RunProgress};
pub(crate) use stop_signal::StopSignal;
pub(crate) use workers::{STACK_SIZE, Workers, catch_panic};
