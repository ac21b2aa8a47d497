//! Which results stop a run in the debugger.

use churten_config::settings;
use churten_events::{Outcome, Status};
use churten_playbook::Keyword;

use crate::context::RunContext;
use crate::plan::Task;
use crate::render::{DebuggerKeyword, HostTask};

#[derive(Clone, Copy)]
pub(crate) struct Trigger {
    /// By the setting or the strategy, for failures and unreachable hosts.
    is_enabled: bool,
}

impl Trigger {
    /// `None` if nothing asks for the debugger at this task.
    pub fn of(run: &RunContext, task: &Task, is_debug_strategy: bool) -> Option<Self> {
        let is_enabled = is_debug_strategy || run.config.flag(settings::ENABLE_TASK_DEBUGGER);
        let has_keyword = task.context.written(Keyword::Debugger).next().is_some();
        if is_enabled || has_keyword { Some(Self { is_enabled }) } else { None }
    }

    pub fn fires(self, host_task: HostTask<'_>, outcome: &Outcome) -> bool {
        let is_excused = outcome.ignored && host_task.run().config.flag(settings::TASK_DEBUGGER_IGNORE_ERRORS);
        let has_failed = outcome.status == Status::Failed && !is_excused;
        let is_unreachable = outcome.status == Status::Unreachable;
        // A keyword that cannot be worked out has failed the task already.
        let keyword =
            host_task.scope().and_then(|scope| DebuggerKeyword::render(&host_task.task.context, &scope.templar()));
        match keyword.ok().flatten() {
            Some(DebuggerKeyword::Always) => true,
            Some(DebuggerKeyword::Never) => false,
            Some(DebuggerKeyword::OnFailed) if has_failed => true,
            Some(DebuggerKeyword::OnUnreachable) if is_unreachable => true,
            Some(DebuggerKeyword::OnSkipped) if outcome.status == Status::Skipped => true,
            _ => self.is_enabled && (has_failed || is_unreachable),
        }
    }
}
