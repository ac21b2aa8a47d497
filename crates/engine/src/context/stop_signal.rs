//! Tells every thread of a run to start nothing more, and wakes those that sleep.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use churten_value::{Error, Result};
use parking_lot::{Condvar, Mutex};

#[derive(Default)]
pub(crate) struct StopSignal {
    is_raised: AtomicBool,
    /// The first error that ends the run, if one was found while tasks were running.
    error: Mutex<Option<Error>>,
    raised: Condvar,
}

impl StopSignal {
    /// What is running finishes.
    pub fn raise(&self, error: Option<Error>) {
        let mut first_error = self.error.lock();
        if first_error.is_none() {
            *first_error = error;
        }
        self.is_raised.store(true, Ordering::SeqCst);
        self.raised.notify_all();
    }

    pub fn is_raised(&self) -> bool {
        self.is_raised.load(Ordering::Relaxed)
    }

    /// Gives the error that raised the signal, once.
    pub fn take_error(&self) -> Result<()> {
        self.error.lock().take().map_or(Ok(()), Err)
    }

    /// Fails if the signal is raised before the time is over.
    pub(super) fn sleep(&self, duration: Duration) -> Result<()> {
        let deadline = Instant::now() + duration.min(Duration::from_secs(u32::MAX.into()));
        let mut guard = self.error.lock();
        while !self.is_raised() {
            if self.raised.wait_until(&mut guard, deadline).timed_out() {
                return Ok(());
            }
        }
        Err(Error::failed("The run was interrupted."))
    }
}
