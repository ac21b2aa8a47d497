//! The executor that really runs tasks, behind the trait through which a strategy calls it.

use churten_events::Event;
use churten_value::{ErrorKind, Result};

use super::item::{Item, NextStep, RunningTask};
use super::loop_items::LoopItems;
use super::loop_results::LoopResults;
use super::{loop_forks, pipeline, retries, single_result};
use crate::actions;
use crate::connection::{Connections, HostConnection};
use crate::render::HostTask;
use crate::result::{ActionResult, TaskResult};
use crate::vars::Scope;

/// All that a strategy needs done on a host. An error is one that ends the run, such as a broken file of variables.
pub(crate) trait Executor: Sync {
    /// It emits the events of the task's items and of its result.
    fn execute(&self, host_task: HostTask<'_>) -> Result<TaskResult>;

    /// Makes the host's next task log in afresh.
    fn reset_connection(&self, host_task: HostTask<'_>) -> Result<()>;
}

pub(crate) struct TaskExecutor<'a> {
    pub connections: &'a Connections,
}

impl Executor for TaskExecutor<'_> {
    fn execute(&self, host_task: HostTask<'_>) -> Result<TaskResult> {
        let run = host_task.run();
        let running = RunningTask::new(host_task, self.connections);
        let _in_task = run.python.enter_task(&running.python_session);
        let scope = host_task.scope()?;
        run.emit(&Event::HostStart { task: host_task.shown, host: &host_task.host.name });
        let (mut item, step) = match LoopItems::resolve(host_task, &scope) {
            Ok(None) => Item::prepare(&running, scope.clone()),
            Ok(Some(items)) if items.is_empty() => {
                (Item::new(&running, scope.clone()), NextStep::Done(ActionResult::no_items()))
            }
            Ok(Some(items)) => match execute_loop(&running, &scope, &items) {
                Ok(result) => return Ok(result),
                Err(error) => (Item::new(&running, scope.clone()), NextStep::Done(ActionResult::from_error(error))),
            },
            Err(error) => {
                let item = Item::new(&running, scope.clone());
                let result = if error.kind() == ErrorKind::Undefined {
                    item.skip_or_fail(error)
                } else {
                    ActionResult::from_error(error.with_kind(ErrorKind::Options))
                };
                (item, NextStep::Done(result))
            }
        };
        let result = retries::finish(&mut item, step);
        Ok(single_result::report(&item, &scope, result))
    }

    fn reset_connection(&self, host_task: HostTask<'_>) -> Result<()> {
        let running = RunningTask::new(host_task, self.connections);
        let item = Item::new(&running, host_task.scope()?);
        let connection = HostConnection::choose(self.connections, host_task, &item.vars);
        if connection.reset_for_all_users(&item.vars)? {
            actions::reset_python_connection(&item.action_context(), &connection)?;
        }
        Ok(())
    }
}

/// An error comes before any item has run.
fn execute_loop<'a>(running: &'a RunningTask<'a>, scope: &'a Scope, items: &'a LoopItems) -> Result<TaskResult> {
    let forks = loop_forks::count(running.host_task, scope)?;
    let window = pipeline::window(running.host_task, scope, items)?;
    let mut results = LoopResults::new(running.host_task, scope);
    if forks == 1 || !loop_forks::run(running, scope, items, &mut results, forks) {
        pipeline::run(running, scope, items, &mut results, window);
    }
    Ok(results.finish())
}
