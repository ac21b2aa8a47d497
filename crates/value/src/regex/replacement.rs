//! Python's replacement templates: `\1`, `\g<name>` and character escapes. `$` is ordinary text.

use super::pattern::{Match, Regex};
use super::syntax::group_at;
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
                let index = if name.starts_with(|c: char| c.is_ascii_digit()) {
                    name.parse().ok()
                } else {
                    regex.group_index(name)
                };
                let index = index.filter(|index| *index <= regex.group_count());
                let index = index.ok_or_else(|| invalid(format!("invalid group reference {name}")))?;
                parts.push((std::mem::take(&mut text), Some(index)));
                rest = &after[length..];
                continue;
            }
            let first = after.chars().next().ok_or_else(|| invalid("bad escape (end of pattern)".into()))?;
            let (c, length) = match escape_at(after).filter(|_| !"xuU'\"".contains(first)) {
                Some(('\u{100}'.., _)) => return Err(invalid("octal escape value outside of range 0-0o377".into())),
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

impl Regex {
    /// Python's `subn`: the new text and the number of replacements. A count of 0 means all.
    pub fn replace(&self, text: &str, replacement: &str, count: usize) -> Result<(String, usize)> {
        let replacement = Replacement::new(self, replacement)?;
        let mut out = String::new();
        let mut copied = 0;
        let mut made = 0;
        self.each(text, count, &mut |found| {
            out.push_str(&text[copied..found.range().start]);
            out.push_str(&replacement.expand(&found));
            copied = found.range().end;
            made += 1;
            crate::check_size(out.len().saturating_sub(copied))
        })?;
        Ok((out + &text[copied..], made))
    }
}
