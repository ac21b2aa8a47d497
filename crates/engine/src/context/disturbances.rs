//! Counts everything in a run that may have changed a host, or a file that hosts share.

use std::sync::atomic::{AtomicU64, Ordering};

/// What was learnt of a host still holds only while the count stays the same.
#[derive(Default)]
pub(crate) struct Disturbances(AtomicU64);

impl Disturbances {
    pub fn note(&self) {
        self.0.fetch_add(1, Ordering::SeqCst);
    }

    pub fn count(&self) -> u64 {
        self.0.load(Ordering::SeqCst)
    }

    /// Runs a task. What it notes as it starts something is noted again once that has ended.
    pub fn around<T>(&self, task: impl FnOnce() -> T) -> T {
        let before = self.count();
        let result = task();
        if self.count() != before {
            self.note();
        }
        result
    }
}
