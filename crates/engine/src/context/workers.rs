//! The threads on which hosts run side by side. They are started when first needed, and kept for the run.

use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;

use churten_value::{Error, Result};
use parking_lot::Mutex;
use rayon_core::{ThreadPool, ThreadPoolBuilder};

/// Templates recurse on the stack, up to their own limit.
pub(crate) const STACK_SIZE: usize = 64 << 20;

#[derive(Default)]
pub(crate) struct Workers {
    pool: Mutex<Option<Arc<ThreadPool>>>,
}

impl Workers {
    /// Runs `width` copies of `work` at once, one of them on this thread, and waits for them all.
    /// The copies share their work out among themselves, so that threads which cannot start cost only time.
    pub fn run_copies(&self, width: usize, work: impl Fn() + Sync) {
        let other_threads = width.saturating_sub(1);
        let Some(pool) = self.pool_of(other_threads) else { return work() };
        pool.in_place_scope(|scope| {
            for _ in 0..other_threads.min(pool.current_num_threads()) {
                scope.spawn(|_| work());
            }
            work();
        });
    }

    /// A pool with this many threads, or else with as many as the system allows.
    fn pool_of(&self, wanted: usize) -> Option<Arc<ThreadPool>> {
        let mut pool = self.pool.lock();
        let present = pool.as_ref().map_or(0, |pool| pool.current_num_threads());
        let mut size = wanted;
        while size > present {
            if let Ok(larger) = ThreadPoolBuilder::new().num_threads(size).stack_size(STACK_SIZE).build() {
                *pool = Some(Arc::new(larger));
                break;
            }
            size /= 2;
        }
        pool.clone()
    }
}

/// Turns a panic into an error, so that it cannot pass for work that was skipped.
pub(crate) fn catch_panic<T>(work: impl FnOnce() -> T) -> Result<T> {
    panic::catch_unwind(AssertUnwindSafe(work)).map_err(|payload| {
        let message = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
        Error::failed(format!("Churten has met a fault of its own: {}", message.unwrap_or("no reason was given")))
            .with_help("The task may have run in part. Please report this.")
    })
}
