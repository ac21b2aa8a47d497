//! Whether the controller is still there. A network that drops packets silently ends no link, so without this a host
//! would work through its queue after the controller had given it up.

use std::io::{self, Read};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use crate::mutex::lock;

pub(super) const HEARTBEAT_INTERVAL: Duration = Duration::from_secs(1);

/// A request starts only this soon after something has arrived. The controller answers each heartbeat.
const HEARD_WITHIN: Duration = Duration::from_secs(3);

pub(super) struct ControllerContact {
    started: Instant,
    state: Mutex<State>,
}

/// Times are counted from the agent's start.
struct State {
    last_heard: Duration,
    /// When the latest heartbeat that the controller has answered was sent. The greeting counts as the first.
    confirmed: Duration,
    /// Only a heartbeat from this time on counts.
    confirmation_needed_since: Duration,
}

impl ControllerContact {
    pub(super) fn new() -> Self {
        let state =
            State { last_heard: Duration::ZERO, confirmed: Duration::ZERO, confirmation_needed_since: Duration::ZERO };
        Self { started: Instant::now(), state: Mutex::new(state) }
    }

    /// The time as a heartbeat carries it.
    pub(super) fn now(&self) -> u64 {
        self.started.elapsed().as_micros() as u64
    }

    pub(super) fn confirm(&self, sent_at: u64) {
        let mut state = lock(&self.state);
        state.confirmed = state.confirmed.max(Duration::from_micros(sent_at));
    }

    /// No request starts until the controller has answered a heartbeat that is yet to be sent.
    pub(super) fn require_confirmation(&self) {
        lock(&self.state).confirmation_needed_since = self.started.elapsed();
    }

    /// What has just arrived may have been held up for minutes. So the controller must also have answered a heartbeat so
    /// recent that it cannot have run out of its `silence_limit` since.
    pub(super) fn is_recent(&self, silence_limit: Duration) -> bool {
        let state = lock(&self.state);
        let now = self.started.elapsed();
        now.saturating_sub(state.last_heard) < HEARD_WITHIN
            && now.saturating_sub(state.confirmed) < silence_limit
            && state.confirmed >= state.confirmation_needed_since
    }
}

/// The link's input. Every byte counts as contact, since one large frame may take long to arrive.
pub(super) struct Input<'a, R>(pub(super) R, pub(super) &'a ControllerContact);

impl<R: Read> Read for Input<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Self(stream, contact) = self;
        let count = stream.read(buffer)?;
        if count > 0 {
            lock(&contact.state).last_heard = contact.started.elapsed();
        }
        Ok(count)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bytes_that_were_held_up_are_not_enough() {
        let limit = Duration::from_secs(6);
        let contact =
            ControllerContact { started: Instant::now() - Duration::from_secs(7), ..ControllerContact::new() };
        Input(&b"late"[..], &contact).read_exact(&mut [0; 4]).unwrap();
        contact.confirm(500_000);
        assert!(!contact.is_recent(limit));
        let sent_at = contact.now();
        contact.confirm(sent_at);
        assert!(contact.is_recent(limit));
        std::thread::sleep(Duration::from_millis(1));
        contact.require_confirmation();
        contact.confirm(sent_at);
        assert!(!contact.is_recent(limit));
    }
}
