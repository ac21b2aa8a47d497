//! Python's replacement templates: `\1`, `\g<name>` and character escapes. `$` is ordinary text.

use super::{Match, Regex};
use crate::literal::escape_at;
use crate::{Error, Result};

/// Runs of text, each with the group that follows it.
#[derive(Clone, Debug)]
pub struct Replacement(Vec<(String, Option<usize>)>);

impl Replacement {
    pub fn new(regex: &Regex, template: &str) -> Result<Self> {
        let invalid = |problem: String| Error::failed(format!("Invalid replacement '{template}': {problem}"));
        let mut parts = Vec::new();
        let mut text = String::new();
        let mut rest = template;
        while let Some((before, after)) = rest.split_once('\\') {
            text.push_str(before);
            if let Some((name, length)) = group_at(after) {
                let index = name.parse().ok().or_else(|| regex.group_index(name));
                let index = index.filter(|index| *index <= regex.group_count());
                let index = index.ok_or_else(|| invalid(format!("invalid group reference {name}")))?;
                parts.push((std::mem::take(&mut text), Some(index)));
                rest = &after[length..];
                continue;
            }
            let first = after.chars().next().ok_or_else(|| invalid("bad escape (end of pattern)".into()))?;
            let (c, length) = match escape_at(after).filter(|_| !"xuU'\"".contains(first)) {
                Some(escape) => escape,
                None if first.is_ascii_alphabetic() => return Err(invalid(format!("bad escape \\{first}"))),
                None => ('\\', 0),
            };
            text.push(c);
            rest = &after[length..];
        }
        parts.push((text + rest, None));
        Ok(Self(parts))
    }

    /// A group that took no part in the match is empty.
    pub fn expand(&self, found: &Match<'_>) -> String {
        let group = |index: &Option<usize>| index.and_then(|index| found.group(index)).unwrap_or_default();
        self.0.iter().flat_map(|(text, index)| [text.as_str(), group(index)]).collect()
    }
}

/// The group that the text after a backslash names, and the length of the reference.
pub(super) fn group_at(text: &str) -> Option<(&str, usize)> {
    match text.as_bytes() {
        [b'g', b'<', ..] => text[2..].split_once('>').map(|(name, _)| (name, name.len() + 3)),
        [b'0'..=b'7', b'0'..=b'7', b'0'..=b'7', ..] => None,
        [b'1'..=b'9', b'0'..=b'9', ..] => Some((&text[..2], 2)),
        [b'1'..=b'9', ..] => Some((&text[..1], 1)),
        _ => None,
    }
}
