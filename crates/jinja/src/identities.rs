//! Which lists and mappings are one object to Ansible, for the anchors that `to_yaml` writes.
//!
//! Ansible makes a new object for each place in a variable, so a YAML alias or a reference to another variable gives
//! no anchor. It does the same for a literal that enters or leaves a filter. Such an object then stays itself wherever
//! the template puts it. Only a template that writes YAML pays for keeping track.

use crate::Args;
use crate::ast::Mentions;

pub(crate) fn writes_yaml(mentions: &Mentions) -> bool {
    let mut names = mentions.filters.iter().chain(&mentions.strings);
    names.any(|name| name.ends_with("to_yaml") || name.ends_with("to_nice_yaml"))
}

/// Whether the filter gives back one of its operands itself, where others give a copy.
pub(crate) fn passes_operand(filter: &str, args: &Args) -> bool {
    match filter.rsplit('.').next() {
        Some("default" | "d" | "ternary" | "mandatory") => true,
        Some("combine") => args.positional.iter().all(|added| !added.is_truthy()),
        _ => false,
    }
}
