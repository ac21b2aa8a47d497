//! Bounds recursion and repetition, across macros, includes and variables that refer to each other.

use std::cell::Cell;

use churten_value::{Error, Result};

const MAX_CALLS: usize = 200;

/// The turns of all the `for` loops in one outermost template.
const MAX_TURNS: usize = 20_000_000;

thread_local! {
    static DEPTH: Cell<usize> = const { Cell::new(0) };
    /// Set until the outermost call returns, so that a recursion with two branches does not try each of them.
    static OVERFLOWED: Cell<bool> = const { Cell::new(false) };
    static TURNS: Cell<usize> = const { Cell::new(0) };
}

/// Runs with room on the stack, whatever the size of the caller's thread.
pub(crate) fn with_stack<T>(run: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(512 << 10, 8 << 20, run)
}

/// Runs as one more level of recursion.
pub(crate) fn descend<T>(run: impl FnOnce() -> Result<T>) -> Result<T> {
    let depth = DEPTH.get();
    if depth == 0 {
        TURNS.set(0);
    }
    OVERFLOWED.set(depth > 0 && (OVERFLOWED.get() || depth >= MAX_CALLS));
    if OVERFLOWED.get() {
        return Err(Error::failed(format!("Recursive loop detected in template: more than {MAX_CALLS} levels.")));
    }
    DEPTH.set(depth + 1);
    let result = with_stack(run);
    DEPTH.set(depth);
    result
}

/// Counts a loop's turns before the first, so that a nest of long loops is refused early.
pub(crate) fn count_iterations(count: usize) -> Result<()> {
    TURNS.set(TURNS.get().saturating_add(count));
    if TURNS.get() > MAX_TURNS {
        return Err(Error::failed(format!("The template's loops take more turns than the limit of {MAX_TURNS}.")));
    }
    Ok(())
}
