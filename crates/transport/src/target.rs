//! Where a link leads.

use std::time::Duration;

use crate::LinkError;
use crate::exec::Exec;
use crate::ssh::Ssh;

/// Where a task runs. Equal targets share a link.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Target {
    Local,
    Ssh(Ssh),
    Exec(Exec),
}

impl Target {
    /// Whether a task there changes files that the controller can read.
    pub fn is_on_controller(&self) -> bool {
        match self {
            Self::Local => true,
            Self::Ssh(_) => false,
            Self::Exec(exec) => exec.is_chroot,
        }
    }

    /// Playbooks test for other words under each of Ansible's connections.
    pub(crate) fn become_timed_out(&self, limit: Duration, output: &str) -> LinkError {
        let seconds = limit.as_secs();
        LinkError::BecomeTimedOut(match self {
            Self::Local => {
                format!("Timed out waiting for become success or become password prompt ({seconds}s): {output}")
            }
            Self::Exec(_) => format!("timeout waiting for privilege escalation password prompt ({seconds}s): {output}"),
            Self::Ssh(_) => format!("Timeout ({seconds}s) waiting for privilege escalation prompt: {output}"),
        })
    }
}
