//! `zypper`: installs, upgrades and removes packages with the `zypper` program. A task whose packages are already as it
//! wants them asks only rpm.
//!
//! Declined: transactional systems, patterns of names, files and URLs, `dist-upgrade`, any `type` but `package`,
//! `extra_args`, `extra_args_precommand`, `simple_errors` and `skip_post_errors`.

use std::path::Path;

use churten_value::{Map, map};

use crate::files::lookup;
use crate::host::program::ProgramOutput;
use crate::host::rpm;
use crate::host::words::CommandWords;
use crate::module_utils::convert::Choice;
use crate::module_utils::{
    ModuleCall, ModuleResult, arguments, choices, decline, default, fail, optional, required, text,
};

const NEEDS_REBOOT: i32 = 102;
const HAS_UPGRADED_ITSELF: i32 = 103;
const FOUND_NO_PACKAGE: i32 = 104;

choices!(
    enum State {
        Absent = "absent",
        Installed = "installed",
        Latest = "latest",
        Present = "present",
        Removed = "removed",
        DistUpgrade = "dist-upgrade",
    }
);

arguments! {
    struct Args {
        name: Vec<String> = required().aliases(&["pkg"]),
        state: State = default("present"),
        update_cache: bool = default(false).aliases(&["refresh"]),
        allow_vendor_change: bool = default(false),
        auto_import_keys: bool = default(false),
        clean_deps: bool = default(false),
        disable_gpg_check: bool = default(false),
        disable_recommends: bool = default(true),
        install_recommends: Option<bool> = optional(),
        force: bool = default(false),
        force_resolution: bool = default(false),
        oldpackage: bool = default(false),
        quiet: bool = default(true),
        replacefiles: bool = default(false),
        kind: String = default("package").named("type"),
        extra_args: String = optional(),
        extra_args_precommand: String = optional(),
        simple_errors: bool = default(false),
        skip_post_errors: bool = default(false),
    }
    exclusive(&["disable_recommends", "install_recommends"]);
}

/// One of the task's names, such as `vim`, `-exim` or `docker>=24`.
struct Wish<'a> {
    /// What a leading `+`, `-` or `~` says.
    is_wanted: Option<bool>,
    name: &'a str,
    /// With its operator.
    version: &'a str,
}

impl<'a> Wish<'a> {
    fn parse(word: &'a str) -> ModuleResult<Self> {
        let rest = word.strip_prefix(['+', '-', '~']).unwrap_or(word);
        let is_wanted = if rest == word { None } else { Some(word.starts_with('+')) };
        let (name, version) = rest.split_at(rest.find(['<', '=', '>']).unwrap_or(rest.len()));
        let is_plain = rest.starts_with(|first: char| first.is_ascii_alphanumeric())
            && rest.chars().all(|letter| letter.is_ascii_alphanumeric() || "._+-:~()<=>".contains(letter))
            && !rest.ends_with(".rpm");
        if !is_plain {
            return Err(decline(format!("The name '{}'", churten_http::mask_url(word))));
        }
        Ok(Self { is_wanted, name, version })
    }
}

/// A package in zypper's summary.
struct Change {
    name: String,
    /// The element that lists it, such as `to-install`.
    list: String,
    versions: String,
}

pub(super) fn run(call: &ModuleCall<'_>) -> ModuleResult {
    if call.rules().package_changes_are_left_to_ansible {
        return Err(decline("An older release's module"));
    }
    let args: Args = call.arguments()?;
    decline_other_uses(&args)?;
    let names: Vec<_> = args.name.iter().map(String::as_str).filter(|name| !name.is_empty()).collect();
    let upgrades_everything = names == ["*"] && args.state == State::Latest;
    let wishes = if upgrades_everything { &[] } else { &names[..] };
    let wishes: Vec<_> = wishes.iter().map(|word| Wish::parse(word)).collect::<ModuleResult<_>>()?;
    if args.update_cache && !call.check_mode {
        let refresh = start(call, &args)?.flag("--no-gpg-checks", args.disable_gpg_check).word("refresh");
        let (ran, _) = run_zypper(call, &refresh)?;
        if !ran.succeeded() {
            return Err(ran.failure("Zypper refresh run failed.").with("cmd", refresh.0));
        }
    }
    let command = match args.state {
        _ if upgrades_everything => Some(installing(call, &args, "update", false)?),
        State::Absent | State::Removed => removal(call, &args, &wishes)?,
        _ => installation(call, &args, &wishes)?,
    };

    let mut result = map! { "name" => names, "state" => args.state.name(), "update_cache" => args.update_cache };
    let (ran, changes) = command.as_ref().map(|command| run_zypper(call, command)).transpose()?.unwrap_or_default();
    if let Some(command) = command {
        result.insert("cmd", command.0);
    }
    if !matches!(ran.rc, 0 | NEEDS_REBOOT) {
        return Err(ran.failure("Zypper run failed.").over(&result));
    }
    if !changes.is_empty() {
        result.update(&ran.to_map());
    }
    if call.diff {
        result.insert("diff", diff(&changes));
    }
    result.update(
        &map! { "changed" => !changes.is_empty(), "rc" => ran.rc, "reboot_required" => ran.rc == NEEDS_REBOOT },
    );
    Ok(result)
}

fn decline_other_uses(args: &Args) -> ModuleResult<()> {
    let uses = [
        ("The state dist-upgrade", args.state == State::DistUpgrade),
        ("A type other than package", args.kind != "package"),
        ("The argument 'extra_args'", !args.extra_args.is_empty()),
        ("The argument 'extra_args_precommand'", !args.extra_args_precommand.is_empty()),
        ("The argument 'simple_errors'", args.simple_errors),
        ("The argument 'skip_post_errors'", args.skip_post_errors),
        ("A host with transactional-update", lookup::exists(Path::new("/usr/sbin/transactional-update"))?),
    ];
    uses.iter().find(|(_, applies)| *applies).map_or(Ok(()), |(what, _)| Err(decline(what)))
}

fn installed_names(call: &ModuleCall<'_>, wishes: &[&Wish<'_>]) -> ModuleResult<Vec<String>> {
    call.require("zypper")?;
    let names: Vec<_> = wishes.iter().map(|wish| wish.name).collect();
    Ok(rpm::named(call, &names)?.into_iter().map(|package| package.name).collect())
}

/// Only zypper can tell whether a version is the right one.
fn installation(call: &ModuleCall<'_>, args: &Args, wishes: &[Wish<'_>]) -> ModuleResult<Option<CommandWords>> {
    let installed = installed_names(call, &wishes.iter().filter(|wish| wish.version.is_empty()).collect::<Vec<_>>())?;
    let mut operands = Vec::new();
    for Wish { is_wanted, name, version } in wishes {
        let is_wanted = is_wanted.unwrap_or(true);
        if args.state == State::Latest || is_wanted != installed.iter().any(|other| other == name) {
            operands.push(format!("{}{name}{version}", if is_wanted { '+' } else { '-' }));
        }
    }
    if operands.is_empty() {
        return Ok(None);
    }
    let has_version = wishes.iter().any(|wish| !wish.version.is_empty());
    Ok(Some(installing(call, args, "install", has_version)?.word("--").words(operands)))
}

fn removal(call: &ModuleCall<'_>, args: &Args, wishes: &[Wish<'_>]) -> ModuleResult<Option<CommandWords>> {
    if wishes.iter().any(|wish| wish.is_wanted == Some(true)) {
        return Err(fail("Can not combine '+' prefix with state=remove/absent."));
    }
    let installed = installed_names(call, &wishes.iter().collect::<Vec<_>>())?;
    let leaving = wishes.iter().filter(|wish| installed.iter().any(|name| name == wish.name));
    let operands: Vec<_> = leaving.map(|wish| format!("{}{}", wish.name, wish.version)).collect();
    if operands.is_empty() {
        return Ok(None);
    }
    let command = start(call, args)?.words(["remove", "--type", "package"]).flag("--dry-run", call.check_mode);
    Ok(Some(command.flag("--clean-deps", args.clean_deps).words(operands)))
}

fn start(call: &ModuleCall<'_>, args: &Args) -> ModuleResult<CommandWords> {
    let program = CommandWords::new().word(text(call.require("zypper")?));
    Ok(program.words(["--non-interactive", "--xmlout"]).flag("--quiet", args.quiet))
}

/// The result shows the command, so its words are in Ansible's order.
fn installing(call: &ModuleCall<'_>, args: &Args, verb: &str, has_version: bool) -> ModuleResult<CommandWords> {
    Ok(start(call, args)?
        .flag("--no-gpg-checks", args.disable_gpg_check)
        .flag("--gpg-auto-import-keys", args.auto_import_keys)
        .words([verb, "--type", "package"])
        .flag("--dry-run", call.check_mode)
        .word("--auto-agree-with-licenses")
        .flag("--recommends", args.install_recommends == Some(true))
        .flag("--no-recommends", args.install_recommends.map_or(args.disable_recommends, |is_wanted| !is_wanted))
        .flag("--force", args.force)
        .flag("--force-resolution", args.force_resolution)
        .flag("--oldpackage", args.oldpackage || has_version)
        .flag("--replacefiles", args.replacefiles)
        .flag("--allow-vendor-change", args.allow_vendor_change))
}

/// A zypper that has upgraded itself asks to be run once more.
fn run_zypper(call: &ModuleCall<'_>, command: &CommandWords) -> ModuleResult<(ProgramOutput, Vec<Change>)> {
    let mut changes = Vec::new();
    let mut ran = run_once(call, command, &mut changes)?;
    if ran.rc == HAS_UPGRADED_ITSELF {
        ran = run_once(call, command, &mut changes)?;
    }
    Ok((ran, changes))
}

fn run_once(call: &ModuleCall<'_>, command: &CommandWords, changes: &mut Vec<Change>) -> ModuleResult<ProgramOutput> {
    let zypper = call.program(call.require("zypper")?).args(command.0.iter().skip(1));
    let ran = zypper.env("LANGUAGE", "C").env("LC_ALL", "C").protected().run()?;
    let failure = |message: String| ran.failure(message).with("cmd", command.0.clone());
    let document = roxmltree::Document::parse(&ran.stdout)
        .map_err(|error| failure(format!("Failed to parse zypper xml output: {error}")))?;
    let elements = |name: &'static str| document.descendants().filter(move |node| node.has_tag_name(name));
    match ran.rc {
        FOUND_NO_PACKAGE => {
            let message = elements("message").next_back().and_then(|message| message.text());
            return Err(failure(message.unwrap_or("zypper found no such package.").into()));
        }
        0 | NEEDS_REBOOT | HAS_UPGRADED_ITSELF | 106 | 107 => {}
        status => return Err(failure(format!("Zypper run command failed with return code {status}."))),
    }
    for package in elements("solvable") {
        let attribute = |name| package.attribute(name).unwrap_or_default();
        changes.retain(|change| change.name != attribute("name"));
        changes.push(Change {
            name: attribute("name").into(),
            list: package.parent_element().map_or("", |list| list.tag_name().name()).into(),
            versions: format!(" ({} => {})", attribute("edition-old"), attribute("edition")),
        });
    }
    drop(document);
    Ok(ran)
}

fn diff(changes: &[Change]) -> Map {
    let mut prepared = String::new();
    for (list, heading) in [("to-install", "installed"), ("to-remove", "removed"), ("to-upgrade", "upgraded")] {
        let show = |change: &Change| change.name.clone() + if list == "to-upgrade" { &change.versions } else { "" };
        let entries: Vec<_> = changes.iter().filter(|change| change.list == list).map(show).collect();
        if !entries.is_empty() {
            prepared += &format!("{heading}: {}\n", entries.join(", "));
        }
    }
    map! { "prepared" => prepared }
}
