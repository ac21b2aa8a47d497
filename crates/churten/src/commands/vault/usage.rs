//! The error for a vault command that is used wrongly.

use churten_value::{Error, ErrorKind};

pub(super) fn wrong(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Options, message)
}
