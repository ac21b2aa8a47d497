//! A task's action, arguments and keywords with their templates worked out. It is plain data.

use std::sync::Arc;
use std::time::Duration;

use churten_builtins::Templar;
use churten_config::settings;
use churten_events::Status;
use churten_playbook::{Keyword, as_items};
use churten_value::{Error, Map, Result, Str, Value};

use super::debugger_keyword::DebuggerKeyword;
use super::host_task::HostTask;
use super::{arguments, environment};
use crate::keywords::{render_keyword, render_number};
use crate::plan::Action;

/// In seconds, as in Ansible.
const LONGEST_TIMEOUT: f64 = 100_000_000.0;

const CONNECTION_KEYWORDS: [Keyword; 6] = [
    Keyword::BecomeExe,
    Keyword::BecomeFlags,
    Keyword::BecomeMethod,
    Keyword::BecomeUser,
    Keyword::Connection,
    Keyword::RemoteUser,
];

pub(crate) struct RenderedTask {
    pub action: Arc<Action>,
    pub args: Map,
    pub check_mode: bool,
    pub diff: bool,
    pub no_log: bool,
    pub ignore_errors: bool,
    pub ignore_unreachable: bool,
    pub delegate_facts: bool,
    pub timeout: Option<Duration>,
    /// The `async` keyword.
    pub async_limit: Option<Duration>,
    pub notify: Vec<Str>,
    pub environment: Vec<(String, String)>,
}

impl RenderedTask {
    /// With only the keywords that say how to report a task that is skipped, or that cannot be rendered.
    pub fn for_reporting(host_task: HostTask<'_>, templar: &Templar) -> Self {
        let run = host_task.run();
        let context = &host_task.task.context;
        let no_log = match context.flag(Keyword::NoLog, templar) {
            Ok(no_log) => no_log.unwrap_or(run.config.flag(settings::DEFAULT_NO_LOG)),
            // A `no_log` that cannot be worked out hides the failure that it causes.
            Err(_) => true,
        };
        Self {
            action: host_task.task.action.clone(),
            args: Map::new(),
            check_mode: run.options.check,
            diff: run.config.flag(settings::DIFF_ALWAYS),
            no_log,
            ignore_errors: context.literal_flag(Keyword::IgnoreErrors).unwrap_or(false),
            ignore_unreachable: context.literal_flag(Keyword::IgnoreUnreachable).unwrap_or(false),
            delegate_facts: false,
            timeout: None,
            async_limit: None,
            notify: Vec::new(),
            environment: Vec::new(),
        }
    }

    /// Renders all the rest. What was rendered before an error is kept, since it says how to report that error.
    pub fn complete(&mut self, host_task: HostTask<'_>, templar: &Templar) -> Result<()> {
        let task = host_task.task;
        if self.action.is_template() {
            let name = render_keyword("action", &task.written.action.clone().into(), templar)?.unwrap_or_default();
            self.action = Action::resolve(host_task.run(), &name.to_text(), &task.context.collections)?;
        }
        let args = arguments::render(host_task, &self.action, templar);
        self.complete_around(args, host_task, templar)
    }

    /// The same, with other arguments in place of the written ones.
    pub fn complete_with(&mut self, host_task: HostTask<'_>, written: Map, templar: &Templar) -> Result<()> {
        let args = arguments::render_given(host_task, &self.action, written, templar);
        self.complete_around(args, host_task, templar)
    }

    fn complete_around(&mut self, args: Result<Map>, host_task: HostTask<'_>, templar: &Templar) -> Result<()> {
        let task = host_task.task;
        // A failure in the arguments is still one that these may excuse.
        self.ignore_errors = task.context.flag(Keyword::IgnoreErrors, templar)?.unwrap_or(false);
        self.ignore_unreachable = task.context.flag(Keyword::IgnoreUnreachable, templar)?.unwrap_or(false);
        self.args = args?;
        check_other_keywords(host_task, templar)?;
        self.render_keywords(host_task, templar)
    }

    fn render_keywords(&mut self, host_task: HostTask<'_>, templar: &Templar) -> Result<()> {
        let context = &host_task.task.context;
        self.environment = environment::render(host_task, templar)?;
        self.check_mode = context.flag(Keyword::CheckMode, templar)?.unwrap_or(self.check_mode);
        self.diff = context.flag(Keyword::Diff, templar)?.unwrap_or(self.diff);
        self.delegate_facts = context.flag(Keyword::DelegateFacts, templar)?.unwrap_or(false);
        let usual_timeout = host_task.run().config.int(settings::TASK_TIMEOUT).map(|seconds| seconds as f64);
        let timeout = context.number(Keyword::Timeout, templar)?.or(usual_timeout);
        if let Some(seconds) = timeout
            && !(0.0..=LONGEST_TIMEOUT).contains(&seconds)
        {
            let message = format!("Timeout {seconds} is invalid: give from 0 to {LONGEST_TIMEOUT} seconds.");
            return Err(Error::failed(message).at(context.written(Keyword::Timeout).next().and_then(Value::origin)));
        }
        self.timeout = time_limit(timeout);
        self.async_limit = time_limit(render_number("async", host_task.task.written.async_limit.as_ref(), templar)?);
        let notify = context.keyword(Keyword::Notify, templar)?;
        self.notify =
            notify.iter().flat_map(as_items).flat_map(|names| as_items(&names)).map(|name| name.to_text()).collect();
        Ok(())
    }

    /// Whether a result of this status lets the host go on.
    pub fn ignores(&self, status: Status) -> bool {
        match status {
            Status::Failed => self.ignore_errors,
            Status::Unreachable => self.ignore_unreachable,
            _ => false,
        }
    }
}

/// A keyword that cannot be worked out fails the task, even one that has no use for it.
fn check_other_keywords(host_task: HostTask<'_>, templar: &Templar) -> Result<()> {
    let context = &host_task.task.context;
    context.flag(Keyword::NoLog, templar)?;
    context.flag(Keyword::Become, templar)?;
    for keyword in CONNECTION_KEYWORDS {
        context.keyword(keyword, templar)?;
    }
    DebuggerKeyword::render(context, templar)?;
    context.number(Keyword::Port, templar)?;
    render_number("poll", host_task.task.written.poll.as_ref(), templar)?;
    Ok(())
}

/// Less than one second means that there is no limit.
fn time_limit(seconds: Option<f64>) -> Option<Duration> {
    match seconds? as u64 {
        0 => None,
        seconds => Some(Duration::from_secs(seconds)),
    }
}
