//! The ways in which a link fails.

use std::time::Duration;

use crate::Target;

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

impl LinkError {
    /// Playbooks test for other words under each of Ansible's two connections.
    pub(crate) fn become_timed_out(target: &Target, limit: Duration, output: &str) -> Self {
        let seconds = limit.as_secs();
        Self::BecomeTimedOut(match target {
            Target::Local => {
                format!("Timed out waiting for become success or become password prompt ({seconds}s): {output}")
            }
            Target::Ssh(_) => format!("Timeout ({seconds}s) waiting for privilege escalation prompt: {output}"),
        })
    }
}

impl std::fmt::Display for LinkError {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (Self::Unreachable(reason) | Self::Failed(reason) | Self::NoAgent(reason) | Self::BecomeTimedOut(reason)) =
            self;
        f.write_str(reason)
    }
}

impl std::error::Error for LinkError {}
