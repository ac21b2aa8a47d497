//! Where a link leads.

use crate::ssh::Ssh;

/// Where a task runs. Equal targets share a link.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[expect(clippy::large_enum_variant)]
pub enum Target {
    Local,
    Ssh(Ssh),
}
