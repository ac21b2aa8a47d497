//! The syntax of `ansible.cfg`, which is that of Python's `configparser` with `;` starting a comment after a space.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use churten_value::{Error, ErrorKind, Origin, Result};

#[derive(Clone, Debug)]
pub(crate) struct Entry {
    pub text: String,
    pub origin: Origin,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Ini {
    sections: HashSet<String>,
    /// By `section.key`, with the key in lower case.
    entries: HashMap<String, Entry>,
}

impl Ini {
    pub fn parse(text: &str, file: &Arc<Path>) -> Result<Self> {
        let mut ini = Self::default();
        let mut section = None;
        // The entry that a line indented deeper than its key continues.
        let mut open: Option<(String, usize)> = None;
        for (number, raw) in (1..).zip(text.trim_start_matches('\u{feff}').lines().flat_map(|line| line.split('\r'))) {
            let line = without_comment(raw).trim();
            if line.is_empty() {
                continue;
            }
            let origin = Origin::new(file.clone(), number, 0);
            let fail = |problem: String| {
                Error::new(ErrorKind::Options, format!("Error reading config file: {problem}.")).at(&origin)
            };
            let indent = raw.len() - raw.trim_start().len();
            let continued = open.as_ref().filter(|(_, depth)| indent > *depth);
            if let Some(entry) = continued.and_then(|(key, _)| ini.entries.get_mut(key)) {
                entry.text.extend(["\n", line]);
            } else if let Some((name, _)) = line.strip_prefix('[').and_then(|rest| rest.rsplit_once(']')) {
                if !ini.sections.insert(name.to_owned()) && name != "DEFAULT" {
                    return Err(fail(format!("the section [{name}] appears twice")));
                }
                section = Some(name);
                open = None;
            } else {
                let section = section.ok_or_else(|| fail("a setting comes before the first [section]".into()))?;
                let pair = line.split_once(['=', ':']).filter(|(key, _)| !key.is_empty());
                let (key, value) = pair.ok_or_else(|| fail("this line is no `key = value`".into()))?;
                let name = format!("{section}.{}", key.trim().to_lowercase());
                let entry = Entry { text: value.trim().to_owned(), origin: origin.clone() };
                if ini.entries.insert(name.clone(), entry).is_some() {
                    return Err(fail(format!("'{}' appears twice in [{section}]", key.trim())));
                }
                open = Some((name, indent));
            }
        }
        Ok(ini)
    }

    pub fn entries(&self) -> Vec<(&str, &str, &Origin)> {
        let mut entries = Vec::new();
        for (name, entry) in &self.entries {
            entries.extend(name.rsplit_once('.').map(|(section, key)| (section, key, &entry.origin)));
        }
        entries.sort_by_key(|(_, _, origin)| origin.line);
        entries
    }

    /// The entry for `section.key`. A section that exists inherits from `[DEFAULT]`.
    pub fn get(&self, name: &str) -> Option<&Entry> {
        self.entries.get(name).or_else(|| {
            let (section, key) = name.rsplit_once('.')?;
            let inherits = self.sections.contains("DEFAULT") && self.sections.contains(section);
            inherits.then(|| self.entries.get(&format!("DEFAULT.{key}")))?
        })
    }
}

fn without_comment(line: &str) -> &str {
    if line.trim_start().starts_with(['#', ';']) {
        return "";
    }
    let mut before = line.match_indices(';').map(|(at, _)| &line[..at]);
    before.find(|text| text.ends_with(char::is_whitespace)).unwrap_or(line)
}
