//! Runs several of a host's items at once, as `churten_loop_forks` asks, and records them in their own order.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
use std::thread;

use churten_value::{Error, Result};

use super::items::Loop;
use super::ledger::Ledger;
use super::{Call, Job, attempts, pipeline};
use crate::pool::STACK;
use crate::scope::{Gate, Scope, TaskProgress};

const VARIABLE: &str = "churten_loop_forks";

/// How many items may run at once.
pub(super) fn width(job: &Job<'_>, scope: &Scope) -> Result<usize> {
    // The controller's own actions gain nothing, and their items often build on each other.
    let Some(written) = scope.defined(VARIABLE)?.filter(|_| !job.task.is_quick()) else { return Ok(1) };
    let width = crate::plan::count(VARIABLE, &written, &scope.templar())?;
    let control = &job.task.written.loop_control;
    if width > 1 && (control.pause.is_some() || !control.break_when.is_empty()) {
        let message = format!("{VARIABLE} cannot be used with 'pause' or 'break_when', which take the items in turn.");
        return Err(Error::failed(message).at(written.origin()));
    }
    Ok(width)
}

pub(super) fn run<'a>(job: &'a Job<'a>, scope: &'a Scope, items: &'a Loop, ledger: &mut Ledger<'a>, width: usize) {
    let next = AtomicUsize::new(0);
    let (done, arrivals) = mpsc::channel();
    let work = |done: mpsc::Sender<_>| {
        let _in_task = job.run().python.enter_task(&job.session);
        while let Some(index) =
            Some(next.fetch_add(1, Ordering::Relaxed)).filter(|index| *index < items.len() && !job.run().is_stopping())
        {
            let mut scope = scope.clone();
            (scope.item, scope.gate) = (Some(items.variables(index)), Gate::Apart);
            scope.progress = Some(TaskProgress::new(job.task));
            let (mut call, step) = Call::prepare(job, scope, None);
            call.refresh();
            let verdict = attempts::finish(&mut call, step);
            let _ = done.send((index, (call, verdict)));
        }
    };
    let started = thread::scope(|threads| {
        let start = |done| thread::Builder::new().stack_size(STACK).spawn_scoped(threads, || work(done));
        let started = (0..width.min(items.len())).take_while(|_| start(done.clone()).is_ok()).count();
        drop(done);
        let (mut waiting, mut due) = (BTreeMap::new(), 0);
        for (index, ended) in arrivals {
            waiting.insert(index, ended);
            while let Some((mut call, verdict)) = waiting.remove(&due) {
                ledger.item(due, items.item(due), &mut call, verdict);
                due += 1;
            }
            job.run().sink.flush();
        }
        started
    });
    if started == 0 {
        pipeline::run(job, scope, items, ledger);
    }
}
