//! What `churten check` finds in some playbooks.

use std::collections::BTreeMap;

use churten_value::{Error, ErrorKind, Origin};
use indexmap::IndexSet;

/// From the gravest to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Concern {
    /// A playbook or a play cannot start.
    Error,
    Unsupported,
    /// A plugin that is not installed or does not exist.
    Missing,
    /// It fails if a run reaches it, under Ansible too.
    Fault,
    /// It meant something else before Ansible 2.19.
    Changed,
    /// It means something else under the release that `--against` names.
    Upgrade,
    /// A native module would hand the task to Python, because of an argument.
    HandedOver,
    Difference,
    Warning,
    /// Only a run can tell what is there.
    Unchecked,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Finding {
    pub concern: Concern,
    pub origin: Option<Origin>,
    pub message: String,
    pub help: Option<String>,
}

impl Finding {
    pub fn of_error(concern: Concern, error: &Error) -> Self {
        let concern = if error.kind() == ErrorKind::Unsupported { Concern::Unsupported } else { concern };
        let origin = error.chain().filter_map(Error::origin).last().cloned();
        let help = error.chain().find_map(Error::help);
        Self { concern, origin, message: error.to_string(), help: help.map(str::to_owned) }
    }
}

/// The places that use each plugin, by its kind and name.
pub type Usage = BTreeMap<(&'static str, String), IndexSet<Option<Origin>>>;

#[derive(Default)]
pub struct CheckReport {
    pub native: Usage,
    pub python: Usage,
    pub findings: IndexSet<Finding>,
}
