//! The ways in which a link fails.

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LinkError {
    /// The host is lost. A request that was sent and not answered may have run.
    Unreachable(String),
    /// This request failed without running, and the host may still be used.
    Failed(String),
    /// The host answers, but cannot run our agent.
    NoAgent(String),
    /// The change of user took too long, which Ansible counts as an unreachable host. Neither this request nor those
    /// queued behind it ran.
    BecomeTimedOut(String),
}

impl std::fmt::Display for LinkError {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (Self::Unreachable(reason) | Self::Failed(reason) | Self::NoAgent(reason) | Self::BecomeTimedOut(reason)) =
            self;
        f.write_str(reason)
    }
}

impl std::error::Error for LinkError {}
