//! `apt_key`: adds and removes a key that apt trusts, with `apt-key`.
//!
//! Declined: FTP.

use std::path::PathBuf;

use churten_value::map;

use crate::host::program::Program;
use crate::host::web;
use crate::host::words::CommandWords;
use crate::module_utils::{Context, ModuleCall, ModuleResult, arguments, choices, default, fail, optional, text};

choices!(
    enum State {
        Absent = "absent",
        Present = "present",
    }
);

arguments! {
    struct Args {
        id: String = optional(),
        state: State = default("present"),
        data: String = optional(),
        file: Option<PathBuf> = optional(),
        url: String = optional(),
        keyserver: String = optional(),
        keyring: Option<PathBuf> = optional(),
        validate_certs: bool = default(true),
    }
    exclusive(&["data", "file", "keyserver", "url"]);
}

/// The long ids of the keys and subkeys that have not expired, from `gpg --with-colons`.
fn ids(listing: &str) -> impl Iterator<Item = &str> {
    listing.lines().filter_map(|line| match line.split(':').collect::<Vec<_>>()[..] {
        ["pub" | "sub", validity, _, _, id, ..] if validity != "e" => Some(id),
        _ => None,
    })
}

fn tail(id: &str, digits: usize) -> &str {
    id.get(id.len().saturating_sub(digits)..).unwrap_or(id)
}

fn apt_key<'a>(call: &'a ModuleCall<'_>, args: &Args) -> ModuleResult<Program<'a>> {
    Ok(call.packaging("apt-key")?.args(CommandWords::new().option("--keyring", args.keyring.as_ref().map(text))))
}

fn material(call: &ModuleCall<'_>, args: &Args) -> ModuleResult<Vec<u8>> {
    match &args.file {
        Some(file) => std::fs::read(file).cannot("read", file),
        None if !args.url.is_empty() => web::document(call, &args.url, args.validate_certs),
        None if !args.data.is_empty() => Ok(args.data.clone().into()),
        None => Err(fail("There is no key: give one of data, file, url or keyserver.")),
    }
}

pub(super) fn run(call: &ModuleCall<'_>) -> ModuleResult {
    let mut args: Args = call.arguments()?;
    args.file.take_if(|file| file.as_os_str().is_empty());
    args.keyring.take_if(|keyring| keyring.as_os_str().is_empty());
    let gpg = call.require("apt-key").and_then(|_| call.require("gpg"))?;
    if args.id.is_empty() && !args.keyserver.is_empty() {
        return Err(fail("Missing key_id, required with keyserver."));
    }
    let key = args.id.is_empty().then(|| material(call, &args)).transpose()?;
    let shown = key
        .clone()
        .map(|key| call.tool(gpg).args(["--with-colons", "-"]).untranslated().input(key).run())
        .transpose()?;
    let given = match &shown {
        Some(ran) => ids(&ran.stdout.replace(":e:", ":-:"))
            .next()
            .map(String::from)
            .ok_or_else(|| ran.failure("Unable to extract key from the data"))?,
        None => args.id.clone(),
    };
    let mut result = map! { "changed" => false, "id" => &given };
    let id = given.trim().to_uppercase().trim_start_matches("0X").to_owned();
    if !id.chars().all(|digit| digit.is_ascii_hexdigit()) || id.len() != 8 && id.len() < 16 {
        return Err(fail("Invalid key_id").over(&result));
    }
    let fingerprint = tail(&id, 16);
    let list = || -> ModuleResult<Vec<String>> {
        let ran = apt_key(call, &args)?.args(["adv", "--list-public-keys", "--with-colons"]).run()?;
        let listed = ids(&ran.stdout).map(|id| tail(id, fingerprint.len()).into()).collect();
        if ran.succeeded() { Ok(listed) } else { Err(ran.failure("Unable to list public keys")) }
    };
    let is_right = |listed: &[String]| listed.iter().any(|id| id == fingerprint) == (args.state == State::Present);
    let before = list()?;
    result.update(&map! { "changed" => !is_right(&before), "short_id" => tail(&id, 8), "fp" => fingerprint, "key_id" => &id, "before" => before.clone() });
    if is_right(&before) || call.check_mode {
        return Ok(result);
    }
    match args.state {
        State::Absent => {
            apt_key(call, &args)?.args(["del", tail(&id, 8)]).succeed()?;
        }
        State::Present if args.keyserver.is_empty() => {
            apt_key(call, &args)?.args(["add", "-"]).input(key.map_or_else(|| material(call, &args), Ok)?).succeed()?;
        }
        State::Present => receive(call, &args, &id)?,
    }
    let after = list()?;
    result.insert("after", after.clone());
    if !is_right(&after) {
        let what = if args.state == State::Present { "failed to add the key" } else { "the key was not removed" };
        return Err(fail(format!(
            "apt-key did not return an error, but {what} (check that the id is correct, not expired and not a subkey)"
        ))
        .over(&result));
    }
    Ok(result)
}

/// Key servers often fail for a moment, so this tries five times.
fn receive(call: &ModuleCall<'_>, args: &Args, id: &str) -> ModuleResult<()> {
    let proxy = ["HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy"]
        .iter()
        .filter_map(|name| call.variable(name))
        .find(|proxy| !proxy.is_empty());
    let words = CommandWords::new().words(["adv", "--no-tty", "--keyserver", &args.keyserver]);
    let words =
        words.option("--keyserver-options", proxy.map(|proxy| format!("http-proxy={proxy}"))).words(["--recv", id]);
    let attempt = || apt_key(call, args)?.args(words.clone()).run();
    let ran = (1..5).try_fold(attempt()?, |last, _| if last.succeeded() { Ok(last) } else { attempt() })?;
    if ran.succeeded() {
        Ok(())
    } else {
        Err(ran.failure(format!("Error fetching key {id} from keyserver: {}", args.keyserver)))
    }
}
