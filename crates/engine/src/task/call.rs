//! One item of a task with its conditions checked and its keywords and arguments rendered. Preparing it has no effect.

use std::cell::OnceCell;
use std::sync::Arc;
use std::time::Duration;

use churten_builtins::Templar;
use churten_events::{Event, Outcome};
use churten_playbook::{Keyword, Resolved, as_items};
use churten_protocol::{Background, Reply, Request};
use churten_transport::{Channel, LinkError};
use churten_value::{Error, ErrorKind, Map, Notice, Result, Str, Value};

use super::verdict::censored;
use super::{Job, Route, Verdict, arguments, route};
use crate::actions::{self, Plan};
use crate::host::Host;
use crate::plan::{Target, number, render_keyword};
use crate::run::Run;
use crate::scope::{Gate, Scope};

const ROUTE_KEYWORDS: [Keyword; 6] = [
    Keyword::BecomeExe,
    Keyword::BecomeFlags,
    Keyword::BecomeMethod,
    Keyword::BecomeUser,
    Keyword::Connection,
    Keyword::RemoteUser,
];

pub(crate) struct Call<'a> {
    pub job: &'a Job<'a>,
    pub scope: Scope,
    pub templar: Templar,
    /// `None` until a templated action is known.
    pub action: Option<Arc<Resolved>>,
    pub args: Map,
    pub check_mode: bool,
    pub diff: bool,
    pub no_log: bool,
    pub ignore_errors: bool,
    pub ignore_unreachable: bool,
    pub delegate_facts: bool,
    /// In seconds, or 0 for none.
    pub timeout: u64,
    pub async_limit: u64,
    pub notify: Vec<Str>,
    pub environment: Vec<(String, String)>,
    pub(super) delegate_failed: bool,
    route: OnceCell<Result<Route>>,
}

/// What is left to do for a prepared item.
pub(super) enum Step {
    Over(Verdict),
    Act(Plan),
}

impl<'a> Call<'a> {
    /// With only the keywords that say how to treat a failure.
    pub(super) fn bare(job: &'a Job<'a>, scope: Scope) -> Self {
        let (run, place, templar) = (job.run(), &job.task.place, scope.templar());
        let literal = |keyword| place.written(keyword).next().and_then(Value::as_bool).unwrap_or(false);
        Self {
            no_log: place.flag(Keyword::NoLog, &templar).map_or(true, |set| set.unwrap_or(run.defaults.no_log)),
            ignore_errors: literal(Keyword::IgnoreErrors),
            ignore_unreachable: literal(Keyword::IgnoreUnreachable),
            action: job.task.action.clone(),
            args: Map::new(),
            check_mode: run.options.check,
            diff: run.defaults.diff,
            delegate_facts: false,
            timeout: 0,
            async_limit: 0,
            notify: Vec::new(),
            environment: Vec::new(),
            delegate_failed: false,
            route: OnceCell::new(),
            job,
            scope,
            templar,
        }
    }

    pub(super) fn prepare(job: &'a Job<'a>, scope: Scope, loop_error: Option<Error>) -> (Self, Step) {
        let mut call = Self::bare(job, scope);
        let limit = job
            .task
            .place
            .written(Keyword::Timeout)
            .next()
            .and_then(Value::as_i64)
            .unwrap_or(job.run().defaults.timeout);
        let limit = (limit > 0).then(|| Duration::from_secs(limit.unsigned_abs()));
        let step = churten_python::with_time_limit(limit, || call.work_out(loop_error))
            .unwrap_or_else(|error| Step::Over(Verdict::from_error(error, job.task)));
        (call, step)
    }

    fn work_out(&mut self, loop_error: Option<Error>) -> Result<Step> {
        let (task, place) = (self.job.task, &self.job.task.place);
        if loop_error.is_none() {
            self.find_delegate().inspect_err(|_| self.delegate_failed = true)?;
        }
        for condition in &place.when {
            match self.templar.condition(condition) {
                Ok(true) => {}
                Ok(false) => return Ok(Step::Over(Verdict::skipped(condition))),
                Err(error) => {
                    return Err(loop_error
                        .unwrap_or_else(|| error.context("A 'when' expression failed.").at(condition.origin())));
                }
            }
        }
        loop_error.map_or(Ok(()), Err)?;
        if self.action.is_none() {
            let name =
                render_keyword("action", &task.written.action.clone().into(), &self.templar)?.unwrap_or_default();
            self.action = Some(self.run().project.action(&name.to_text(), &place.collections)?);
        }
        let args = arguments::render(self);
        // A failure in the arguments is still one that these may excuse.
        self.ignore_errors = place.flag(Keyword::IgnoreErrors, &self.templar)?.unwrap_or(false);
        self.ignore_unreachable = place.flag(Keyword::IgnoreUnreachable, &self.templar)?.unwrap_or(false);
        self.args = args?;
        self.read_keywords()?;
        if task.is_include() {
            return Ok(Step::Over(Verdict {
                include: Some(Target(self.args.clone().into())),
                ..Verdict::of(Map::new())
            }));
        }
        actions::plan(self).map(Step::Act)
    }

    fn find_delegate(&mut self) -> Result<()> {
        let task = self.job.task;
        if task.is_include() {
            return Ok(());
        }
        let Some(name) = task.place.rendered(Keyword::DelegateTo, &self.templar)? else { return Ok(()) };
        if !name.is_truthy() {
            let origin = task.place.written(Keyword::DelegateTo).next().and_then(Value::origin);
            return Err(Error::failed("Empty hostname produced from delegate_to.").at(origin));
        }
        self.scope.delegate = Some(Arc::new(self.scope.for_delegate(&self.run().host(&name.to_text()))?));
        self.templar = self.scope.templar();
        Ok(())
    }

    fn read_keywords(&mut self) -> Result<()> {
        let (place, templar, run) = (&self.job.task.place, &self.templar, self.job.run());
        // A keyword that cannot be worked out fails the task, even one that has no use for it.
        for keyword in [Keyword::NoLog, Keyword::Become] {
            place.flag(keyword, templar)?;
        }
        for keyword in ROUTE_KEYWORDS {
            place.keyword(keyword, templar)?;
        }
        place.number(Keyword::Port, templar)?;
        self.number("poll", &self.job.task.written.poll)?;
        self.environment = self.environment()?;
        self.check_mode = place.flag(Keyword::CheckMode, templar)?.unwrap_or(self.check_mode);
        self.diff = place.flag(Keyword::Diff, templar)?.unwrap_or(self.diff);
        self.delegate_facts = place.flag(Keyword::DelegateFacts, templar)?.unwrap_or(false);
        self.timeout = place.number(Keyword::Timeout, templar)?.unwrap_or(run.defaults.timeout as f64) as u64;
        self.async_limit = self.number("async", &self.job.task.written.async_limit)?.unwrap_or(0.0) as u64;
        let notify = place.keyword(Keyword::Notify, templar)?;
        self.notify =
            notify.iter().flat_map(as_items).flat_map(|names| as_items(&names)).map(|name| name.to_text()).collect();
        Ok(())
    }

    /// What `ansible_failed_task` shows in place of the templates.
    pub(super) fn rendered_keywords(&self) -> Map {
        let mut keywords = Map::new();
        if !self.args.is_empty() {
            keywords.insert("args", self.args.clone());
        }
        if let Some(delegate) = self.delegate() {
            keywords.insert("delegate_to", &delegate.name);
        }
        if !self.notify.is_empty() {
            keywords.insert("notify", self.notify.clone());
        }
        if let Ok(connection @ ("local" | "ssh")) = self.connection().as_deref() {
            keywords.insert("connection", format!("ansible.builtin.{connection}"));
        }
        if let Ok(Some(delay)) = self.number("delay", &Some(self.job.task.written.delay.clone().unwrap_or(5.into()))) {
            keywords.insert("delay", delay);
        }
        keywords
    }

    pub fn number(&self, name: &str, written: &Option<Value>) -> Result<Option<f64>> {
        let Some(written) = written else { return Ok(None) };
        let value = render_keyword(name, written, &self.templar)?.filter(|value| !value.is_none());
        value.map(|value| number(name, &value).map_err(|error| error.at(written.origin()))).transpose()
    }

    /// Lets templates read what has happened since the item was prepared.
    pub(super) fn refresh(&mut self) {
        self.scope.gate = Gate::Open;
        self.templar = self.scope.templar();
    }

    pub fn run(&self) -> &'a Run {
        &self.job.stage.run
    }

    /// The action's full name.
    pub fn name(&self) -> &str {
        self.action.as_ref().map_or(&self.job.task.written.action, |action| &action.name)
    }

    pub fn delegate(&self) -> Option<&Arc<Host>> {
        self.scope.delegate.as_ref()?.host()
    }

    /// The scope of the host on which the task acts.
    pub fn target_scope(&self) -> &Scope {
        self.scope.delegate.as_deref().unwrap_or(&self.scope)
    }

    pub fn route(&self) -> Result<Route> {
        self.route.get_or_init(|| route::find(self)).clone()
    }

    /// Why the host is reached through Ansible's own plugins, if it is.
    pub fn why_unlinked(&self) -> Option<String> {
        let error = self.route.get_or_init(|| route::find(self)).as_ref().err();
        error.filter(|error| error.kind() == ErrorKind::Unsupported).map(Error::to_string)
    }

    pub fn connection(&self) -> Result<String> {
        route::connection(self)
    }

    /// A setting, as the variables of the host on which the task acts may override it.
    pub fn setting(&self, name: &str) -> Result<Value> {
        route::setting(self, name)
    }

    /// A request for a native module, under the task's keywords.
    pub fn request(&self, module: &str, mut args: Map) -> Result<Request> {
        let run = self.run();
        // These two are about the host's Python, though they do not run in it.
        if matches!(module, "setup" | "pip") {
            args.insert("_interpreter", self.setting("INTERPRETER_PYTHON")?);
            args.insert("_interpreter_fallbacks", self.setting("INTERPRETER_PYTHON_FALLBACK")?);
        }
        let background = || -> Result<_> {
            Ok(Background {
                limit: Duration::from_secs(self.async_limit),
                dir: self.setting("sh.async_dir")?.to_string(),
                python_interpreters: Vec::new(),
            })
        };
        let logged = !self.no_log && !self.setting("DEFAULT_NO_TARGET_SYSLOG")?.to_flag().unwrap_or(false);
        Ok(Request {
            module: module.into(),
            args,
            check_mode: self.check_mode,
            diff: self.diff,
            no_log: self.no_log,
            verbosity: run.options.verbosity,
            environment: self.environment.clone(),
            shell_executable: route::shell_executable(self)?,
            timeout: (self.timeout > 0).then(|| Duration::from_secs(self.timeout)),
            stream: run.options.live && !self.no_log,
            syslog_facility: if logged { Some(self.setting("DEFAULT_SYSLOG_FACILITY")?.to_string()) } else { None },
            background: (self.async_limit > 0).then(background).transpose()?,
            ..Request::default()
        })
    }

    fn environment(&self) -> Result<Vec<(String, String)>> {
        // The usual `PATH: "{{ ansible_env.PATH }}:..."` is left out until facts have been gathered.
        let awaits_facts = |error: &Error| error.undefined_name() == Some("ansible_env");
        let render = |written: &Value| render_keyword("environment", written, &self.templar);
        let mut all = Map::new();
        for written in &self.job.task.place.environment {
            if let Some(entries) = written.as_map() {
                for (name, value) in entries {
                    match render(value) {
                        Ok(Some(value)) => drop(all.insert(name, value)),
                        Err(error) if !awaits_facts(&error) => return Err(error),
                        _ => {}
                    }
                }
                continue;
            }
            match render(written)? {
                Some(Value::Map(entries)) => all.update(&entries),
                Some(other) if !written.is_none() => {
                    let message = format!("could not parse environment value, skipping: a {}", other.type_name());
                    self.run().notice(Notice::warning(message).at(written.origin()));
                }
                _ => {}
            }
        }
        Ok(all.iter().map(|(name, value)| (name.to_string(), value.to_string())).collect())
    }

    pub fn open(&self, route: &Route) -> Result<Channel, LinkError> {
        self.run().sink.flush();
        self.run().links.channel(&route.target, route.become_.as_ref())
    }

    pub fn receive(&self, channel: &mut Channel) -> Result<Reply, LinkError> {
        let (task, host) = (self.job.shown, self.job.host.name.as_str());
        self.run().sink.flush();
        channel.receive(&mut |stderr, text| self.run().emit(&Event::Output { task, host, stderr, text }))
    }

    /// Runs a request, in the background if it says so.
    pub fn perform(&self, request: Request) -> Result<Verdict> {
        if request.background.is_none() {
            return self.ask(request);
        }
        match self.exchange(&self.route()?, self.with_python_interpreters(request)?) {
            reply @ (Err(LinkError::NoAgent(_)) | Ok(Reply::Declined(_))) => self.answer(reply),
            reply => self.await_job(self.answer(reply)?, &|args| self.job_status(args)),
        }
    }

    /// Sends one request and waits for its answer. A module that declines hands the task over.
    pub fn ask(&self, request: Request) -> Result<Verdict> {
        self.answer(self.exchange(&self.route()?, request))
    }

    pub fn exchange(&self, route: &Route, request: Request) -> Result<Reply, LinkError> {
        let mut channel = self.open(route)?;
        channel.send(request)?;
        self.receive(&mut channel)
    }

    pub fn answer(&self, mut reply: Result<Reply, LinkError>) -> Result<Verdict> {
        match &reply {
            Ok(Reply::Declined(reason)) => return actions::hand_over(self, reason),
            Err(LinkError::NoAgent(reason)) => return actions::go_without_agent(self, reason),
            _ => {}
        }
        if let Ok(Reply::Done(result)) = &mut reply
            && let Some(mut facts) = result.get("ansible_facts").and_then(Value::as_map).cloned()
            && !self.setting("INTERPRETER_PYTHON")?.to_text().starts_with("auto")
        {
            facts.remove("discovered_interpreter_python");
            result.insert("ansible_facts", facts);
        }
        Verdict::from_reply(reply, self.timeout, self.job.task)
            .ok_or_else(|| Error::failed("The host did not run the task."))
    }

    /// What callbacks are told of a result.
    pub(super) fn outcome(&self, verdict: &Verdict) -> Outcome {
        let (status, hidden) = (verdict.status(), self.no_log || verdict.secret);
        let explained = |error: &Error| match error.message() {
            "Task failed." => error.clone(),
            _ => error.clone().context("Task failed.").at(self.job.task.origin()),
        };
        Outcome {
            task: self.job.shown.clone(),
            host: self.job.host.name.clone(),
            delegate: route::delegate_label(self, !verdict.is_final),
            status,
            result: if hidden { censored(&verdict.data) } else { verdict.data.clone() },
            label: None,
            looped: false,
            ignored: self.excuses(status),
            always_shown: verdict.always_shown && !hidden,
            error: verdict.error.as_ref().filter(|_| !hidden).map(explained),
            notices: verdict.notices.clone(),
        }
    }

    pub(super) fn excuses(&self, status: churten_events::Status) -> bool {
        match status {
            churten_events::Status::Failed => self.ignore_errors,
            churten_events::Status::Unreachable => self.ignore_unreachable,
            _ => false,
        }
    }
}
