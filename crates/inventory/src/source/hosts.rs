//! Adds the hosts that a source names, whatever its format.

use churten_value::{Error, Result, Str, Value};

use crate::address;
use crate::graph::{Graph, GroupId};

/// Adds the hosts that a name with ranges and a port stands for.
pub(super) fn add_hosts<'a>(
    graph: &mut Graph,
    group: GroupId,
    pattern: &str,
    variables: impl IntoIterator<Item = (&'a Value, &'a Value)> + Copy,
) -> Result<()> {
    let (names, port) = address::expand(pattern)?;
    for name in names {
        let host = graph.add_host(&name, port)?;
        graph.join(group, host);
        for (name, value) in variables {
            graph.set_host_variable(host, name, value);
        }
    }
    Ok(())
}

/// The text of a host's or a group's name.
pub(super) fn name_of<'a>(what: &str, name: &'a Value) -> Result<&'a Str> {
    name.as_text().ok_or_else(|| {
        Error::parse(format!("{what} {name} must be a string. Enclose integers/floats in quotation marks."))
    })
}
