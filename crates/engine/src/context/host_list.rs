//! Names some hosts in a message.

use indexmap::IndexSet;

/// Their names in order, each once, with commas between them.
pub(crate) fn list_hosts<'a>(hosts: impl IntoIterator<Item = &'a str>) -> String {
    Vec::from_iter(hosts.into_iter().collect::<IndexSet<_>>()).join(", ")
}
