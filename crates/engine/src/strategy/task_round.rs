//! One run of a task by the hosts that have reached it, with the keywords that the first of them decides for all.

use std::sync::Arc;

use churten_builtins::Templar;
use churten_config::settings;
use churten_playbook::Keyword;
use churten_value::{Error, Notice, Result};

use super::batch::Batch;
use super::frame::{Enclosing, Members};
use super::kind::Strategy;
use super::task_details::describe_as_written;
use crate::debugger::Trigger;
use crate::plan::{Action, Task};

pub(super) struct TaskRound {
    pub task: Arc<Task>,
    pub shown: Arc<churten_events::Task>,
    pub runs_on: RunsOn,
    pub enclosing: Enclosing,
    pub any_errors_fatal: bool,
    pub throttle: Option<usize>,
    /// `None` if no result of this task can stop the run in the debugger.
    pub debugger_trigger: Option<Trigger>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum RunsOn {
    EveryHost,
    /// The action acts once for the play, as `add_host` does.
    FirstHost,
    /// `run_once`, which also hands the result to the other hosts.
    FirstHostForAll,
}

/// A templated action is the first host's. If it cannot be resolved, the task fails when it runs.
pub(super) fn first_hosts_action(batch: &Batch<'_>, task: &Task, templar: &Templar) -> Arc<Action> {
    if task.action.is_template()
        && let Ok(Some(name)) = templar.render(&task.written.action.clone().into())
        && let Ok(action) = Action::resolve(batch.run(), &name.to_text(), &task.context.collections)
    {
        return action;
    }
    task.action.clone()
}

/// The task as events describe it.
pub(super) fn describe(
    batch: &Batch<'_>,
    task: &Arc<Task>,
    members: &Members,
    action: &Action,
    templar: &Templar,
) -> Arc<churten_events::Task> {
    let run = batch.run();
    let name = match &task.written.name {
        Some(name) if !name.is_plain() => {
            let (rendered, notices) = templar.render_lenient(name);
            notices.into_iter().for_each(|notice| run.notice(notice));
            rendered
        }
        plain => plain.clone(),
    };
    Arc::new(churten_events::Task {
        id: if batch.is_lockstep() { run.new_id() } else { task.id },
        name: task.title(name.as_ref()),
        resolved_action: action.shortest_name.clone(),
        ..describe_as_written(batch.play, task, members)
    })
}

pub(super) fn any_errors_fatal(batch: &Batch<'_>, task: &Task, templar: &Templar) -> Result<bool> {
    let keyword = task.context.flag(Keyword::AnyErrorsFatal, templar)?;
    Ok(keyword.unwrap_or(batch.run().config.flag(settings::ANY_ERRORS_FATAL)))
}

impl TaskRound {
    pub fn new(
        batch: &Batch<'_>,
        task: &Arc<Task>,
        action: &Action,
        shown: Arc<churten_events::Task>,
        templar: &Templar,
        enclosing: Enclosing,
    ) -> Result<Self> {
        let bypasses_host_loop = action.bypasses_host_loop(batch.run(), &task.context.collections);
        let runs_on = if task.context.flag(Keyword::RunOnce, templar)?.unwrap_or(false) {
            RunsOn::FirstHostForAll
        } else if bypasses_host_loop {
            RunsOn::FirstHost
        } else {
            RunsOn::EveryHost
        };
        let mut round = Self {
            task: task.clone(),
            shown,
            runs_on,
            enclosing,
            debugger_trigger: Trigger::of(batch.run(), task, batch.rules.strategy == Strategy::Debug),
            any_errors_fatal: any_errors_fatal(batch, task, templar)?,
            throttle: task
                .context
                .number(Keyword::Throttle, templar)?
                .map(|most| most as usize)
                .filter(|most| *most > 0),
        };
        if !batch.is_lockstep() {
            round.drop_lockstep_keywords(batch, bypasses_host_loop)?;
        }
        Ok(round)
    }

    fn drop_lockstep_keywords(&mut self, batch: &Batch<'_>, bypasses_host_loop: bool) -> Result<()> {
        if bypasses_host_loop {
            let action = &self.task.written.action;
            return Err(Error::failed(format!(
                "The '{action}' module bypasses the host loop, which is currently not supported in the free strategy."
            ))
            .at(self.task.origin()));
        }
        let keywords = [("run_once", self.runs_on != RunsOn::EveryHost), ("any_errors_fatal", self.any_errors_fatal)];
        for (keyword, _) in keywords.into_iter().filter(|(_, is_set)| *is_set) {
            let message = format!(
                "Using {keyword} with the free strategy is not supported, as each host runs its tasks on its own."
            );
            batch.run().notice(Notice::warning(message).at(self.task.origin()));
        }
        self.runs_on = RunsOn::EveryHost;
        self.any_errors_fatal = false;
        Ok(())
    }
}
