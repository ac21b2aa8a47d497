//! The ways in which a call of Python ends without an answer.

use std::time::Duration;

use churten_value::{Error, Interruption};

#[derive(Clone, Debug)]
pub enum CallError {
    /// There is no Python with ansible-core. The error says why, and what to do.
    NoPython(Error),
    /// The task's `timeout`, which is this long, has passed.
    TimedOut(Duration),
    /// The user has interrupted the run.
    Cancelled,
    /// The host could not be reached, for this reason.
    Unreachable(String),
    /// The plugin asked for work on a host that has turned out not to run our agent, for this reason.
    NoAgent(String),
    Failed(Error),
}

impl From<Error> for CallError {
    fn from(error: Error) -> Self {
        match error.interruption() {
            Some(Interruption::Cancelled) => Self::Cancelled,
            Some(Interruption::TimedOut(limit)) => Self::TimedOut(limit),
            _ => Self::Failed(error),
        }
    }
}

/// For a caller that treats them all alike.
impl From<CallError> for Error {
    fn from(error: CallError) -> Self {
        match error {
            CallError::NoPython(error) | CallError::Failed(error) => error,
            CallError::TimedOut(limit) => Self::interrupted(
                Interruption::TimedOut(limit),
                format!("Timed out after {} second(s).", limit.as_secs()),
            ),
            CallError::Cancelled => Self::interrupted(Interruption::Cancelled, "The run was interrupted."),
            CallError::Unreachable(reason) | CallError::NoAgent(reason) => Self::failed(reason),
        }
    }
}
