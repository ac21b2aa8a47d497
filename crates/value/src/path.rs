//! Paths as Python's `os.path` treats them: mostly by their text, without asking whether they exist.

use std::fs::Metadata;
use std::io::ErrorKind::{InvalidFilename, InvalidInput, NotADirectory, NotFound};
use std::path::{Component, Path, PathBuf};

use crate::{Error, Result};

/// What is at the path, through links, or `None` if nothing is. Unlike `Path::exists`, it fails if it cannot tell.
pub fn status(path: &Path) -> Result<Option<Metadata>> {
    match path.metadata() {
        Ok(status) => Ok(Some(status)),
        Err(error) if matches!(error.kind(), NotFound | NotADirectory | InvalidFilename | InvalidInput) => Ok(None),
        Err(error) => Err(Error::failed(format!("Could not access '{}': {error}.", path.display()))),
    }
}

/// Expands `$NAME` and `${NAME}`, then a leading `~`.
pub fn expand(path: &str) -> String {
    expand_user(&expand_variables(path, &|name| std::env::var(name).ok()))
}

/// Expands `~` and `~user`. An unknown user is left as written.
pub fn expand_user(path: &str) -> String {
    let Some(rest) = path.strip_prefix('~') else { return path.into() };
    let (user, tail) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
    let own = || std::env::home_dir().map(|home| home.to_string_lossy().into_owned());
    let Some(home) = (if user.is_empty() { own() } else { home_of(user) }) else { return path.into() };
    let expanded = format!("{}{tail}", home.trim_end_matches('/'));
    if expanded.is_empty() { "/".into() } else { expanded }
}

/// Asks `getent` only for a user who is not in the file, since a static program cannot load NSS modules.
fn home_of(user: &str) -> Option<String> {
    let find = |table: &[u8]| {
        let table = String::from_utf8_lossy(table);
        let line = table.lines().find(|line| line.split(':').next() == Some(user))?;
        line.split(':').nth(5).map(String::from)
    };
    let directory = || std::process::Command::new("getent").args(["passwd", "--", user]).output().ok();
    std::fs::read("/etc/passwd").ok().and_then(|table| find(&table)).or_else(|| find(&directory()?.stdout))
}

/// Expands `$NAME` and `${NAME}`. An unknown name is left as written.
pub fn expand_variables(text: &str, variable: &dyn Fn(&str) -> Option<String>) -> String {
    let mut out = String::new();
    let mut rest = text;
    while let Some((before, after)) = rest.split_once('$') {
        out.push_str(before);
        let (name, tail) = after.strip_prefix('{').and_then(|braced| braced.split_once('}')).unwrap_or_else(|| {
            after.split_at(after.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(after.len()))
        });
        let value = if name.is_empty() { None } else { variable(name) };
        match value {
            Some(value) => out.push_str(&value),
            None => out.push_str(&rest[before.len()..rest.len() - tail.len()]),
        }
        rest = tail;
    }
    out + rest
}

/// Removes `.`, `..` and doubled slashes. An empty result is `.`.
pub fn normalize(path: &Path) -> PathBuf {
    let mut parts = Vec::new();
    for part in path.components() {
        match (part, parts.last()) {
            (Component::CurDir, _) | (Component::ParentDir, Some(Component::RootDir)) => {}
            (Component::ParentDir, Some(Component::Normal(_))) => {
                parts.pop();
            }
            _ => parts.push(part),
        }
    }
    if parts.is_empty() { ".".into() } else { parts.iter().collect() }
}

/// The normalized path from the root, a relative one taken from the working folder.
pub fn absolute(path: &Path) -> PathBuf {
    if path.is_absolute() {
        normalize(path)
    } else {
        normalize(&std::env::current_dir().unwrap_or_default().join(path))
    }
}

/// Follows every link that exists, and keeps the parts that do not: Python's `realpath`.
pub fn real(path: &Path) -> PathBuf {
    let start = if path.is_absolute() { PathBuf::new() } else { std::env::current_dir().unwrap_or_default() };
    follow(start, path, &mut 40)
}

fn follow(mut resolved: PathBuf, path: &Path, links_left: &mut u32) -> PathBuf {
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir => {
                resolved.pop();
            }
            _ => match resolved.join(part).read_link() {
                Ok(target) if *links_left > 0 => {
                    *links_left -= 1;
                    resolved = follow(resolved, &target, links_left);
                }
                _ => resolved.push(part),
            },
        }
    }
    resolved
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn normalizes_by_text() {
        for (path, expected) in [("a/./b//../c/", "a/c"), ("/../a", "/a"), ("../a/../..", "../.."), ("a/..", ".")] {
            assert_eq!(normalize(Path::new(path)).to_str(), Some(expected));
        }
    }

    #[test]
    fn expands_only_known_names() {
        let variable = |name: &str| (name == "A").then(|| "x".to_string());
        assert_eq!(expand_variables("$A/${A}b/$Ab/${B}/$/${A", &variable), "x/xb/$Ab/${B}/$/${A");
        assert_eq!(expand_user("a/~"), "a/~");
    }
}
