//! Waits for an `async` task, unless its `poll` is 0.

use std::time::{Duration, Instant};

use churten_events::{AsyncStage, Event, Status};
use churten_playbook::as_items;
use churten_protocol::{Foreign, Request};
use churten_value::{Map, Result, Value, map};

use super::{Call, Verdict};
use crate::actions::has_python_module;

impl Call<'_> {
    /// `status` runs `async_status` with some arguments.
    pub fn await_job(&self, started: Verdict, status: &dyn Fn(Map) -> Result<Verdict>) -> Result<Verdict> {
        wait(self, started, status)
    }

    /// A native module may decline at any moment before its first change, and a job that has started cannot be handed
    /// over. So a module that could decline is left to Python from the start, wherever both sides have what that needs.
    pub(super) fn with_python_interpreters(&self, mut request: Request) -> Result<Request> {
        let never_declines = matches!(&*request.module, "command" | "shell" | Foreign::MODULE);
        if let Some(background) = &mut request.background
            && !never_declines
            && has_python_module(self)
        {
            let chosen = self.setting("INTERPRETER_PYTHON")?.to_string();
            background.python_interpreters = if chosen.starts_with("auto") {
                as_items(&self.setting("INTERPRETER_PYTHON_FALLBACK")?).iter().map(Value::to_string).collect()
            } else {
                vec![chosen]
            };
        }
        Ok(request)
    }

    pub fn job_status(&self, mut args: Map) -> Result<Verdict> {
        args.insert("_async_dir", self.setting("sh.async_dir")?);
        self.ask(Request { background: None, timeout: None, ..self.request("async_status", args)? })
    }
}

fn wait(call: &Call<'_>, started: Verdict, status: &dyn Fn(Map) -> Result<Verdict>) -> Result<Verdict> {
    let run = call.run();
    let usual = run.config.int("DEFAULT_POLL_INTERVAL").unwrap_or(15) as f64;
    let poll = Duration::from_secs(call.number("poll", &call.job.task.written.poll)?.unwrap_or(usual) as u32 as u64);
    if poll.is_zero() || !matches!(started.status(), Status::Ok | Status::Changed) {
        return Ok(started);
    }
    let Some(job) = started.data.get("ansible_job_id").cloned() else {
        return Ok(Verdict::failure("No job id was returned by the async task"));
    };
    let ask = |mode: &str| status(map! { "jid" => &job, "mode" => mode });
    let tell = |verdict: &Verdict, stage| run.emit(&Event::Async { outcome: &call.outcome(verdict), stage });
    // Ansible looks only once in each `poll`, so its last look may come after the limit.
    let limit = Duration::from_secs(call.async_limit.div_ceil(poll.as_secs()).saturating_mul(poll.as_secs()));
    let (start, mut gap, mut announced) = (Instant::now(), Duration::from_millis(10), Duration::ZERO);
    let verdict = loop {
        run.sleep(gap.min(limit.saturating_sub(start.elapsed())))?;
        gap = (gap * 2).min(poll).min(Duration::from_secs(1).max(start.elapsed() / 10));
        let mut status = ask("status")?;
        if status.data.get("finished").is_some_and(Value::is_truthy) {
            ask("cleanup")?;
            break status;
        }
        // The job may be restarting the network, so a lost link is tried again.
        let lost = status.status() == Status::Unreachable;
        if call.timeout > 0 && start.elapsed().as_secs() >= call.timeout {
            return Ok(Verdict::timed_out(call.timeout, call.job.task));
        }
        if status.status() == Status::Failed || lost && start.elapsed() >= limit {
            break status;
        }
        if !lost && start.elapsed() >= announced + poll {
            announced += poll;
            tell(&status, AsyncStage::Poll);
        }
        if start.elapsed() >= limit {
            let message = format!("async task did not complete within the requested time - {}s", call.async_limit);
            status = Verdict::of(map! { "failed" => true, "msg" => message, "async_result" => status.data });
            break status;
        }
    };
    tell(&verdict, if verdict.status() == Status::Failed { AsyncStage::Failed } else { AsyncStage::Ok });
    Ok(verdict)
}
