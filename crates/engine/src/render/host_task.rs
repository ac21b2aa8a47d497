//! One task on one host: what a strategy hands to an executor.

use std::sync::Arc;

use churten_events::{Outcome, Status};
use churten_value::{Map, Result, Str};

use crate::context::RunContext;
use crate::host::Host;
use crate::inherit::IncludeItems;
use crate::plan::Task;
use crate::vars::{PlayContext, Scope, TaskProgress, Viewpoint};

#[derive(Clone, Copy)]
pub(crate) struct HostTask<'a> {
    pub play: &'a Arc<PlayContext>,
    pub task: &'a Arc<Task>,
    /// The task as events describe it.
    pub shown: &'a Arc<churten_events::Task>,
    pub host: &'a Arc<Host>,
    pub include_items: &'a IncludeItems,
    /// What the person has set in the debugger before a `redo`, which beats every other variable.
    pub debugger_vars: Option<&'a Map>,
    pub failure_handling: FailureHandling,
    /// The person has skipped the task under `--confirm`.
    pub is_skipped: bool,
    /// The host's next tasks that can be probed, if it looks ahead.
    pub upcoming: &'a [UpcomingTask],
}

/// A task that a host reaches next, unless it fails first.
pub(crate) struct UpcomingTask {
    pub task: Arc<Task>,
    pub include_items: IncludeItems,
    /// The variables that the tasks before it may change.
    pub pending: Arc<[Str]>,
}

/// What the blocks around a task do if it fails.
#[derive(Clone, Copy, Default)]
pub(crate) struct FailureHandling {
    /// The failure only leads to another attempt at a block or an include.
    pub is_retried: bool,
    pub has_rescue: bool,
    /// The task itself stands in a `rescue`.
    pub is_in_rescue: bool,
}

impl<'a> HostTask<'a> {
    pub fn run(&self) -> &'a RunContext {
        &self.play.run
    }

    /// The variables of the running task, before any item's.
    pub fn scope(&self) -> Result<Scope> {
        let mut scope = Scope::new(self.play, Viewpoint::of(self.host, &self.task.context, self.include_items))?;
        if let Some(debugger_vars) = self.debugger_vars {
            scope.add_top_layer(debugger_vars.clone());
        }
        scope.progress = Some(TaskProgress::new(self.task));
        scope.sees_connection = true;
        scope.action = Some(self.task.written.action.clone());
        Ok(scope)
    }

    /// The task's rendered name, without its role's.
    pub fn name(&self) -> &'a str {
        let title = &self.shown.name;
        let after_role = self.shown.role.as_ref().and_then(|role| title.strip_prefix(role.as_str()));
        after_role.and_then(|rest| rest.strip_prefix(" : ")).unwrap_or(title)
    }

    /// What callbacks are told of a result, where there is no more to tell.
    pub fn outcome(&self, status: Status, result: Map) -> Outcome {
        Outcome {
            task: self.shown.clone(),
            host: self.host.name.clone(),
            delegate: None,
            status,
            result,
            args: Map::new(),
            label: None,
            include_label: self.include_items.label(),
            looped: false,
            ignored: false,
            replayed: false,
            always_shown: false,
            error: None,
            notices: Vec::new(),
        }
    }
}
