//! Where a link leads.

use std::time::Duration;

use crate::LinkError;
use crate::ssh::Ssh;

/// Where a task runs. Equal targets share a link.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[expect(clippy::large_enum_variant)]
pub enum Target {
    Local,
    Ssh(Ssh),
}

impl Target {
    /// Playbooks test for other words under each of Ansible's two connections.
    pub(crate) fn become_timed_out(&self, limit: Duration, output: &str) -> LinkError {
        let seconds = limit.as_secs();
        LinkError::BecomeTimedOut(match self {
            Self::Local => {
                format!("Timed out waiting for become success or become password prompt ({seconds}s): {output}")
            }
            Self::Ssh(_) => format!("Timeout ({seconds}s) waiting for privilege escalation prompt: {output}"),
        })
    }
}
