//! `rpm_key`: adds and removes a key that rpm trusts.
//!
//! Declined: keys of another version than 4, whether given or installed; FTP; removing a key under rpm 6.

mod openpgp;

use std::io::Write;
use std::path::Path;

use churten_http::mask_url;
use churten_value::map;

use crate::files::{lookup, temporary};
use crate::host::{rpm, web};
use crate::module_utils::{
    Context, ModuleCall, ModuleResult, arguments, choices, decline, default, fail, optional, required,
};

choices!(
    enum State {
        Absent = "absent",
        Present = "present",
    }
);

arguments! {
    struct Args {
        key: String = required(),
        state: State = default("present"),
        fingerprint: Vec<String> = optional(),
        validate_certs: bool = default(true),
    }
}

struct KeyFile {
    text: String,
    /// Those of its first block.
    fingerprints: Vec<String>,
}

pub(super) fn run(call: &ModuleCall<'_>) -> ModuleResult {
    let args: Args = call.arguments()?;
    call.require("rpm")?;
    let file = read_key_file(call, &args)?;
    let id = match &file {
        Some(file) => file.fingerprints.first().ok_or_else(|| fail("Failed to get keyid"))?.clone(),
        None => args.key.trim().to_uppercase().trim_start_matches("0X").into(),
    };
    let is_installed = installed_fingerprints(call)?.iter().any(|fingerprint| is_named_by(fingerprint, &id));
    let is_changed = is_installed != (args.state == State::Present);
    match args.state {
        State::Present if is_changed => {
            let file = file.ok_or_else(|| fail("When importing a key, a valid file must be given"))?;
            check_fingerprints(&args.fingerprint, &file)?;
            import(call, &file)?;
        }
        State::Absent if is_changed => remove(call, &id)?,
        _ => {}
    }
    Ok(map! { "changed" => is_changed })
}

/// A key is named by its whole fingerprint, or by the last 16 digits at most.
fn is_named_by(fingerprint: &str, id: &str) -> bool {
    fingerprint == id || id.len() <= 16 && fingerprint.ends_with(id)
}

fn looks_like_id(key: &str) -> bool {
    let digits = key.replace(' ', "").to_lowercase();
    let start = digits.strip_prefix("0x").unwrap_or(&digits).get(..8);
    start.is_some_and(|start| start.chars().all(|digit| digit.is_ascii_hexdigit()))
}

/// `None` if the task names the key by its id.
fn read_key_file(call: &ModuleCall<'_>, args: &Args) -> ModuleResult<Option<KeyFile>> {
    let path = Path::new(&args.key);
    let content = if args.key.contains("://") {
        web::document(call, &args.key, args.validate_certs)?
    } else if looks_like_id(&args.key) {
        return Ok(None);
    } else if lookup::is_file(path)? {
        std::fs::read(path).cannot("read", path)?
    } else {
        return Err(fail(format!("Not a valid key {}", args.key)));
    };
    let text = String::from_utf8_lossy(&content).trim_start_matches('\u{feff}').replace("\r\n", "\n") + "\n";
    let block = openpgp::blocks(&text).next();
    let fingerprints = read_block(block.ok_or_else(|| fail(format!("Not a public key: {}", mask_url(&args.key))))?)?;
    Ok(Some(KeyFile { text, fingerprints }))
}

fn read_block(block: &str) -> ModuleResult<Vec<String>> {
    openpgp::fingerprints(block).ok_or_else(|| decline("A key that is damaged, or of another version than 4,"))
}

fn installed_fingerprints(call: &ModuleCall<'_>) -> ModuleResult<Vec<String>> {
    let mut fingerprints = Vec::new();
    for block in openpgp::blocks(&rpm::query(call, "%{DESCRIPTION}\n", &["gpg-pubkey"])?) {
        fingerprints.extend(read_block(block)?);
    }
    Ok(fingerprints)
}

fn check_fingerprints(expected: &[String], file: &KeyFile) -> ModuleResult<()> {
    match expected.iter().find(|given| !file.fingerprints.contains(&given.replace(' ', "").to_uppercase())) {
        Some(given) => Err(fail(format!(
            "The specified fingerprint, '{given}', does not match any key fingerprints in '{}'",
            file.fingerprints.join(", ")
        ))),
        None => Ok(()),
    }
}

/// rpm is given a copy, so that it reads what has been checked.
fn import(call: &ModuleCall<'_>, file: &KeyFile) -> ModuleResult<()> {
    if call.check_mode {
        return Ok(());
    }
    let mut copy = temporary::file().context(|| "Could not make a temporary file".into())?;
    copy.write_all(file.text.as_bytes()).cannot("write", copy.path())?;
    call.program(call.require("rpm")?).arg("--import").arg(copy.path()).protected().succeed().map(drop)
}

fn remove(call: &ModuleCall<'_>, id: &str) -> ModuleResult<()> {
    if call.check_mode {
        return Ok(());
    }
    let rpm = call.require("rpm")?;
    if !call.program(&rpm).arg("--version").untranslated().succeed()?.stdout.starts_with("RPM version 4.") {
        return Err(decline("Removing a key under this version of rpm"));
    }
    let package = format!("gpg-pubkey-{}", id[id.len().saturating_sub(8)..].to_lowercase());
    call.program(rpm).args(["--erase", "--allmatches", &package]).protected().succeed().map(drop)
}
