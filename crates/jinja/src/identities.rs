//! Which lists and mappings are one object to Ansible, for the anchors that `to_yaml` writes.
//!
//! Ansible makes a new object for each place in a variable, so a YAML alias or a reference to another variable gives
//! no anchor. It does the same for a literal that enters or leaves a filter. Such an object then stays itself wherever
//! the template puts it. Only a template that writes YAML pays for keeping track.

use churten_value::{Identity, Map, Value};

use crate::ast::Mentions;
use crate::lazy::Lazy;
use crate::{Args, depth};

pub(crate) fn writes_yaml(mentions: &Mentions) -> bool {
    let mut names = mentions.filters.iter().chain(&mentions.strings);
    names.any(|name| name.ends_with("to_yaml") || name.ends_with("to_nice_yaml"))
}

/// The value with an identity for each list and mapping in it. Those from `since` on are kept, and all others are new.
pub(crate) fn identify(value: &Value, since: Option<Identity>) -> Value {
    if since.is_some() && value.identity() >= since {
        return value.clone();
    }
    let identified = depth::with_stack(|| match value {
        Value::List(items) => items.iter().map(|item| identify(item, since)).collect(),
        Value::Tuple(items) => Value::Tuple(items.iter().map(|item| identify(item, since)).collect()),
        Value::Map(entries) => entries.iter().map(|(key, item)| (key, identify(item, since))).collect::<Map>().into(),
        _ => value.downcast::<Lazy>().map_or_else(|| value.clone(), Lazy::identified),
    });
    identified.with_identity(Some(Identity::fresh()))
}

/// Whether the filter gives back one of its operands itself, where others give a copy.
pub(crate) fn passes_operand(filter: &str, args: &Args) -> bool {
    match filter.rsplit('.').next() {
        Some("default" | "d" | "ternary" | "mandatory") => true,
        Some("combine") => args.positional.iter().all(|added| !added.is_truthy()),
        _ => false,
    }
}
