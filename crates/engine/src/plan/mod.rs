//! A play as a tree of tasks, with imports expanded, actions resolved, and each task with all that it inherits.
//! A plan holds nothing of any host, so all hosts share it.

mod action;
mod meta_action;
mod tree;

pub(crate) use action::{Action, Builtin};
pub(crate) use meta_action::MetaAction;
pub(crate) use tree::{Block, HandlerGroup, IncludeTarget, IncludedTasks, Node, Nodes, Task, roles_in, tasks_in};
