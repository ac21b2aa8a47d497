//! Worker threads that are started when first needed and kept for the run.

use std::sync::{Arc, mpsc};
use std::thread;

use parking_lot::Mutex;

/// Templates recurse on the stack, up to their own limit.
pub(crate) const STACK: usize = 64 << 20;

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
