//! Waits for an `async` task, unless its `poll` is 0.

use std::time::{Duration, Instant};

use churten_config::settings;
use churten_events::{AsyncStage, Event, Status};
use churten_value::{Result, map};

use super::item::Item;
use crate::actions;
use crate::connection::HostConnection;
use crate::keywords::render_number;
use crate::result::{ActionResult, AsyncJob};

/// `started` is the result of the action that started the job.
pub(super) fn wait(
    item: &Item<'_>,
    connection: &HostConnection<'_>,
    job: AsyncJob,
    started: ActionResult,
) -> Result<ActionResult> {
    let run = item.host_task().run();
    let poll = poll_interval(item)?;
    if poll.is_zero() || !matches!(started.status(), Status::Ok | Status::Changed) {
        return Ok(started);
    }
    let Some(job_id) = started.data.get("ansible_job_id") else {
        return Ok(ActionResult::failure("No job id was returned by the async task"));
    };
    let ask = |mode: &str| {
        actions::job_status(&item.action_context(), connection, job, map! { "jid" => job_id, "mode" => mode })
    };
    let announce = |result: &ActionResult, stage| run.emit(&Event::Async { outcome: &item.outcome(result), stage });
    let async_seconds = item.rendered.async_limit.unwrap_or_default().as_secs();
    // Ansible looks only once in each `poll`, so its last look may come after the limit.
    let limit = Duration::from_secs(async_seconds.div_ceil(poll.as_secs()).saturating_mul(poll.as_secs()));
    let start = Instant::now();
    let mut pause = Duration::from_millis(10);
    let mut next_announcement = poll;
    let result = loop {
        run.sleep(pause.min(limit.saturating_sub(start.elapsed())))?;
        pause = (pause * 2).min(poll).min(Duration::from_secs(1).max(start.elapsed() / 10));
        let status = ask("status")?;
        if status.data.is_set("finished") {
            ask("cleanup")?;
            break status;
        }
        if item.rendered.timeout.is_some_and(|timeout| start.elapsed() >= timeout) {
            return Ok(ActionResult::timed_out(item.rendered.timeout));
        }
        // The job may be restarting the network, so a lost link is tried again.
        let is_lost = status.status() == Status::Unreachable;
        if status.status() == Status::Failed || is_lost && start.elapsed() >= limit {
            break status;
        }
        if !is_lost && start.elapsed() >= next_announcement {
            next_announcement += poll;
            announce(&status, AsyncStage::Poll);
        }
        if start.elapsed() >= limit {
            let message = format!("async task did not complete within the requested time - {async_seconds}s");
            break ActionResult::of(map! { "failed" => true, "msg" => message, "async_result" => status.data });
        }
    };
    announce(&result, if result.status() == Status::Failed { AsyncStage::Failed } else { AsyncStage::Ok });
    Ok(result)
}

fn poll_interval(item: &Item<'_>) -> Result<Duration> {
    let default = item.host_task().run().config.int(settings::DEFAULT_POLL_INTERVAL).unwrap_or(15) as f64;
    let seconds = render_number("poll", item.task().written.poll.as_ref(), &item.vars.templar)?.unwrap_or(default);
    Ok(Duration::from_secs((seconds as u32).into()))
}
