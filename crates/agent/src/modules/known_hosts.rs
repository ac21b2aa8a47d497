//! `known_hosts`: keeps a host's key in a file of them. `ssh-keygen` finds the host's lines, since it alone matches
//! names as `ssh` will.

use std::io::Read;
use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use churten_value::map;
use hmac::{Hmac, KeyInit, Mac};

use crate::files::attributes::Attributes;
use crate::files::replace::Writing;
use crate::files::settings;
use crate::host::program::ProgramOutput;
use crate::module_utils::convert::Choice;
use crate::module_utils::{
    Context, ModuleCall, ModuleResult, arguments, choices, default, fail, optional, required, text,
};

choices!(
    enum State {
        Absent = "absent",
        Present = "present",
    }
);

arguments! {
    struct Args {
        name: String = required().aliases(&["host"]),
        key: Option<String> = optional(),
        path: PathBuf = default("~/.ssh/known_hosts"),
        hash_host: bool = default(false),
        state: State = default("present"),
    }
}

#[derive(PartialEq)]
struct Entry<'a> {
    /// Such as `@revoked`.
    marker: Option<&'a str>,
    /// `None` when they are hashed.
    hosts: Option<&'a str>,
    kind: &'a str,
    blob: &'a str,
}

impl<'a> Entry<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let mut words = line.split_whitespace().peekable();
        let marker = words.next_if(|word| word.starts_with('@'));
        Some(Self {
            marker,
            hosts: match words.next()? {
                hashed if hashed.starts_with("|1|") => None,
                hosts => Some(hosts),
            },
            kind: words.next()?,
            blob: words.next()?,
        })
    }
}

fn search(call: &ModuleCall<'_>, host: &str, file: &Path) -> ModuleResult<ProgramOutput> {
    call.tool(call.require("ssh-keygen")?).args(["-F", host, "-f"]).arg(file).run()
}

pub(super) fn run(call: &ModuleCall<'_>) -> ModuleResult {
    let args: Args = call.arguments()?;
    let host = args.name.to_lowercase();
    let is_present = args.state == State::Present;
    let key = args
        .key
        .as_deref()
        .filter(|key| !key.is_empty())
        .map(|key| checked_key(call, &args, &host, key))
        .transpose()?;
    if key.is_none() && is_present {
        return Err(fail("No key specified when adding a host"));
    }
    let before = settings::read(&args.path)?;
    let found = before.is_some().then(|| search(call, &host, &args.path)).transpose()?.unwrap_or_default();
    if !(found.succeeded() || found.rc == 1 && found.stderr.is_empty()) {
        return Err(fail(format!(
            "ssh-keygen failed (rc={}, stdout='{}',stderr='{}')",
            found.rc, found.stdout, found.stderr
        )));
    }
    let mut lines: Vec<_> = before.iter().flat_map(|content| content.lines()).collect();
    let numbers = found
        .stdout
        .lines()
        .filter_map(|line| line.strip_prefix("# Host ")?.split_once("found: line ")?.1.split(' ').next()?.parse().ok());
    let own: Vec<_> = numbers
        .filter_map(|number: usize| Some((number.checked_sub(1)?, Entry::parse(lines.get(number - 1)?)?)))
        .collect();
    let wanted = key.as_deref().and_then(Entry::parse);
    // A plain key stands in for the host's key of the same type, whatever that is.
    let rival = wanted.as_ref().and_then(|wanted| {
        own.iter().find(|(_, entry)| entry == wanted || entry.marker.is_none() && entry.kind == wanted.kind)
    });
    let is_changed = match (&wanted, is_present) {
        (Some(wanted), true) => rival.is_none_or(|(_, entry)| entry != wanted),
        (Some(_), false) => rival.is_some(),
        (None, _) => !own.is_empty(),
    };
    if is_changed {
        rival.map(|(place, _)| lines.remove(*place));
        lines.extend(key.as_deref().filter(|_| is_present));
    }
    let after = if is_changed { settings::join(&lines) } else { before.clone().unwrap_or_default() };
    match wanted {
        _ if !is_changed || call.check_mode => {}
        Some(_) => {
            settings::replace(call, &Writing::plain(Attributes::default()), &args.path, &after)?;
        }
        None => {
            call.tool(call.require("ssh-keygen")?).args(["-R", &host, "-f"]).arg(&args.path).succeed()?;
        }
    }
    let old_name = if before.is_some() { text(&args.path) } else { "/dev/null".into() };
    let diff = map! { "before_header" => old_name, "after_header" => text(&args.path), "before" => before.as_deref().unwrap_or_default(), "after" => after };
    let mut result = map! { "changed" => is_changed, "diff" => diff };
    if !call.check_mode || !is_present && key.is_some() && !is_changed {
        result.update(&map! { "name" => &args.name, "key" => args.key.as_ref(), "path" => text(&args.path), "hash_host" => args.hash_host, "state" => args.state.name() });
        call.args.get("host").map(|host| result.insert("host", host));
    }
    Ok(result)
}

/// The line to keep, once it is known to be for this host.
fn checked_key(call: &ModuleCall<'_>, args: &Args, host: &str, key: &str) -> ModuleResult<String> {
    if host.contains(',') {
        return Err(fail(
            "Comma separated list of names is not supported. Please pass a single name to lookup in the known_hosts file.",
        ));
    }
    let mut key = key.strip_suffix('\n').unwrap_or(key).replace('\r', "");
    if args.hash_host {
        let name = hashed(host)?;
        let mut words = key.split_whitespace().collect::<Vec<_>>();
        words.iter_mut().find(|word| !word.starts_with('@')).into_iter().for_each(|word| *word = &name);
        key = words.join(" ");
    }
    let file = crate::files::temporary::file().context(|| "Could not make a file to check the key in".into())?;
    std::fs::write(&file, format!("{key}\n")).cannot("write", file.path())?;
    let ran = search(call, host, file.path())?;
    if ran.stdout.is_empty() || Entry::parse(&key).is_none() {
        return Err(fail("Host parameter does not match hashed host field in supplied key")
            .with("rc", ran.rc)
            .over(&ran.printed()));
    }
    Ok(key)
}

fn hashed(host: &str) -> ModuleResult<String> {
    let mut salt = [0; 20];
    let source = Path::new("/dev/urandom");
    std::fs::File::open(source).and_then(|mut random| random.read_exact(&mut salt)).cannot("read", source)?;
    let hash =
        Hmac::<sha1::Sha1>::new_from_slice(&salt).context(|| "Could not hash the name".into())?.chain_update(host);
    Ok(format!("|1|{}|{}", BASE64_STANDARD.encode(salt), BASE64_STANDARD.encode(hash.finalize().into_bytes())))
}
