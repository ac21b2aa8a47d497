//! How far one host has come through the tasks that it had finished.

use std::collections::VecDeque;

use super::history::{HostHistory, Step};

#[derive(Default)]
pub(super) struct HostJournal {
    /// The finished tasks that it has yet to replay. It is live once there are none.
    pub pending: VecDeque<Step>,
    pub unfinished: Vec<Step>,
    /// How many of its tasks, replayed or live, the journal has before the next one.
    pub position: usize,
}

impl HostJournal {
    pub fn resuming(history: HostHistory) -> Self {
        Self { pending: history.finished.into(), unfinished: history.unfinished, position: 0 }
    }

    pub fn take_next(&mut self) -> Option<Step> {
        let step = self.pending.pop_front()?;
        self.position += 1;
        Some(step)
    }
}
