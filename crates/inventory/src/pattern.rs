//! Host patterns: names, wildcards, `~regex`, `group[1:3]`, and lists of them with `&` and `!`.

use std::collections::HashSet;

use churten_config::settings;
use churten_value::regex::{Flags, Regex};
use churten_value::{Error, Result, glob};
use indexmap::IndexSet;

use crate::address::{self, is_number};
use crate::graph::{Graph, HostId};

/// Cuts a pattern at commas or, if it has none and is not one address, at colons and spaces outside brackets.
pub(crate) fn terms(pattern: &str) -> Vec<&str> {
    let terms: Vec<&str> = if pattern.contains(',') || address::split(pattern).is_some() {
        pattern.split(',').collect()
    } else {
        split_outside_brackets(pattern)
    };
    terms.into_iter().map(str::trim).filter(|term| !term.is_empty()).collect()
}

/// As in Ansible, a bracket that has no partner separates terms too.
fn split_outside_brackets(pattern: &str) -> Vec<&str> {
    let mut terms = Vec::new();
    let mut start = 0;
    let mut is_bracketed = false;
    for (at, c) in pattern.char_indices() {
        if is_bracketed {
            is_bracketed = c != ']';
        } else if c == '[' && pattern[at..].contains(']') {
            is_bracketed = true;
        } else if matches!(c, ':' | '[' | ']') || c.is_whitespace() {
            terms.push(&pattern[start..at]);
            start = at + c.len_utf8();
        }
    }
    terms.push(&pattern[start..]);
    terms
}

/// The union of the plain terms (`all` if there is none), narrowed by each `&` and `!`, wherever they stand.
pub(crate) fn select(graph: &Graph, terms: &[&str]) -> Result<IndexSet<HostId>> {
    let (narrowing, mut plain): (Vec<&str>, Vec<&str>) = terms.iter().partition(|term| term.starts_with(['&', '!']));
    if plain.is_empty() {
        plain.push("all");
    }
    let mut hosts = IndexSet::new();
    for term in plain {
        match graph.listed.get(term) {
            Some(host) => hosts.extend([*host]),
            None => hosts.extend(matching(graph, term)?),
        }
    }
    for term in narrowing {
        let named: HashSet<HostId> = matching(graph, &term[1..])?.into_iter().collect();
        hosts.retain(|host| named.contains(host) == term.starts_with('&'));
    }
    Ok(hosts)
}

enum Subscript {
    /// From the end if negative.
    One(isize),
    /// Both ends are included.
    Range(usize, usize),
}

fn subscript(term: &str) -> Option<(&str, Subscript)> {
    let (name, inside) = term.strip_suffix(']')?.rsplit_once('[')?;
    if name.is_empty() || name.starts_with('~') {
        return None;
    }
    if is_number(inside.strip_prefix('-').unwrap_or(inside)) {
        return Some((name, Subscript::One(inside.parse().ok()?)));
    }
    let (first, last) = inside.split_once([':', '-']).filter(|(first, _)| is_number(first))?;
    match if last.is_empty() { usize::MAX } else { last.parse().ok()? } {
        0 => Some((name, Subscript::One(first.parse().ok()?))),
        last => Some((name, Subscript::Range(first.parse().ok()?, last))),
    }
}

fn matching(graph: &Graph, term: &str) -> Result<Vec<HostId>> {
    let Some((name, subscript)) = subscript(term) else { return named(graph, term) };
    let hosts = named(graph, name)?;
    match subscript {
        _ if hosts.is_empty() => Ok(hosts),
        Subscript::Range(first, last) => Ok(hosts.into_iter().take(last.saturating_add(1)).skip(first).collect()),
        Subscript::One(index) => {
            let at = if index < 0 { hosts.len().checked_add_signed(index) } else { Some(index.unsigned_abs()) };
            let host = at.and_then(|at| hosts.get(at).copied());
            Ok(vec![host.ok_or_else(|| Error::failed(format!("No hosts matched the subscripted pattern '{term}'")))?])
        }
    }
}

/// The hosts of the groups that match, then the hosts that match. A plain word that names a group means no host.
fn named(graph: &Graph, name: &str) -> Result<Vec<HostId>> {
    let invalid = || format!("Invalid host list pattern: '{name}'");
    if name.is_empty() {
        return Err(Error::failed("A host pattern has a '!' or '&' with no name after it."));
    }
    let regex = name.strip_prefix('~').map(|regex| Regex::new(regex, Flags::default()));
    let regex = regex.transpose().map_err(|error| error.context(invalid()))?;
    let mut groups = Vec::new();
    let mut hosts = Vec::new();
    if regex.is_some() || glob::has_wildcards(name) {
        let fits = |text: &str| match &regex {
            Some(regex) => regex.match_start(text).map(|found| found.is_some()),
            None => Ok(glob::matches(name, text)),
        };
        for id in graph.group_ids() {
            if fits(&graph.group(id).name)? {
                groups.push(id);
            }
        }
        for (name, id) in &graph.listed {
            if fits(name)? {
                hosts.push(*id);
            }
        }
    } else {
        groups.extend(graph.find_group(name));
        hosts.extend(graph.listed.get(name).filter(|_| groups.is_empty() || name.contains('.')));
    }
    let mut found: Vec<HostId> = groups.iter().flat_map(|group| graph.hosts_in(*group)).chain(hosts).collect();
    if found.is_empty() && crate::graph::is_localhost(name) {
        found.extend(graph.find_host(name));
    }
    if found.is_empty() && groups.is_empty() {
        let message = format!("Could not match supplied host pattern, ignoring: {name}");
        match graph.context.config.text(settings::HOST_PATTERN_MISMATCH) {
            Some("error") => return Err(Error::failed(message)),
            Some("ignore") => {}
            _ => graph.context.warn(message, None),
        }
    }
    Ok(found)
}
