//! `apt_repository`: keeps a one-line source in apt's `.list` files, and takes it back if apt cannot use it.
//!
//! Declined: a PPA on a host without `apt-key`, several lines at once, and a `filename` that apt does not read.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use churten_release::Rules;
use churten_value::{Map, Value, json, map, path};

use crate::facts::{Machine, distribution};
use crate::files::attributes::Attributes;
use crate::files::paths::folder_of;
use crate::files::replace::Writing;
use crate::files::{lookup, settings};
use crate::host::apt::{self, Retries};
use crate::host::web;
use crate::module_utils::convert::Choice;
use crate::module_utils::{
    Context, ModuleCall, ModuleResult, arguments, choices, decline, default, fail, optional, required, shared, text,
};

const FOLDER: &str = "/etc/apt/sources.list.d";

choices!(
    enum State {
        Absent = "absent",
        Present = "present",
    }
);

arguments! {
    struct Args {
        repo: String = required(),
        state: State = default("present"),
        filename: Option<String> = optional(),
        mode: Option<Value> = optional(),
        codename: Option<String> = optional(),
        update_cache: bool = default(true).aliases(&["update-cache"]),
        retries: Retries = shared(),
        validate_certs: bool = default(true),
        _needs_no_python_library: bool = default(true).named("install_python_apt"),
    }
}

#[derive(Clone, PartialEq)]
struct Line {
    is_enabled: bool,
    source: String,
    comment: String,
}

impl Line {
    fn parse(line: &str, rules: &Rules) -> Self {
        let (line, is_enabled) = line.trim().strip_prefix('#').map_or((line.trim(), true), |rest| (rest, false));
        let (source, comment) = line.split_once('#').filter(|(source, _)| !source.is_empty()).unwrap_or((line, ""));
        let mut line = Self { is_enabled, source: source.trim().into(), comment: comment.trim().into() };
        if rules.apt_repository_takes_any_line && line.has_type() {
            line.source = source.split_whitespace().collect::<Vec<_>>().join(" ");
        }
        line
    }

    fn has_type(&self) -> bool {
        matches!(self.source.split_whitespace().next(), Some("deb" | "deb-src"))
    }

    fn text(&self) -> String {
        format!(
            "{}{}{}{}",
            if self.is_enabled { "" } else { "# " },
            self.source,
            if self.comment.is_empty() { "" } else { " # " },
            self.comment
        )
    }

    /// The address, if this is a type, maybe options, an address, and then a folder or a suite with components.
    fn address(&self, rules: &Rules) -> Option<&str> {
        let (_, rest) = self.source.split_once(char::is_whitespace).filter(|_| self.has_type())?;
        let rest =
            rest.trim_start().strip_prefix('[').map_or(Some(rest), |options| Some(options.split_once(']')?.1))?;
        match rest.split_whitespace().collect::<Vec<_>>()[..] {
            [address, ..] if rules.apt_repository_takes_any_line => Some(address),
            [address, suite, ref components @ ..] if suite.ends_with('/') == components.is_empty() => Some(address),
            _ => None,
        }
    }
}

type SourceLists = BTreeMap<PathBuf, Vec<Line>>;

fn render(lines: &[Line]) -> String {
    settings::join(lines.iter().map(Line::text))
}

pub(super) fn run(call: &ModuleCall<'_>) -> ModuleResult {
    let mut args: Args = call.arguments()?;
    args.codename.take_if(|codename| codename.is_empty());
    if args.repo.is_empty() {
        return Err(fail("Please set argument 'repo' to a non-empty value"));
    }
    call.require("apt-get")?;
    let mut originals = BTreeMap::new();
    for path in ["/etc/apt/sources.list".into()].into_iter().chain(lookup::list_matching(Path::new(FOLDER), "*.list")?)
    {
        settings::read(&path)?.map(|content| originals.insert(path, content));
    }
    let parse = |content: &String| content.lines().map(|line| Line::parse(line, call.rules())).collect();
    let before: SourceLists = originals.iter().map(|(path, content)| (path.clone(), parse(content))).collect();
    let (after, added_to) = plan(call, &args, &before)?;
    if after != before && !call.check_mode {
        let saved = save(call, &after, &originals, added_to.as_deref().zip(args.mode.as_ref()));
        let refreshed = saved
            .and_then(|()| if args.update_cache { apt::refresh(call, &args.retries, Duration::ZERO) } else { Ok(()) });
        refreshed.or_else(|stop| restore(call, &after, &originals).and(Err(stop)))?;
    }
    let only_in = |one: &SourceLists, other: &SourceLists| -> Vec<String> {
        one.iter()
            .filter(|(path, lines)| !lines.is_empty() && other.get(*path).is_none_or(Vec::is_empty))
            .map(|(path, _)| text(path))
            .collect()
    };
    let added = only_in(&after, &before);
    let removed = only_in(&before, &after);
    let side = |name: &str, lists: &SourceLists, path: &String| {
        let content = lists.get(Path::new(path)).map(|lines| render(lines)).unwrap_or_default();
        map! { format!("{name}_header") => if content.is_empty() { "/dev/null" } else { path }, name => content }
    };
    let diff =
        |path: &String| side("before", &before, path).iter().chain(&side("after", &after, path)).collect::<Map>();
    let mut result = map! { "changed" => after != before, "repo" => &args.repo, "state" => args.state.name() };
    if !call.rules().apt_repository_lacks_sources_added {
        result.update(&map! {
            "diff" => added.iter().chain(&removed).filter(|_| call.diff).map(diff).collect::<Value>(),
            "sources_added" => added,
            "sources_removed" => removed,
        });
    } else if call.diff && after != before {
        let is_filled = |path: &&PathBuf| {
            [&before, &after].iter().any(|lists| lists.get(*path).is_some_and(|lines| !lines.is_empty()))
        };
        result.insert("diff", after.keys().filter(is_filled).map(|path| diff(&text(path))).collect::<Value>());
    } else {
        result.insert("diff", Map::new());
    }
    Ok(result)
}

/// The lists as they should be, and the file that has gained a line.
fn plan(call: &ModuleCall<'_>, args: &Args, before: &SourceLists) -> ModuleResult<(SourceLists, Option<PathBuf>)> {
    let archive =
        args.repo.strip_prefix("ppa:").map(|name| name.trim().split_once('/').unwrap_or((name.trim(), "ppa")));
    let codename = || args.codename.clone().or_else(|| distribution::codename(&Machine::of(call))).unwrap_or_default();
    let server = if call.rules().apt_repository_uses_http_for_ppas {
        "http://ppa.launchpad.net"
    } else {
        "https://ppa.launchpadcontent.net"
    };
    let line = archive.map(|(owner, name)| format!("deb {server}/{owner}/{name}/ubuntu {} main", codename()));
    let written = line.as_deref().unwrap_or(&args.repo);
    let wanted = Line { comment: String::new(), ..Line::parse(written, call.rules()) };
    let address = wanted
        .address(call.rules())
        .filter(|_| wanted.is_enabled)
        .ok_or_else(|| fail(format!("Invalid repository string: {}", args.repo.trim())))?;
    if written.trim().contains('\n') {
        return Err(decline("More than one line in 'repo'"));
    }
    let mut after = before.clone();
    if args.state == State::Absent {
        after.values_mut().for_each(|lines| lines.retain(|line| !line.is_enabled || line.source != wanted.source));
        return Ok((after, None));
    }
    let known: Vec<_> = after.values_mut().flatten().filter(|line| line.source == wanted.source).collect();
    if let Some((owner, name)) = archive.filter(|_| !known.iter().any(|line| line.is_enabled)) {
        trust_archive(call, args, owner, name)?;
    }
    if !known.is_empty() {
        known.into_iter().for_each(|line| line.is_enabled = true);
        return Ok((after, None));
    }
    let place = address.split_once("://").map_or(address, |(_, rest)| rest);
    let basis = if archive.is_some() {
        format!("{}_{}", args.repo, codename())
    } else {
        place.split_once('@').map_or(place, |(_, rest)| rest).into()
    };
    let words: Vec<_> =
        basis.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let name = format!("{}.list", args.filename.clone().unwrap_or_else(|| words.join("_")));
    let file = if name.contains('/') { name.into() } else { Path::new(FOLDER).join(name) };
    if !after.contains_key(&file) && lookup::exists(&file)? {
        return Err(decline(format!("Adding to '{}', which is not one of apt's lists,", file.display())));
    }
    after.entry(file.clone()).or_default().push(wanted);
    Ok((after, Some(file)))
}

/// Adds the key of a personal archive on Launchpad, unless apt has it.
fn trust_archive(call: &ModuleCall<'_>, args: &Args, owner: &str, name: &str) -> ModuleResult<()> {
    call.which("apt-key").ok_or_else(|| decline("A PPA on a host without apt-key"))?;
    let url = format!("https://api.launchpad.net/1.0/~{owner}/+archive/{name}?ws.accept=application/json");
    let about = json::parse(&String::from_utf8_lossy(&web::document(call, &url, args.validate_certs)?))?;
    let fingerprint = about.as_map().and_then(|about| about.get_str("signing_key_fingerprint"));
    let fingerprint = fingerprint.filter(|digits| digits.chars().all(|digit| digit.is_ascii_hexdigit()));
    let fingerprint = fingerprint.ok_or_else(|| fail(format!("Launchpad names no signing key for {}", args.repo)))?;
    if !call.check_mode
        && call.packaging("apt-key")?.args(["export", fingerprint]).succeed()?.stderr.contains("nothing exported")
    {
        call.packaging("apt-key")?
            .args(["adv", "--recv-keys", "--no-tty", "--keyserver", "hkp://keyserver.ubuntu.com:80", fingerprint])
            .succeed()?;
    }
    Ok(())
}

/// Ansible writes every list again in its own spacing, and removes those that are empty.
fn save(
    call: &ModuleCall<'_>,
    lists: &SourceLists,
    originals: &BTreeMap<PathBuf, String>,
    moded: Option<(&Path, &Value)>,
) -> ModuleResult<()> {
    for (path, lines) in lists {
        if lines.is_empty() {
            std::fs::remove_file(path).cannot("remove", path)?;
        } else if originals.get(path) != Some(&render(lines)) {
            let mode = moded.filter(|(file, _)| file == path).map(|(_, mode)| mode.clone());
            std::fs::create_dir_all(folder_of(path)).cannot("create", folder_of(path))?;
            settings::replace(
                call,
                &Writing::plain(Attributes::default().with_mode(mode)),
                &path::real(path),
                render(lines),
            )?;
        }
    }
    Ok(())
}

fn restore(call: &ModuleCall<'_>, lists: &SourceLists, originals: &BTreeMap<PathBuf, String>) -> ModuleResult<()> {
    let put_back = |path: &PathBuf| match (originals.get(path), settings::read(path)?) {
        (Some(original), now) if now.as_ref() != Some(original) => settings::restore(call, path, original),
        (None, Some(_)) => std::fs::remove_file(path).cannot("remove", path),
        _ => Ok(()),
    };
    lists.keys().try_for_each(put_back)
}
