//! Plays, blocks, tasks and roles as typed values with source positions, and the search for what their names mean.
//! Each file is parsed once, whatever includes it. Nothing here renders a template or runs a task.

mod actions;
mod arguments;
mod block;
mod collections;
mod fields;
mod folders;
mod keyword_names;
mod keywords;
mod play;
mod project;
mod reject_list;
mod resolution;
mod role;
mod role_files;
mod rules;
mod task;

pub use actions::{Resolved, builtin_actions};
pub use block::{Block, Step, Steps};
pub use fields::{as_items, check_variable_name};
pub use keyword_names::keyword_names;
pub use keywords::{Inherited, Keyword};
pub use play::{Entry, Play, PlaybookImport, Prompt};
pub use project::{PluginHost, Project};
pub use role::{EntryPoints, Role, RoleLocation, RoleReference};
pub use task::{Loop, LoopControl, Projection, Task};
