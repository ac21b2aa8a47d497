//! What every native callback implements, and how it shows an error.

use churten_events::{Event, Outcome};

use crate::console::{Console, Stream};

pub(crate) trait Callback: Send {
    fn handle_event(&mut self, event: &Event<'_>, console: &mut Console);

    /// Called several times a second, to write what is buffered.
    fn flush(&mut self, _console: &mut Console) {}

    /// The process is about to end, perhaps without a recap.
    fn finish(&mut self, _console: &mut Console) {}
}

/// Shows an outcome's warnings, and why it failed.
pub(crate) fn explain(outcome: &Outcome, errors: Stream, console: &mut Console) {
    outcome.notices.iter().for_each(|notice| console.notice(notice));
    if let Some(error) = &outcome.error {
        console.error(errors, error);
    }
}
