//! Shell wildcards, as Python's `fnmatch` and `glob` have them: `*`, `?`, `[abc]` and `[!abc]`, with no escapes.

use std::path::{Path, PathBuf};

/// Whether the whole text fits the pattern. Case matters, and `*` also matches `/`.
pub fn matches(pattern: &str, text: &str) -> bool {
    let mut pattern = pattern;
    let mut text = text;
    let mut after_star: Option<(&str, &str)> = None;
    loop {
        if let Some(rest) = pattern.strip_prefix('*') {
            pattern = rest;
            after_star = Some((pattern, text));
            continue;
        }
        let mut chars = text.chars();
        let Some(c) = chars.next() else { return pattern.is_empty() };
        if let Some(rest) = step(pattern, c) {
            pattern = rest;
            text = chars.as_str();
        } else if let Some((rest, tried)) = after_star {
            let mut tried = tried.chars();
            tried.next();
            pattern = rest;
            text = tried.as_str();
            after_star = Some((pattern, text));
        } else {
            return false;
        }
    }
}

/// The rest of the pattern, if its first element matches the character.
fn step(pattern: &str, c: char) -> Option<&str> {
    let mut chars = pattern.chars();
    let first = chars.next()?;
    let rest = chars.as_str();
    if first == '[' {
        let set = rest.strip_prefix('!').unwrap_or(rest);
        // A `]` that comes first is a member, and a `[` that is never closed is itself.
        if let Some((end, _)) = set.char_indices().skip(1).find(|(_, c)| *c == ']') {
            return (in_set(&set[..end], c) != rest.starts_with('!')).then(|| &set[end + 1..]);
        }
    }
    (first == '?' || first == c).then_some(rest)
}

fn in_set(set: &str, c: char) -> bool {
    let members: Vec<char> = set.chars().collect();
    let mut rest = &members[..];
    loop {
        rest = match rest {
            [low, '-', high, ..] if (*low..=*high).contains(&c) => return true,
            [_, '-', _, rest @ ..] => rest,
            [member, ..] if *member == c => return true,
            [_, rest @ ..] => rest,
            [] => return false,
        };
    }
}

pub fn has_wildcards(pattern: &str) -> bool {
    pattern.contains(['*', '?', '['])
}

/// The existing paths that fit the pattern, in the folders' own order. A wildcard does not match a leading dot.
pub fn paths(pattern: &str) -> Vec<PathBuf> {
    let mut found = vec![PathBuf::from(if pattern.starts_with('/') { "/" } else { "" })];
    for part in pattern.trim_start_matches('/').split('/') {
        found = if has_wildcards(part) {
            found.iter().flat_map(|folder| entries(folder, part)).collect()
        } else {
            found.iter().map(|folder| folder.join(part)).collect()
        };
    }
    found.retain(|path| path.symlink_metadata().is_ok());
    found
}

fn entries(folder: &Path, pattern: &str) -> Vec<PathBuf> {
    let listing = std::fs::read_dir(if folder.as_os_str().is_empty() { Path::new(".") } else { folder });
    let names = listing.into_iter().flatten().flatten().map(|entry| entry.file_name());
    let fits = |name: &str| (pattern.starts_with('.') || !name.starts_with('.')) && matches(pattern, name);
    names.filter(|name| fits(&name.to_string_lossy())).map(|name| folder.join(name)).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn matches_as_fnmatch_does() {
        for (pattern, text, expected) in [
            ("web*", "web/1", true),
            ("*.conf", "a.conf.bak", false),
            ("a*b*c", "abxbc", true),
            ("?", "é", true),
            ("db[0-9]", "db7", true),
            ("db[!0-9]", "db7", false),
            ("[]]", "]", true),
            ("[a-]", "-", true),
            ("a[", "a[", true),
            ("*", "", true),
        ] {
            assert_eq!(super::matches(pattern, text), expected, "{pattern} on {text}");
        }
    }
}
