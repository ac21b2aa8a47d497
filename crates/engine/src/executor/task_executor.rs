//! The executor that really runs tasks, behind the trait through which a strategy calls it.

use churten_events::{Event, Proposal, Status};
use churten_value::{ErrorKind, Result};

use super::item::{Item, NextStep, RunningTask};
use super::loop_items::LoopItems;
use super::loop_results::LoopResults;
use super::{conditions, journaled, look_ahead, loop_forks, perform, pipeline, prediction, retries, single_result};
use crate::actions::{self, HostPlan};
use crate::connection::{Connections, HostConnection};
use crate::journal::{ItemKey, Journal, Step, TaskStart};
use crate::render::HostTask;
use crate::result::{ActionResult, TaskResult};
use crate::vars::{ReadLogger, Scope, VariableOwner};

/// All that a strategy needs done on a host. An error is one that ends the run, such as a broken file of variables.
pub(crate) trait Executor: Sync {
    /// It emits the events of the task's items and of its result.
    fn execute(&self, host_task: HostTask<'_>) -> Result<TaskResult>;

    /// What the task would change. It changes nothing and emits nothing.
    fn predict(&self, host_task: HostTask<'_>) -> Result<Vec<Proposal>>;

    /// Makes the host's next task log in afresh.
    fn reset_connection(&self, host_task: HostTask<'_>) -> Result<()>;

    fn journal(&self) -> Option<&Journal> {
        None
    }
}

pub(crate) struct TaskExecutor<'a> {
    pub connections: &'a Connections,
    pub journal: Option<&'a Journal>,
}

impl Executor for TaskExecutor<'_> {
    fn execute(&self, host_task: HostTask<'_>) -> Result<TaskResult> {
        let run = host_task.run();
        let mut running = RunningTask::new(host_task, self.connections);
        let mut scope = host_task.scope()?;
        let start = self.journal.map(|journal| journal.begin_task(host_task, &scope)).transpose()?;
        let _in_task = run.python.enter_task(&running.python_session);
        run.emit(&Event::HostStart { task: host_task.shown, host: &host_task.host.name });
        match start {
            None => Ok(execute_task(&running, &scope)),
            Some(TaskStart::Replay(step)) => Ok(replay_task(&running, &scope, &step)),
            Some(TaskStart::Skip) => {
                let result = ActionResult::left_out("The task is new, and the host had got past its place");
                Ok(single_result::report(&Item::new(&running, scope.clone()), &scope, result))
            }
            Some(TaskStart::RunUnrecorded) => {
                let result = execute_task(&running, &scope);
                if let Some(journal) = self.journal
                    && matches!(result.status, Status::Failed | Status::Unreachable)
                    && !result.is_ignored
                {
                    journal.note_failure(
                        host_task.host,
                        journal.position(host_task.host),
                        host_task.failure_handling,
                    )?;
                }
                Ok(result)
            }
            Some(TaskStart::Run(journal)) => {
                // After a mend in the debugger, what the task reads is in no file to compare it with.
                if host_task.debugger_vars.is_none() {
                    scope.reads = Some(ReadLogger { log: journal.reads.clone(), owner: VariableOwner::Task });
                }
                running.journal = Some(journal);
                let result = execute_task(&running, &scope);
                running.journal.iter().try_for_each(|journal| journal.finish(&result))?;
                Ok(result)
            }
        }
    }

    fn predict(&self, host_task: HostTask<'_>) -> Result<Vec<Proposal>> {
        if self
            .journal
            .is_some_and(|journal| journal.is_replaying(host_task.host) && !journal.must_run_again(host_task.host))
        {
            return Ok(Vec::new());
        }
        let running = RunningTask::new(host_task, self.connections);
        let _in_task = host_task.run().python.enter_task(&running.python_session);
        Ok(prediction::predict(&running, &host_task.scope()?))
    }

    fn journal(&self) -> Option<&Journal> {
        self.journal
    }

    fn reset_connection(&self, host_task: HostTask<'_>) -> Result<()> {
        if self.journal.is_some_and(|journal| journal.is_replaying(host_task.host)) {
            return Ok(());
        }
        let running = RunningTask::new(host_task, self.connections);
        let item = Item::new(&running, host_task.scope()?);
        let connection = HostConnection::choose(self.connections, host_task, &item.vars);
        if connection.reset_for_all_users(&item.vars)? {
            actions::reset_python_connection(&item.action_context(), &connection)?;
        }
        Ok(())
    }
}

fn execute_task<'a>(running: &'a RunningTask<'a>, scope: &'a Scope) -> TaskResult {
    let mut items = LoopItems::resolve(running.host_task, scope);
    if let (Ok(Some(items)), Some(journal)) = (&mut items, &running.journal) {
        items.add_journal_keys(journal);
    }
    if let Ok(Some(each)) = &items
        && !each.is_empty()
    {
        match execute_loop(running, scope, each) {
            Ok(result) => return result,
            Err(error) => {
                return execute_single(running, scope, |scope| {
                    settled(running, scope, |_| ActionResult::from_error(error))
                });
            }
        }
    }
    execute_single(running, scope, |scope| match items {
        Ok(None) => Item::prepare(running, scope),
        Ok(Some(_)) => settled(running, scope, |_| ActionResult::no_items()),
        Err(error) if error.kind() == ErrorKind::Undefined => settled(running, scope, |item| item.skip_or_fail(error)),
        Err(error) => settled(running, scope, |_| ActionResult::from_error(error.with_kind(ErrorKind::Options))),
    })
}

/// An item whose result is known without an action.
fn settled<'a>(
    running: &'a RunningTask<'a>,
    scope: Scope,
    result_of: impl FnOnce(&Item<'a>) -> ActionResult,
) -> (Item<'a>, NextStep<'a>) {
    let item = Item::new(running, scope);
    let result = result_of(&item);
    (item, NextStep::Done(result))
}

fn execute_single<'a>(
    running: &'a RunningTask<'a>,
    scope: &Scope,
    prepare: impl FnOnce(Scope) -> (Item<'a>, NextStep<'a>),
) -> TaskResult {
    let (item, result) = match &running.journal {
        Some(journal) => journaled::run_item(running, journal, &ItemKey::default(), None, scope.clone(), prepare),
        None => {
            let (mut item, step) = prepare(scope.clone());
            let result = finish_looking_ahead(&mut item, step);
            (item, result)
        }
    };
    single_result::report(&item, scope, result)
}

fn finish_looking_ahead<'a>(item: &mut Item<'a>, step: NextStep<'a>) -> ActionResult {
    let spec = if let NextStep::OnHost(connection, _) = &step { connection.native_spec().cloned() } else { None };
    match (step, spec) {
        (NextStep::OnHost(connection, HostPlan::Request(request)), Some(spec))
            if look_ahead::may_be_probed(item.task()) && request.can_be_probed() =>
        {
            let reply = look_ahead::exchange(item.running, &connection, &spec, *request);
            let mut result = perform::finish_sent(item, &connection, reply);
            conditions::apply(item, &mut result);
            result
        }
        (step, _) => retries::finish(item, step),
    }
}

/// Reports a finished task's results as if it had just given them.
fn replay_task<'a>(running: &'a RunningTask<'a>, scope: &'a Scope, step: &Step) -> TaskResult {
    if let [record] = &step.items[..]
        && record.index.is_none()
    {
        let (item, result) = journaled::replay_item(running, record, scope.clone());
        return single_result::report(&item, scope, result);
    }
    let mut results = LoopResults::new(running, scope);
    for record in &step.items {
        let variables = record.loop_variables();
        let value = variables.get("ansible_loop_var").and_then(|name| variables.get(name)).cloned();
        let mut scope = scope.clone();
        scope.item = Some(variables);
        let (mut item, mut result) = journaled::replay_item(running, record, scope);
        if results.is_ended_by(&result) {
            results.replace_with(&item, result);
            break;
        }
        // A hidden item may have lost the variables that the condition reads.
        if !item.hides(&result) {
            conditions::apply_break_when(&mut item, &mut result);
        }
        results.add(record.index.unwrap_or_default(), value.unwrap_or_default(), &mut item, result);
    }
    results.finish()
}

/// An error comes before any item has run.
fn execute_loop<'a>(running: &'a RunningTask<'a>, scope: &'a Scope, items: &'a LoopItems) -> Result<TaskResult> {
    let forks = loop_forks::count(running.host_task, scope)?;
    let window = pipeline::window(running.host_task, scope, items)?;
    let mut results = LoopResults::new(running, scope);
    if forks == 1 || !loop_forks::run(running, scope, items, &mut results, forks) {
        pipeline::run(running, scope, items, &mut results, window);
    }
    Ok(results.finish())
}
