//! `assemble`: fragments on the host are the agent's work. Those on the controller are joined here and copied.

use std::io;
use std::path::{Path, PathBuf};

use churten_protocol::{Attachment, Content};
use churten_value::regex::{Flags, Regex};
use churten_value::{Error, Result, Value, literal};

use super::{Plan, complaint, copy, given, request, switch};
use crate::task::Call;

pub(super) fn plan(call: &Call<'_>) -> Result<Plan> {
    let (Some(source), Some(_)) = (given(call, "src"), given(call, "dest")) else {
        return Err(complaint("src and dest are required"));
    };
    if switch(call, "remote_src", true)? {
        return request(call, "assemble", call.args.clone(), Vec::new());
    }
    let folder = copy::find(call, "files", &source.to_text())?;
    if !folder.is_dir() {
        return Err(complaint(format!("Source ({}) is not a directory", folder.display())));
    }
    let mut paths = fragments_in(&folder)
        .map_err(|error| Error::failed(format!("Could not read {}: {error}", folder.display())))?;
    paths.sort();
    let setting = |name| given(call, name).map(Value::to_string).unwrap_or_default();
    let (wanted, delimiter) = (Regex::new(&setting("regexp"), Flags::default())?, setting("delimiter"));
    // Here, unlike on the host, Ansible ends a delimiter with a newline even if it has one.
    let delimiter =
        if delimiter.is_empty() { delimiter } else { literal::unescape(&delimiter).unwrap_or(delimiter) + "\n" };
    let (hides, decrypts) = (switch(call, "ignore_hidden", false)?, switch(call, "decrypt", true)?);
    let (mut content, mut between) = (Vec::new(), String::new());
    for path in paths {
        let name = copy::base_name(&path);
        if !wanted.is_match(&name)? || hides && name.starts_with('.') {
            continue;
        }
        let unreadable = |error| Error::failed(format!("Could not read {}: {error}", path.display()));
        let is_vaulted = decrypts && call.run().loader.is_encrypted(&path);
        let fragment: Vec<u8> =
            if is_vaulted { call.run().loader.read(&path)? } else { std::fs::read(&path).map_err(unreadable)? };
        content.extend(between.bytes().chain(fragment.iter().copied()));
        between = format!("{}{delimiter}", if fragment.ends_with(b"\n") { "" } else { "\n" });
    }
    let mut args = call.args.clone();
    ["src", "remote_src", "regexp", "delimiter", "ignore_hidden", "decrypt"]
        .into_iter()
        .for_each(|name| drop(args.remove(name)));
    request(
        call,
        "copy",
        args,
        vec![Attachment { name: String::new(), mode: 0o600, content: Content::Bytes(content.into()) }],
    )
}

fn fragments_in(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut fragments = Vec::new();
    for entry in folder.read_dir()? {
        let path = entry?.path();
        if path.try_exists()? && path.is_file() {
            fragments.push(path);
        }
    }
    Ok(fragments)
}
