//! What a module may not do while it answers a probe. The state belongs to the thread, because the lookups of accounts
//! are made far from any call.

use std::cell::Cell;

use crate::module_utils::{ModuleResult, decline};

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    NoProbe,
    Probing,
    GaveUp,
}

thread_local! {
    static STATE: Cell<State> = const { Cell::new(State::NoProbe) };
}

/// What `answer` gives, unless it met something that a probe cannot do. That holds even if it overlooked the error.
pub(crate) fn as_probe<T>(answer: impl FnOnce() -> T) -> Option<T> {
    STATE.set(State::Probing);
    let answer = answer();
    (STATE.replace(State::NoProbe) == State::Probing).then_some(answer)
}

/// Stops a probe before a step that has an effect, or where check mode would answer otherwise than a real run.
pub(crate) fn stop_if_probing() -> ModuleResult<()> {
    if STATE.get() == State::NoProbe {
        return Ok(());
    }
    STATE.set(State::GaveUp);
    Err(decline("This step, in a probe,"))
}
