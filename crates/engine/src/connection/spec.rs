//! The outcome of choosing a connection.

use churten_transport::{Become, Target};
use churten_value::Error;

/// Which link a task uses, and as whom it runs.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct ConnectionSpec {
    pub target: Target,
    pub become_: Option<Become>,
}

/// Why a task has no link of ours.
#[derive(Clone)]
pub(crate) enum NotNative {
    /// Ansible's own plugins can reach the host, and this is why ours cannot.
    NeedsPython(String),
    /// Nothing can reach the host as it is described.
    Invalid(Error),
}

impl From<Error> for NotNative {
    fn from(error: Error) -> Self {
        Self::Invalid(error)
    }
}
