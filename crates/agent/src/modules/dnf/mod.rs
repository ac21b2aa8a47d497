//! `dnf`: installs, upgrades and removes packages with version 4 of the `dnf` program, also when a task says `yum`.
//! A task whose packages are already as it wants them asks only rpm.
//!
//! Declined: groups, modules, files, URLs, patterns and comparisons of versions; removing what other packages need; a
//! user other than root; `list`, `installroot`, `releasever`, `conf_file`, `cacheonly`, `download_only`, `skip_broken`
//! and `enable_plugin`; `exclude` and `update_only`, except to upgrade everything.

mod command;
pub(super) mod common;
mod transaction;

use churten_value::{Map, map};

use self::command::Dnf;
use self::common::{Common, Goal};
use self::transaction::{Operation, Transaction};
use crate::host::rpm::{self, Package};
use crate::module_utils::{ModuleCall, ModuleResult, arguments, choices, decline, default, shared};

choices!(
    enum Backend {
        Auto = "auto",
        Dnf = "dnf",
        Yum = "yum",
        Yum4 = "yum4",
        Dnf4 = "dnf4",
        Dnf5 = "dnf5",
    }
);

arguments! {
    struct Args {
        common: Common = shared(),
        _only_the_controller_reads_it: Backend = default("auto").named("use_backend"),
    }
}

/// The task's names, parted by whether an installed package stands for them.
#[derive(Default)]
struct Names<'a> {
    installed: Vec<&'a str>,
    missing: Vec<&'a str>,
    /// Those of the missing that an installed package of another name provides.
    only_provided: Vec<&'a str>,
    packages: Vec<Package>,
}

pub(super) fn run(call: &ModuleCall<'_>) -> ModuleResult {
    let args = &call.arguments_or_decline_older::<Args>()?.common;
    let (goal, names) = args.request(call)?;
    let dnf = Dnf { call, args };
    if args.update_cache && names.is_empty() && goal != Goal::UpgradeEverything {
        dnf.update_cache()?;
        return Ok(result(false, "Cache updated", Vec::new()));
    }
    let names = look_up(&dnf, &names)?;
    if call.rules().package_changes_are_left_to_ansible && !names.missing.is_empty() {
        return Err(decline("This work of an older release's module"));
    }
    let commands = commands(&dnf, goal, &names)?;
    if commands.is_empty() && args.update_cache {
        dnf.update_cache()?;
    }
    let changes = carry_out(&dnf, &commands)?.lines();
    let message = match (changes.is_empty(), call.check_mode) {
        (true, _) => "Nothing to do",
        (false, true) => "Check mode: No changes made, but would have if not in check mode",
        (false, false) => "",
    };
    let unmatched = if goal == Goal::Absent { &names.missing[..] } else { &[] };
    let notes = unmatched.iter().map(|name| {
        if names.only_provided.contains(name) {
            format!("All matches were filtered out by exclude filtering for argument: {name}")
        } else {
            format!("No match for argument: {name}")
        }
    });
    Ok(result(!changes.is_empty(), message, notes.chain(changes).collect()))
}

pub(super) fn result(is_changed: bool, message: &str, results: Vec<String>) -> Map {
    map! { "changed" => is_changed, "msg" => message, "rc" => 0, "results" => results }
}

/// A package that provides a name stands for it only if no package has that name: `curl` is not `curl-minimal`.
fn look_up<'a>(dnf: &Dnf<'_>, labels: &[&'a str]) -> ModuleResult<Names<'a>> {
    let mut packages = rpm::named(dnf.call, labels)?;
    packages.retain(|package| labels.iter().any(|label| package.answers_to(label)));
    let (installed, others): (Vec<_>, Vec<_>) =
        labels.iter().partition(|label| packages.iter().any(|package| package.answers_to(label)));
    if rpm::providing(dnf.call, &others)?.is_empty() {
        return Ok(Names { installed, missing: others, packages, ..Names::default() });
    }
    let mut names = Names { installed, packages, ..Names::default() };
    for label in others {
        let providers = rpm::providing(dnf.call, &[label])?;
        if providers.is_empty() {
            names.missing.push(label);
        } else if dnf.offers(label)? {
            names.missing.push(label);
            names.only_provided.push(label);
        } else {
            names.installed.push(label);
            names.packages.extend(providers);
        }
    }
    Ok(names)
}

fn commands<'a>(dnf: &Dnf<'_>, goal: Goal, names: &Names<'a>) -> ModuleResult<Vec<Vec<&'a str>>> {
    let kinds = [("--security", dnf.args.security), ("--bugfix", dnf.args.bugfix)];
    let filters: Vec<_> = kinds.iter().filter(|(_, is_wanted)| *is_wanted).map(|(filter, _)| *filter).collect();
    let mut commands = Vec::new();
    match goal {
        Goal::UpgradeEverything => commands.push([&["upgrade"], &filters[..]].concat()),
        Goal::Present | Goal::Latest => {
            let wanted = without_downgrades(dnf, &names.missing)?;
            if !wanted.is_empty() {
                commands.push([&["install"], &filters[..], &wanted].concat());
            }
            if goal == Goal::Latest && !names.installed.is_empty() {
                commands.push([&["upgrade"], &filters[..], &names.installed].concat());
            }
        }
        Goal::Absent => {
            if !names.installed.is_empty() {
                decline_if_needed_by_others(dnf.call, &names.packages)?;
                commands.push([&["remove"], &names.installed[..]].concat());
            }
            if dnf.args.autoremove {
                commands.push(vec!["autoremove"]);
            }
        }
    }
    Ok(commands)
}

/// Unless the task allows a downgrade, a newer version counts for the one that it names.
fn without_downgrades<'a>(dnf: &Dnf<'_>, labels: &[&'a str]) -> ModuleResult<Vec<&'a str>> {
    let mut wanted = Vec::new();
    for label in labels {
        if dnf.args.allow_downgrade || !is_older_than_installed(dnf, label)? {
            wanted.push(*label);
        }
    }
    Ok(wanted)
}

fn is_older_than_installed(dnf: &Dnf<'_>, label: &str) -> ModuleResult<bool> {
    let before_version = |(place, _): (usize, &str)| {
        if label[place + 1..].starts_with(|next: char| next.is_ascii_digit()) { Some(&label[..place]) } else { None }
    };
    let names: Vec<_> = label.match_indices('-').filter_map(before_version).collect();
    let installed = rpm::named(dnf.call, &names)?;
    if installed.is_empty() {
        return Ok(false);
    }
    let unclear = || decline(format!("Telling whether '{label}' is older than what is installed"));
    let plan = match dnf.plan(&["install", label]) {
        Err(stop) if stop.has("failures") => return Ok(false),
        Err(stop) if stop.has("msg") => return Err(unclear()),
        plan => plan?,
    };
    match plan.iter().find(|(_, package)| package.answers_to(label)) {
        Some((Operation::Downgrade, _)) => Ok(true),
        // Several versions of a kernel are installed side by side.
        Some((Operation::Install, package)) if installed.iter().any(|old| old.name == package.name) => Err(unclear()),
        _ => Ok(false),
    }
}

/// Ansible may then install another provider, where `dnf remove` would take the dependents away.
fn decline_if_needed_by_others(call: &ModuleCall<'_>, packages: &[Package]) -> ModuleResult<()> {
    let rpm = call.program(call.require("rpm")?).args(["--erase", "--test", "--"]);
    let labels: std::collections::BTreeSet<_> = packages.iter().map(Package::to_string).collect();
    if rpm.args(labels).run()?.succeeded() { Ok(()) } else { Err(decline("Removing what other packages need")) }
}

fn carry_out(dnf: &Dnf<'_>, commands: &[Vec<&str>]) -> ModuleResult<Transaction> {
    let mut planned = Transaction::default();
    if commands.is_empty() {
        return Ok(planned);
    }
    let before = rpm::everything(dnf.call)?;
    for command in commands {
        if !dnf.call.check_mode {
            dnf.succeed(command)?;
            continue;
        }
        for (operation, package) in dnf.plan(command)? {
            planned.add_planned(operation, package, &before);
        }
    }
    if dnf.call.check_mode { Ok(planned) } else { Ok(Transaction::between(before, rpm::everything(dnf.call)?)) }
}
