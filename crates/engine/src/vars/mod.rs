//! The variables that a template sees: shared layers in precedence order, searched by name and never merged.

mod definitions;
mod definitions_text;
mod hostvars;
mod lazy_mapping;
mod magic;
mod play_context;
mod play_hosts;
mod possible_reads;
mod precedence;
mod progress;
mod read_barrier;
mod read_log;
mod scope;
mod template_scope;
mod vars_files;

pub use definitions::Definition;
pub(crate) use definitions::{Sources, leaves};
pub use definitions_text::{describe_definitions, describe_position, describe_value};
pub(crate) use play_context::PlayContext;
pub(crate) use possible_reads::PossibleReads;
pub(crate) use precedence::Viewpoint;
pub(crate) use progress::TaskProgress;
pub(crate) use read_barrier::ReadBarrier;
pub(crate) use read_log::{ReadLog, ReadLogger, Reading, VariableOwner};
pub(crate) use scope::Scope;
