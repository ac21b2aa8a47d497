//! Turns a run's events into what people and programs read: the screen, the log, and files of record.
//! Secrets are masked here, on the way out. It knows nothing of the engine.

mod callback;
mod color;
mod console;
mod diagnostic;
mod diff;
mod live;
mod log;
mod markup;
mod options;
mod progress;
mod proposals;
mod record;
mod report;
mod results;
mod runner;
mod sequences;

pub use callback::{ADDED_CALLBACKS, STDOUT_CALLBACKS, is_native_callback};
pub use console::{Streams, displayable};
pub use options::Options;
pub use report::Report;
pub use sequences::Sequences;
