//! One item of a task, from the check of its conditions to the report of its result. A task with no loop has one item.

use std::time::Duration;

use churten_config::settings;
use churten_events::Outcome;
use churten_playbook::Keyword;
use churten_value::{Error, ErrorKind, Map, Result, Value};

use super::growing_fact::GrowingFact;
use crate::actions::{self, ActionContext, ControllerAction, HostPlan};
use crate::connection::{Connections, HostConnection, address, connection_name};
use crate::journal::TaskJournal;
use crate::plan::{IncludeTarget, Task};
use crate::render::{HostTask, RenderedTask, TaskVars};
use crate::result::{ActionResult, censored};
use crate::vars::Scope;

/// What the items of one task on one host share.
pub(super) struct RunningTask<'a> {
    pub host_task: HostTask<'a>,
    pub connections: &'a Connections,
    /// The process in which its Python plugins run.
    pub python_session: churten_python::Session,
    pub journal: Option<TaskJournal<'a>>,
    pub growing_fact: Option<GrowingFact>,
}

pub(super) struct Item<'a> {
    pub running: &'a RunningTask<'a>,
    pub vars: TaskVars,
    pub rendered: RenderedTask,
    has_invalid_delegate: bool,
}

/// What is left to do for a prepared item.
pub(super) enum NextStep<'a> {
    Done(ActionResult),
    OnController(ControllerAction),
    OnHost(Box<HostConnection<'a>>, HostPlan),
}

/// Whether a task runs on the controller and never waits, so that a thread would cost more than it saves.
pub(crate) fn is_quick(task: &Task) -> bool {
    let written = &task.written;
    let waits = !written.until.is_empty() || written.retries.is_some() || written.loop_control.pause.is_some();
    !waits && (task.is_include() || actions::controller_action(&task.action).is_some())
}

impl<'a> RunningTask<'a> {
    pub fn new(host_task: HostTask<'a>, connections: &'a Connections) -> Self {
        Self {
            host_task,
            connections,
            python_session: Default::default(),
            journal: None,
            growing_fact: GrowingFact::of(host_task),
        }
    }
}

impl<'a> Item<'a> {
    /// An item that is rendered only so far that it can be reported.
    pub fn new(running: &'a RunningTask<'a>, scope: Scope) -> Self {
        let vars = TaskVars::new(scope);
        let rendered = RenderedTask::for_reporting(running.host_task, &vars.templar);
        Self { running, vars, rendered, has_invalid_delegate: false }
    }

    /// Checks the conditions, renders the task and plans its action. None of that has any effect.
    pub fn prepare(running: &'a RunningTask<'a>, scope: Scope) -> (Self, NextStep<'a>) {
        let mut item = Self::new(running, scope);
        let step = churten_python::with_time_limit(item.time_for_rendering(), || match item.render() {
            Ok(Some(result)) => NextStep::Done(result),
            Ok(None) => item.plan_action().unwrap_or_else(|error| NextStep::Done(ActionResult::from_error(error))),
            Err(error) => NextStep::Done(ActionResult::from_evaluation_error(error)),
        });
        (item, step)
    }

    pub fn host_task(&self) -> HostTask<'a> {
        self.running.host_task
    }

    pub fn task(&self) -> &'a Task {
        self.running.host_task.task
    }

    pub fn action_context(&self) -> ActionContext<'_> {
        ActionContext {
            host_task: self.host_task(),
            rendered: &self.rendered,
            vars: &self.vars,
            python_session: &self.running.python_session,
        }
    }

    /// The `timeout` for Python filters and lookups. One that is a template is not known yet.
    fn time_for_rendering(&self) -> Option<Duration> {
        let written = self.task().context.written(Keyword::Timeout).next().and_then(Value::as_i64);
        let seconds = written.or(self.host_task().run().config.int(settings::TASK_TIMEOUT))?;
        if seconds > 0 { Some(Duration::from_secs(seconds.unsigned_abs())) } else { None }
    }

    /// Gives the result of an item that has no action to take.
    fn render(&mut self) -> Result<Option<ActionResult>> {
        let host_task = self.host_task();
        if host_task.is_skipped {
            return Ok(Some(ActionResult::left_out("The change was not confirmed")));
        }
        if let Err(error) = self.vars.add_delegate(host_task) {
            if error.kind() == ErrorKind::Undefined
                && host_task.run().config.rules().when_excuses_undefined_delegates
                && let Ok(Some(condition)) = self.first_false_condition()
            {
                return Ok(Some(ActionResult::skipped(condition)));
            }
            self.has_invalid_delegate = true;
            return Err(error);
        }
        if let Some(condition) = self.first_false_condition()? {
            return Ok(Some(ActionResult::skipped(condition)));
        }
        match self.running.growing_fact.as_ref().filter(|fact| fact.can_grow(&self.vars.scope)) {
            Some(fact) => fact.complete(&mut self.rendered, host_task, &self.vars)?,
            None => self.rendered.complete(host_task, &self.vars.templar)?,
        }
        if self.task().is_include() {
            let include = Some(IncludeTarget(self.rendered.args.clone().into()));
            let mut result = ActionResult { include, ..ActionResult::of(Map::new()) };
            if host_task.run().config.rules().includes_return_their_arguments {
                result.add_include_arguments(&self.rendered.args, self.vars.scope.item.is_some());
            }
            return Ok(Some(result));
        }
        Ok(None)
    }

    /// For the first attempt, and again for each retry.
    pub fn plan_action(&self) -> Result<NextStep<'a>> {
        let context = self.action_context();
        actions::check_async(&context)?;
        if let Some(action) = actions::controller_action(&self.rendered.action) {
            return Ok(NextStep::OnController(action));
        }
        let connection = HostConnection::choose(self.running.connections, self.host_task(), &self.vars);
        let plan = actions::plan_for_host(&context, &connection)?;
        Ok(NextStep::OnHost(Box::new(connection), plan))
    }

    pub fn first_false_condition(&self) -> Result<Option<&'a Value>> {
        for condition in &self.task().context.when {
            let explain = |error: Error| error.context("A 'when' expression failed.").at(condition.origin());
            if !self.vars.templar.condition(condition).map_err(explain)? {
                return Ok(Some(condition));
            }
        }
        Ok(None)
    }

    /// A false `when` excuses a loop over something undefined.
    pub fn skip_or_fail(&self, loop_error: Error) -> ActionResult {
        match churten_python::with_time_limit(self.time_for_rendering(), || self.first_false_condition()) {
            Ok(Some(condition)) => ActionResult::skipped(condition),
            Ok(None) | Err(_) => ActionResult::from_error(loop_error),
        }
    }

    pub fn hides(&self, result: &ActionResult) -> bool {
        self.rendered.no_log || result.is_secret
    }

    /// What callbacks are told of a result.
    pub fn outcome(&self, result: &ActionResult) -> Outcome {
        let status = result.status();
        let is_hidden = self.hides(result);
        let data = if is_hidden { censored(&result.data) } else { result.data.clone() };
        let error = if is_hidden { None } else { result.error.clone() };
        Outcome {
            delegate: self.delegate_label(!result.is_final),
            ignored: self.rendered.ignores(status),
            replayed: result.is_replayed,
            always_shown: result.always_shown && !is_hidden,
            error: error.map(|error| error.context("Task failed.").at(self.task().origin())),
            notices: result.notices.clone(),
            args: if is_hidden { Map::new() } else { self.rendered.args.clone() },
            ..self.host_task().outcome(status, data)
        }
    }

    /// What follows the arrow in `[host -> delegate(address)]`.
    fn delegate_label(&self, has_acted: bool) -> Option<String> {
        if self.has_invalid_delegate {
            // One that could not be worked out is shown as it was written.
            let written = self.task().context.written(Keyword::DelegateTo).next()?;
            return if written.is_plain() { None } else { Some(written.to_string()) };
        }
        let name = &self.vars.delegate()?.name;
        if *name == self.host_task().host.name {
            return None;
        }
        let is_remote = || connection_name(self.host_task(), &self.vars).is_ok_and(|connection| connection != "local");
        match address(self.host_task(), &self.vars) {
            Ok(address) if has_acted && *name != address.as_str() && is_remote() => Some(format!("{name}({address})")),
            _ => Some(name.to_string()),
        }
    }
}
