//! Lets a template be evaluated a second time without calling anything twice. The first evaluation records each call
//! that reads the world or is random, and the second gets the recorded result.

use std::cell::RefCell;

use churten_jinja::{Args, resolve};
use churten_value::{Error, Interruption, Result, Value};

#[derive(Clone)]
struct RecordedCall {
    name: String,
    args: Args,
    result: Result<Value>,
}

#[derive(Default)]
struct Recording {
    calls: Vec<RecordedCall>,
    /// How many recordings are in progress, each inside the one before.
    depth: usize,
    replay: Option<Replay>,
}

struct Replay {
    /// The calls that the second evaluation has not yet made.
    unused: Vec<RecordedCall>,
    /// The first call that it made and the first evaluation did not.
    unmatched: Option<String>,
}

thread_local! {
    static RECORDING: RefCell<Recording> = RefCell::default();
}

pub(crate) fn is_replaying() -> bool {
    RECORDING.with_borrow(|recording| recording.replay.is_some())
}

/// Runs `first` for real, then `second` on what it recorded. Also gives the name of a call that had no record.
pub(crate) fn record_and_replay<A, B>(
    first: impl FnOnce() -> A,
    second: impl FnOnce(&A) -> B,
) -> (A, B, Option<String>) {
    let start = RECORDING.with_borrow_mut(|recording| {
        recording.depth += 1;
        recording.calls.len()
    });
    let recorded = first();
    RECORDING.with_borrow_mut(|recording| {
        recording.replay = Some(Replay { unused: recording.calls[start..].to_vec(), unmatched: None });
    });
    let replayed = second(&recorded);
    let unmatched = RECORDING.with_borrow_mut(|recording| {
        recording.depth -= 1;
        if recording.depth == 0 {
            recording.calls.clear();
        }
        recording.replay.take().and_then(|replay| replay.unmatched)
    });
    (recorded, replayed, unmatched)
}

/// Makes the call, or during a replay, gives what it gave before.
pub(crate) fn once(name: String, args: Args, call: impl FnOnce(Args) -> Result<Value>) -> Result<Value> {
    if is_replaying() {
        return replay(name, &args);
    }
    let result = call(args.clone());
    RECORDING.with_borrow_mut(|recording| {
        if recording.depth > 0 {
            recording.calls.push(RecordedCall { name, args, result: result.clone() });
        }
    });
    result
}

fn replay(name: String, args: &Args) -> Result<Value> {
    // Working out an argument may make calls of its own, so the recording is not held meanwhile.
    let wanted = spelling(args);
    let unused = RECORDING.with_borrow(|recording| recording.replay.as_ref().map(|replay| replay.unused.clone()));
    let is_match = |call: &RecordedCall| {
        call.name == name && (wanted.is_none() || spelling(&call.args).is_none_or(|own| Some(own) == wanted))
    };
    let unused = unused.unwrap_or_default();
    let found = unused.iter().position(is_match);
    let repeats = found.is_some_and(|index| unused[index + 1..].iter().any(is_match));
    RECORDING.with_borrow_mut(|recording| match (&mut recording.replay, found) {
        // The last record of a call stays, since one release may make a call more often than another.
        (Some(replay), Some(index)) if repeats && index < replay.unused.len() => drop(replay.unused.remove(index)),
        (Some(replay), None) => drop(replay.unmatched.get_or_insert(name)),
        _ => {}
    });
    match found {
        Some(index) => unused[index].result.clone(),
        None => Err(Error::interrupted(Interruption::Cancelled, "The call was not recorded.")),
    }
}

/// The arguments as text, or `None` if one of them is undefined.
fn spelling(args: &Args) -> Option<Vec<String>> {
    args.values().map(|value| resolve(value).ok().map(|value| value.to_string())).collect()
}
