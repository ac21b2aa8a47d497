//! The worker that one task keeps for its calls.

use std::sync::Arc;

use parking_lot::Mutex;

use crate::worker::Worker;

/// A process that serves a few calls and then ends, so that what they keep reaches no others.
#[derive(Clone, Default)]
pub struct Session(pub(crate) Arc<Mutex<Vec<Worker>>>);

impl Session {
    pub(crate) fn close(&self) {
        self.0.lock().clear();
    }
}
