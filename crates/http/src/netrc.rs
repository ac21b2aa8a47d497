//! The login that `.netrc` has for a host. A file in any but the plain form is left to Python, whose versions differ.

use std::io::ErrorKind;
use std::os::unix::fs::MetadataExt;

use crate::error::{HttpError, Result};
use crate::request::{Caller, Login};

pub(crate) fn login_for(caller: &dyn Caller, host: &str) -> Result<Option<Login>> {
    let named = caller.variable("NETRC");
    let in_home = caller.variable("HOME").map(|home| format!("{home}/.netrc"));
    let Some(path) = named.clone().or(in_home) else { return Ok(None) };
    let declined = || HttpError::Declined(format!("The login in '{path}'"));
    let text = match std::fs::read(&path) {
        Ok(bytes) => String::from_utf8(bytes).map_err(|_| declined())?,
        // Ansible too goes on without a file that it cannot open.
        Err(error) if is_absent(error.kind()) => return Ok(None),
        Err(_) => return Err(declined()),
    };
    if !text.contains(host) && !text.contains("default") {
        return Ok(None);
    }
    let is_private = std::fs::metadata(&path).is_ok_and(|file| file.mode() & 0o077 == 0);
    if named.is_none() && !is_private {
        return Err(declined());
    }
    let entries = parse(&text).ok_or_else(declined)?;
    let entry_for = |wanted: Option<&str>| entries.iter().rfind(|(machine, _)| *machine == wanted);
    match entry_for(Some(host)).or_else(|| entry_for(None)) {
        Some((_, login)) if !login.username.is_empty() && !login.password.is_empty() => Ok(Some(login.clone())),
        _ => Ok(None),
    }
}

fn is_absent(kind: ErrorKind) -> bool {
    matches!(kind, ErrorKind::NotFound | ErrorKind::NotADirectory | ErrorKind::PermissionDenied)
}

/// The entry `default` has no machine.
fn parse(text: &str) -> Option<Vec<(Option<&str>, Login)>> {
    let lines = text.lines().filter(|line| !line.trim_start().starts_with('#'));
    if lines.clone().any(|line| line.contains(['"', '\'', '\\', '#'])) {
        return None;
    }
    let blank = || Login { username: String::new(), password: String::new() };
    let mut words = lines.flat_map(str::split_ascii_whitespace);
    let mut entries = Vec::new();
    while let Some(keyword) = words.next() {
        match keyword {
            "machine" => entries.push((Some(words.next()?), blank())),
            "default" => entries.push((None, blank())),
            "login" | "user" => entries.last_mut()?.1.username = words.next()?.into(),
            "password" => entries.last_mut()?.1.password = words.next()?.into(),
            _ => return None,
        }
    }
    Some(entries)
}
