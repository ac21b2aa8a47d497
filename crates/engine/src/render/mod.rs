//! Renders a task for one host and one item: its conditions, its keywords and its arguments. Rendering has no effect.

mod arguments;
mod debugger_keyword;
mod environment;
mod host_task;
mod rendered_task;
mod task_vars;
mod written_keywords;

pub(crate) use arguments::module_defaults;
pub(crate) use debugger_keyword::DebuggerKeyword;
pub(crate) use host_task::{FailureHandling, HostTask, UpcomingTask};
pub(crate) use rendered_task::RenderedTask;
pub(crate) use task_vars::TaskVars;
pub(crate) use written_keywords::{inherited_keywords, task_keywords};
