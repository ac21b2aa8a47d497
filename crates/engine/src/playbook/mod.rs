//! Whole playbooks: loading them with their imports, and running their plays in order, batch by batch.

mod implicit_tasks;
mod listing;
mod loaded_play;
mod loaded_playbook;
mod play_details;
mod run;
mod run_play;
mod run_playbook;
mod vars_prompt;

pub use listing::Listing;
pub(crate) use loaded_play::LoadedPlay;
pub use loaded_playbook::Playbook;
pub use run::{Run, Setup};
