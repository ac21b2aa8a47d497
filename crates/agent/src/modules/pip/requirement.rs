//! The items of `name`, as pip takes them.

use std::str::FromStr;

use pep440_rs::{Version, VersionSpecifiers};

/// Puts back together what a list argument has split at commas: bounds such as `>1,<2`, and extras such as `[a,b]`.
pub(super) fn regroup(items: &[String]) -> Vec<String> {
    let mut whole: Vec<String> = Vec::new();
    for part in items.iter().flat_map(|item| item.split(',')) {
        let is_bound = ["<", ">", "==", "!=", "~="].iter().any(|operator| part.trim_start().starts_with(operator));
        match whole.last_mut() {
            Some(last) if is_bound || last.rfind('[') > last.rfind(']') => *last += &format!(",{part}"),
            _ => whole.push(part.trim().into()),
        }
    }
    whole
}

fn canonical(name: &str) -> String {
    name.split(['-', '_', '.']).filter(|part| !part.is_empty()).collect::<Vec<_>>().join("-").to_lowercase()
}

/// A package by its name, unlike a path or a URL.
pub(super) struct Requirement {
    name: String,
    pub(super) bounds: VersionSpecifiers,
}

impl Requirement {
    pub(super) fn parse(item: &str) -> Option<Self> {
        let item = item.split(';').next()?;
        let rest = item.trim_start_matches(|letter: char| letter.is_ascii_alphanumeric() || "-_.".contains(letter));
        let name = &item[..item.len() - rest.len()];
        if !name.starts_with(|first: char| first.is_ascii_alphanumeric()) {
            return None;
        }
        let bounds =
            rest.trim_start().strip_prefix('[').map_or(Some(rest), |extras| Some(extras.split_once(']')?.1))?;
        let bounds = if bounds.trim_start().starts_with('@') { "" } else { bounds.trim().trim_matches(['(', ')']) };
        Some(Self { name: canonical(name), bounds: VersionSpecifiers::from_str(bounds).ok()? })
    }

    /// Looks in lines of `name==version`.
    pub(super) fn is_in(&self, listing: &str) -> bool {
        let allows = |version| {
            self.bounds.is_empty() || Version::from_str(version).is_ok_and(|version| self.bounds.contains(&version))
        };
        listing
            .lines()
            .filter_map(|line| line.split_once("=="))
            .any(|(name, version)| canonical(name) == self.name && allows(version))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bounds_and_extras_survive_their_commas() {
        let items = regroup(&["A_b[x", "y]>=1.2", "<2,c"].map(String::from));
        assert_eq!(items, ["A_b[x,y]>=1.2,<2", "c"]);
        let requirement = Requirement::parse(&items[0]).unwrap();
        assert_eq!(
            ["a.b==1.10", "a-b==2.0", "ab==1.5"].map(|listing| requirement.is_in(listing)),
            [true, false, false]
        );
        assert!(["./here", "git+https://example.org/x"].iter().all(|item| Requirement::parse(item).is_none()));
    }
}
