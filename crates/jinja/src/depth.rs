//! Bounds recursion, across macros, includes and variables that refer to each other.

use std::cell::Cell;

use churten_value::{Error, Result};

const MAX_CALLS: usize = 200;

thread_local! {
    static DEPTH: Cell<usize> = const { Cell::new(0) };
    /// Set until the outermost call returns, so that a recursion with two branches does not try each of them.
    static OVERFLOWED: Cell<bool> = const { Cell::new(false) };
}

/// Runs with room on the stack, whatever the size of the caller's thread.
pub(crate) fn with_stack<T>(run: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(512 << 10, 8 << 20, run)
}

/// Runs as one more level of recursion.
pub(crate) fn descend<T>(run: impl FnOnce() -> Result<T>) -> Result<T> {
    let depth = DEPTH.get();
    OVERFLOWED.set(depth > 0 && (OVERFLOWED.get() || depth >= MAX_CALLS));
    if OVERFLOWED.get() {
        return Err(Error::failed(format!("Recursive loop detected in template: more than {MAX_CALLS} levels.")));
    }
    DEPTH.set(depth + 1);
    let result = with_stack(run);
    DEPTH.set(depth);
    result
}
