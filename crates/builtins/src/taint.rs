//! Tracks whether a rendering has read any text that is not the user's own. In the releases that render a template's
//! result again, only the result of a rendering that read none may be trusted.
//! The state belongs to the thread, because `hostvars` is read through templars of its own.

use std::cell::Cell;

thread_local! {
    static IS_TAINTED: Cell<bool> = const { Cell::new(false) };
}

/// Says that the rendering in progress has read text from a host, a lookup or another untrusted source.
pub fn note_untrusted_text() {
    IS_TAINTED.set(true);
}

pub(crate) fn is_tainted() -> bool {
    IS_TAINTED.get()
}

/// Runs a rendering, and says whether it was tainted. That does not taint the rendering around it.
pub(crate) fn tracked<T>(render: impl FnOnce() -> T) -> (T, bool) {
    let outer = IS_TAINTED.replace(false);
    let result = render();
    (result, IS_TAINTED.replace(outer))
}
