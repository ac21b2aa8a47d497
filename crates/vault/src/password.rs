//! Passwords that are kept in a file, or printed by a script.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::{fs, io};

use churten_value::{Error, Result};

use crate::format::without_mark;
use crate::{Keyring, is_encrypted, secrets};

/// The password in a file or from an executable, registered as a secret.
/// A script named `*-client` is told the vault id. The file may itself be vaulted with a key in `known`.
pub fn read(path: &Path, id: Option<&str>, known: &Keyring) -> Result<Vec<u8>> {
    let shown = path.display();
    let data = if is_script(path) {
        run(path, id)?
    } else {
        let data = content(path)?;
        if is_encrypted(&data) { known.decrypt(&data)?.0 } else { data.trim_ascii().to_vec() }
    };
    // Ansible takes the mark as part of the password, so either reading would lock someone out.
    if without_mark(&data) != data {
        let error = Error::failed(format!("The password file {shown} starts with a byte order mark."));
        return Err(error.with_help("Save it as UTF-8 without one."));
    }
    accept(&data).ok_or_else(|| Error::failed(format!("Invalid password: {shown} gave an empty one.")))
}

/// What the file holds, or prints if it is executable.
pub fn content(path: &Path) -> Result<Vec<u8>> {
    if is_script(path) {
        return run(path, None);
    }
    fs::read(path).map_err(|error| match error.kind() {
        io::ErrorKind::NotFound => Error::failed(format!("The password file {} was not found.", path.display())),
        _ => Error::failed(format!("Could not read the password file {}: {error}.", path.display())),
    })
}

fn is_script(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|status| status.is_file() && status.permissions().mode() & 0o111 != 0)
}

/// The password without line ends around it, registered as a secret. `None` if that leaves nothing.
pub fn accept(data: &[u8]) -> Option<Vec<u8>> {
    let kept = |byte: &u8| !matches!(byte, b'\r' | b'\n');
    let password = &data[data.iter().position(kept)?..=data.iter().rposition(kept)?];
    secrets::register(&String::from_utf8_lossy(password));
    Some(password.to_vec())
}

fn run(path: &Path, id: Option<&str>) -> Result<Vec<u8>> {
    let shown = path.display();
    let is_client = path.file_stem().is_some_and(|stem| stem.to_string_lossy().ends_with("-client"));
    let id = id.filter(|id| is_client && !id.is_empty());
    let mut command = Command::new(path);
    command.args(id.into_iter().flat_map(|id| ["--vault-id", id])).stdin(Stdio::inherit()).stderr(Stdio::inherit());
    let output = command.output().map_err(|error| {
        Error::failed(format!("Could not run the password script {shown}: {error}."))
            .with_help("If it is not a script, remove its executable bit.")
    })?;
    match (output.status.code(), id) {
        (Some(0), _) => Ok(output.stdout),
        (Some(2), Some(id)) => {
            Err(Error::failed(format!("The script {shown} did not find a secret for vault-id={id}.")))
        }
        _ => Err(Error::failed(format!("The password script {shown} failed ({}).", output.status))),
    }
}
