//! Worker threads that are started when first needed and kept for the run.

use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, mpsc};
use std::thread;

use churten_value::{Error, Result};
use parking_lot::Mutex;

/// Templates recurse on the stack, up to their own limit.
pub(crate) const STACK: usize = 64 << 20;

/// Turns a panic into an error, so that it cannot pass for work that was skipped.
pub(crate) fn catch_fault<T>(work: impl FnOnce() -> T) -> Result<T> {
    panic::catch_unwind(AssertUnwindSafe(work)).map_err(|payload| {
        let message = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
        Error::failed(format!("Churten has met a fault of its own: {}", message.unwrap_or("no reason was given")))
            .with_help("The task may have run in part. Please report this.")
    })
}

type Job = Box<dyn FnOnce() + Send>;

#[derive(Default)]
pub(crate) struct Pool {
    idle: Mutex<Vec<mpsc::Sender<Job>>>,
}

impl Pool {
    /// Runs `work` on this thread and up to `width - 1` others, and waits for them all.
    /// The copies share their work out among themselves, so that a thread which cannot start costs only time.
    pub fn together(&self, width: usize, work: impl Fn() + Send + Sync + 'static) {
        let work = Arc::new(work);
        let (busy, all_done) = mpsc::channel::<()>();
        let mut workers = Vec::new();
        for worker in std::iter::from_fn(|| self.worker()).take(width.saturating_sub(1)) {
            let (work, busy) = (work.clone(), busy.clone());
            let job = Box::new(move || {
                work();
                drop((work, busy));
            });
            if worker.send(job).is_ok() {
                workers.push(worker);
            }
        }
        drop(busy);
        work();
        // Nothing is ever sent: this returns when the last sender has gone.
        let _ = all_done.recv();
        self.idle.lock().extend(workers);
    }

    fn worker(&self) -> Option<mpsc::Sender<Job>> {
        if let Some(worker) = self.idle.lock().pop() {
            return Some(worker);
        }
        let (worker, jobs) = mpsc::channel::<Job>();
        thread::Builder::new().stack_size(STACK).spawn(move || jobs.into_iter().for_each(|job| job())).ok()?;
        Some(worker)
    }
}
