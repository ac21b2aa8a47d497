//! What the controller and the agent say to each other: the bootstrap that starts an agent, and the frames that follow.
//! It knows neither how tasks are chosen nor how modules work.

pub mod bootstrap;
mod catalogue;
mod escalation;
mod fields;
mod frame;
mod probes;
mod process;
#[cfg(test)]
mod prompt_tests;
mod request;
mod wire;

pub use catalogue::{NATIVE_MODULES, native_module};
pub use escalation::Become;
pub use frame::{CHUNK, CHUNKS_IN_FLIGHT, FromAgent, MAX_FRAME, Message, Run, ToAgent, encode, read};
pub use probes::may_be_probed;
pub use process::{Failure, PasswordPrompt, Stream, WatchedProcess, nonce, write_or_give_up};
pub use request::{AsyncSettings, Attachment, Content, InterpreterSettings, PythonRequest, Reply, Request, Source};
