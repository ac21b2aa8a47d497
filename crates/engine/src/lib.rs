//! Runs playbooks. It binds the parsed model to a play, takes hosts through it, and turns each task into requests.
//! All that it has to say leaves as events; it knows nothing of terminals.

mod actions;
mod facts;
mod host;
mod inspect;
mod listing;
mod plan;
mod play;
mod playbook;
mod pool;
mod prompts;
mod run;
mod schedule;
mod scope;
mod stage;
mod task;

pub use actions::native_actions;
pub use inspect::{Concern, Definition, Explanation, Finding, Later, Setting, Survey, Usage, explain, survey};
pub use listing::Listing;
pub use playbook::Playbook;
pub use run::{Console, Options, Run, Setup};
