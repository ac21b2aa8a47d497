//! The task debugger: when a result stops the run, and what the person can then ask and change.
//! It runs no task. The strategy does that, when the person asks for a `redo`.

mod command;
mod completion;
mod printing;
mod session;
mod trigger;

pub(crate) use session::{Debugger, Decision};
pub(crate) use trigger::Trigger;
