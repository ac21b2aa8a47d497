//! Runs several of a host's items at once, as `churten_loop_forks` asks, and records them in their own order.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
use std::thread;

use churten_value::{Error, Result};

use super::item::{Item, RunningTask, is_quick};
use super::loop_items::LoopItems;
use super::loop_results::LoopResults;
use super::{journaled, retries};
use crate::context::STACK_SIZE;
use crate::keywords::render_count;
use crate::render::HostTask;
use crate::result::ActionResult;
use crate::vars::{ReadBarrier, Scope, TaskProgress};

const VARIABLE: &str = "churten_loop_forks";

/// How many items may run at once.
pub(super) fn count(host_task: HostTask<'_>, scope: &Scope) -> Result<usize> {
    // The controller's own actions gain nothing, and their items often build on each other.
    if is_quick(host_task.task) {
        return Ok(1);
    }
    let Some(written) = scope.defined(VARIABLE)? else { return Ok(1) };
    let forks = render_count(VARIABLE, &written, &scope.templar())?;
    let control = &host_task.task.written.loop_control;
    if forks > 1 && (control.pause.is_some() || !control.break_when.is_empty()) {
        let message = format!("{VARIABLE} cannot be used with 'pause' or 'break_when', which take the items in turn.");
        return Err(Error::failed(message).at(written.origin()));
    }
    Ok(forks)
}

/// False if no thread could be started, so that no item has run.
pub(super) fn run<'a>(
    running: &'a RunningTask<'a>,
    scope: &Scope,
    items: &LoopItems,
    results: &mut LoopResults<'_>,
    forks: usize,
) -> bool {
    let run = running.host_task.run();
    let next_index = AtomicUsize::new(0);
    let work = |finished: mpsc::Sender<_>| {
        let _in_task = run.python.enter_task(&running.python_session);
        loop {
            let index = next_index.fetch_add(1, Ordering::Relaxed);
            if index >= items.len() || run.stop.is_raised() {
                return;
            }
            if finished.send((index, run_item(running, scope, items, index))).is_err() {
                return;
            }
        }
    };
    thread::scope(|threads| {
        let (finished, arrivals) = mpsc::channel();
        let start = |finished| thread::Builder::new().stack_size(STACK_SIZE).spawn_scoped(threads, || work(finished));
        let started = (0..forks.min(items.len())).take_while(|_| start(finished.clone()).is_ok()).count();
        drop(finished);
        let mut waiting = BTreeMap::new();
        let mut due = 0;
        for (index, ended) in arrivals {
            waiting.insert(index, ended);
            while let Some((mut item, result)) = waiting.remove(&due) {
                results.add(due, items.item(due), &mut item, result);
                due += 1;
            }
            run.sink.flush();
        }
        started > 0
    })
}

fn run_item<'a>(
    running: &'a RunningTask<'a>,
    scope: &Scope,
    items: &LoopItems,
    index: usize,
) -> (Item<'a>, ActionResult) {
    let mut scope = scope.clone();
    scope.item = Some(items.variables(index));
    scope.barrier = ReadBarrier::SideBySide;
    scope.progress = Some(TaskProgress::new(running.host_task.task));
    let prepare = |scope| {
        let (mut item, step) = Item::prepare(running, scope);
        item.vars.open_barrier();
        (item, step)
    };
    if let Some((journal, key)) = running.journal.as_ref().zip(items.journal_key(index)) {
        return journaled::run_item(running, journal, key, Some(index), scope, prepare);
    }
    let (mut item, step) = prepare(scope);
    let result = retries::finish(&mut item, step);
    (item, result)
}
