//! What the controller and the agent say to each other: the bootstrap that starts an agent, and the frames that follow.
//! It knows neither how tasks are chosen nor how modules work.

pub mod bootstrap;
mod catalogue;
mod conversation;
mod escalation;
mod frame;
mod request;
mod wire;

pub use catalogue::{NATIVE_MODULES, native_module};
pub use conversation::{Conversation, Failure, Gate, Stream, nonce, write_patiently};
pub use escalation::Become;
pub use frame::{CHUNK, CHUNKS_IN_FLIGHT, MAX_FRAME, Order, Report, Run, encode, read};
pub use request::{Attachment, Background, Content, Foreign, Reply, Request};
pub use wire::Wire;
