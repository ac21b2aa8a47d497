//! The actions that only Python can run, and the calls that a native module declines.

use churten_value::{Error, Result};

use super::Plan;
use crate::task::{Call, Verdict};

pub(super) fn plan(call: &Call<'_>) -> Result<Plan> {
    Err(Error::unsupported(format!("The module '{}' is not supported: Churten has no native form of it.", call.name())))
}

/// The native module has changed nothing, for the `reason` given.
pub(crate) fn hand_over(call: &Call<'_>, reason: &str) -> Result<Verdict> {
    Err(Error::unsupported(format!("This use of '{}' is not supported: {reason}", call.name())))
}
