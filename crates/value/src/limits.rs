//! The bounds on values. They are far above real use, and keep a mistake from exhausting memory or the stack.

use crate::value::Summary;
use crate::{Error, Result, Value};

/// How deep lists and mappings may nest.
pub const MAX_DEPTH: usize = 256;

/// How many items a list may have, and how many values YAML's aliases may expand to.
pub const MAX_ITEMS: usize = 5_000_000;

/// How many digits an integer may have. Work on one grows with the square of its length.
pub const MAX_DIGITS: usize = 100_000;

/// How many bytes a computed string may have.
pub const MAX_TEXT: usize = 128 << 20;

/// How many bytes a computed list or mapping may have with all that is inside it, at 16 for a value and its text.
const MAX_EXTENT: usize = 512 << 20;

/// Checks a value's depth and its whole size. One that holds itself twice over is small, until it is printed.
pub fn check_extent(value: &Value) -> Result<()> {
    let summary = Summary::of(value);
    check_depth(summary.depth).and_then(|()| within(summary.size, MAX_EXTENT, "A value would be larger", "bytes"))
}

pub fn check_depth(depth: usize) -> Result<()> {
    within(depth, MAX_DEPTH, "A value is nested deeper", "levels")
}

pub fn check_items(count: usize) -> Result<()> {
    within(count, MAX_ITEMS, "A list would be longer", "items")
}

pub fn check_size(bytes: usize) -> Result<()> {
    within(bytes, MAX_TEXT, "A string would be longer", "bytes")
}

fn within(amount: usize, limit: usize, what: &str, unit: &str) -> Result<()> {
    if amount <= limit { Ok(()) } else { Err(Error::failed(format!("{what} than the limit of {limit} {unit}."))) }
}
