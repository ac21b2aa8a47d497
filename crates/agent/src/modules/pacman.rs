//! `pacman`: installs, upgrades and removes packages with the `pacman` program. A task whose packages are already as it
//! wants them asks only the local database.
//!
//! Declined: files, URLs and `REPOSITORY/NAME`; `executable`, `root`, `config`, `reason` and each kind of `extra_args`.

use std::collections::{BTreeMap, BTreeSet};

use churten_value::{Map, map};

use crate::host::program::{Program, ProgramOutput};
use crate::host::words::CommandWords;
use crate::module_utils::{ModuleCall, ModuleResult, arguments, choices, decline, default, optional};

choices!(
    enum State {
        Present = "present",
        Installed = "installed",
        Latest = "latest",
        Absent = "absent",
        Removed = "removed",
    }
);

choices!(
    enum ReasonFor {
        New = "new",
        All = "all",
    }
);

arguments! {
    struct Args {
        name: Vec<String> = optional().aliases(&["pkg", "package"]),
        state: State = default("present"),
        force: bool = default(false),
        remove_nosave: bool = default(false),
        update_cache: bool = optional(),
        upgrade: bool = optional(),
        executable: String = default("pacman"),
        root: String = optional(),
        config: String = optional(),
        reason: String = optional(),
        extra_args: String = default(""),
        upgrade_extra_args: String = default(""),
        update_cache_extra_args: String = default(""),
        _matters_only_with_root: String = optional().named("cachedir"),
        _matters_only_with_reason: ReasonFor = default("new").named("reason_for"),
    }
    one_of(&["name", "update_cache", "upgrade"]);
    exclusive(&["name", "upgrade"]);
}

/// A task's work so far, of which each step adds to the result.
struct Pacman<'a> {
    call: &'a ModuleCall<'a>,
    args: &'a Args,
    result: Map,
}

pub(super) fn run(call: &ModuleCall<'_>) -> ModuleResult {
    if call.rules().package_changes_are_left_to_ansible {
        return Err(decline("An older release's module"));
    }
    let args: Args = call.arguments()?;
    let names: Vec<_> = args.name.iter().map(String::as_str).filter(|name| !name.is_empty()).collect();
    decline_other_uses(&args, &names)?;
    call.require("pacman")?;
    let mut pacman = Pacman { call, args: &args, result: map! { "changed" => false } };
    if args.update_cache {
        pacman.update_cache()?;
    }
    match args.state {
        _ if args.upgrade => pacman.upgrade()?,
        _ if args.name.is_empty() && args.update_cache => {}
        _ if args.name.is_empty() => pacman.add_line("msg", "Nothing to do"),
        State::Absent | State::Removed => pacman.remove(&names)?,
        State::Present | State::Installed | State::Latest => pacman.install(&names)?,
    }
    Ok(pacman.result)
}

fn decline_other_uses(args: &Args, names: &[&str]) -> ModuleResult<()> {
    let given = [
        ("executable", args.executable != "pacman"),
        ("root", !args.root.is_empty()),
        ("config", !args.config.is_empty()),
        ("reason", !args.reason.is_empty()),
        ("extra_args", !args.extra_args.is_empty()),
        ("upgrade_extra_args", !args.upgrade_extra_args.is_empty()),
        ("update_cache_extra_args", !args.update_cache_extra_args.is_empty()),
    ];
    if let Some((name, _)) = given.iter().find(|(_, is_given)| *is_given) {
        return Err(decline(format!("The argument '{name}'")));
    }
    let is_plain = |name: &str| {
        name.chars().all(|letter| letter.is_ascii_alphanumeric() || "@._+-".contains(letter))
            && !name.starts_with(['-', '.'])
            && !name.contains(".pkg.tar")
    };
    match names.iter().find(|name| !is_plain(name)) {
        Some(name) => Err(decline(format!("The name '{}'", churten_http::mask_url(name)))),
        None => Ok(()),
    }
}

/// The first two words of each line.
fn pairs(listing: &str) -> impl Iterator<Item = (&str, &str)> {
    listing.lines().filter_map(|line| {
        let mut words = line.split_whitespace();
        Some((words.next()?, words.next()?))
    })
}

fn lines(items: impl IntoIterator<Item = String>) -> String {
    items.into_iter().map(|item| item + "\n").collect()
}

impl<'a> Pacman<'a> {
    fn program(&self, words: &[&str]) -> ModuleResult<Program<'a>> {
        Ok(self.call.program(self.call.require("pacman")?).args(words).env("LANGUAGE", "C").env("LC_ALL", "C"))
    }

    fn listing(&self, words: &[&str]) -> ModuleResult<String> {
        Ok(self.program(words)?.succeed()?.stdout)
    }

    /// For a query, whose status does not tell what it has not found from a fault.
    fn search(&self, words: &[&str]) -> ModuleResult<String> {
        let ran = self.program(words)?.run()?;
        let is_fault = |line: &str| line.starts_with("error:") && !line.ends_with("was not found");
        if ran.rc < 0 || ran.stderr.lines().any(is_fault) {
            return Err(ran.failure(format!("Could not read pacman's database: {}", ran.stderr.trim_end())));
        }
        Ok(ran.stdout)
    }

    fn attempt(&self, command: CommandWords, complaint: &str) -> ModuleResult<ProgramOutput> {
        let ran = self.program(&[])?.args(command).protected().streamed().run()?;
        if ran.succeeded() { Ok(ran) } else { Err(ran.failure(complaint)) }
    }

    /// Runs a command that changes the host, and adds what it prints to the result.
    fn change(&mut self, command: CommandWords, complaint: &str) -> ModuleResult<()> {
        let ran = self.attempt(command, complaint)?;
        self.add_line("stdout", &ran.stdout);
        self.add_line("stderr", &ran.stderr);
        Ok(())
    }

    fn add_line(&mut self, key: &str, line: &str) {
        if !line.is_empty() {
            let text = self.result.get_str(key).map_or_else(|| line.into(), |earlier| format!("{earlier}\n{line}"));
            self.result.insert(key, text);
        }
    }

    fn note_change(&mut self, packages: Vec<&str>, before: String, after: String) {
        let diff = map! { "before" => before, "after" => after };
        self.result.update(&map! { "changed" => true, "packages" => packages, "diff" => diff });
    }

    fn note_no_change(&mut self, message: &str) -> ModuleResult<()> {
        self.result.insert("packages", Vec::<String>::new());
        self.add_line("msg", message);
        Ok(())
    }

    fn update_cache(&mut self) -> ModuleResult<()> {
        let mut is_updated = true;
        if self.call.check_mode {
            self.add_line("msg", "Would have updated the package db");
        } else {
            let before = if self.args.force { None } else { Some(self.listing(&["--sync", "--list"])?) };
            let command = CommandWords::new().words(["--sync", "--refresh"]).flag("--refresh", self.args.force);
            self.change(command, "could not update package db")?;
            self.add_line("msg", "Updated package db");
            if let Some(before) = before {
                let after = self.listing(&["--sync", "--list"])?;
                is_updated = BTreeSet::from_iter(before.lines()) != BTreeSet::from_iter(after.lines());
            }
        }
        self.result.update(&map! { "changed" => is_updated, "cache_updated" => is_updated });
        Ok(())
    }

    /// Each package that has a newer version and is not ignored: its name, and its old and new versions.
    fn upgradable(&self) -> ModuleResult<Vec<[String; 3]>> {
        let read = |line: &str| match line.split_whitespace().collect::<Vec<_>>()[..] {
            [name, old, "->", new] => Some([name, old, new].map(String::from)),
            _ => None,
        };
        Ok(self.search(&["--query", "--upgrades"])?.lines().filter_map(read).collect())
    }

    fn upgrade(&mut self) -> ModuleResult<()> {
        let upgradable = self.upgradable()?;
        if upgradable.is_empty() {
            self.add_line("msg", "Nothing to upgrade");
            return Ok(());
        }
        self.note_change(
            upgradable.iter().map(|[name, ..]| name.as_str()).collect(),
            lines(upgradable.iter().map(|[name, old, _]| format!("{name}-{old}"))),
            lines(upgradable.iter().map(|[name, _, new]| format!("{name}-{new}"))),
        );
        if self.call.check_mode {
            self.add_line("msg", &format!("{} packages would have been upgraded", upgradable.len()));
            return Ok(());
        }
        self.change(
            CommandWords::new().words(["--sync", "--sysupgrade", "--quiet", "--noconfirm"]),
            "Could not upgrade",
        )?;
        self.add_line("msg", "System upgraded");
        Ok(())
    }

    /// A group stands for its members, and a name that no package has for the package that provides it.
    /// Each package comes with the word by which pacman is asked for it.
    fn resolve(&self, names: &[&str], installed: &BTreeMap<&str, &str>) -> ModuleResult<Vec<(String, String)>> {
        let groups = self.listing(&["--sync", "--groups", "--groups"])?;
        let available = self.listing(&["--sync", "--list"])?;
        let mut packages = Vec::new();
        for name in names {
            let members: Vec<_> = pairs(&groups).filter(|(group, _)| group == name).collect();
            if !members.is_empty() {
                packages.extend(members.iter().map(|(_, member)| (member.to_string(), member.to_string())));
            } else if installed.contains_key(name) || pairs(&available).any(|(_, package)| package == *name) {
                packages.push((name.to_string(), name.to_string()));
            } else {
                let ran = self.program(&["--sync", "--print-format", "%n", name])?.run()?;
                if ran.succeeded() {
                    packages.push((ran.stdout.trim().into(), name.to_string()));
                } else if !matches!(self.args.state, State::Absent | State::Removed) {
                    return Err(ran.failure(format!("Failed to list package {name}")));
                }
            }
        }
        Ok(packages)
    }

    fn install(&mut self, names: &[&str]) -> ModuleResult<()> {
        const NOTHING_TO_DO: &str = "package(s) already installed";
        let listing = self.search(&["--query"])?;
        let installed: BTreeMap<_, _> = pairs(&listing).collect();
        let upgradable = if self.args.state == State::Latest { self.upgradable()? } else { Vec::new() };
        let is_due = |name: &str| !installed.contains_key(name) || upgradable.iter().any(|[other, ..]| other == name);
        if !names.iter().any(|name| is_due(name)) {
            return self.note_no_change(NOTHING_TO_DO);
        }
        let mut due = self.resolve(names, &installed)?;
        due.retain(|(package, _)| is_due(package));
        if due.is_empty() {
            return self.note_no_change(NOTHING_TO_DO);
        }
        let command = CommandWords::new().words(["--noconfirm", "--noprogressbar", "--needed", "--sync"]);
        let command = command.words(due.iter().map(|(_, word)| word));
        let dry_run = command.clone().words(["--print-format", "%n %v"]);
        let planned = self.attempt(dry_run, "Failed to list package(s) to install")?.stdout;
        let planned: BTreeMap<_, _> = pairs(&planned).collect();
        if planned.is_empty() {
            return self.note_no_change(NOTHING_TO_DO);
        }

        let explicit = self.search(&["--query", "--explicit"])?;
        let reason = |name: &str| match pairs(&explicit).any(|(other, _)| other == name) {
            true => "-explicit",
            false if installed.contains_key(name) => "-dependency",
            false => "",
        };
        let describe = |name: &str, version: &str| format!("{name}-{version}{}", reason(name));
        let before: BTreeSet<_> =
            planned.keys().filter_map(|name| Some(describe(name, installed.get(name)?))).collect();
        let after: BTreeSet<_> = planned.iter().map(|(name, version)| describe(name, version)).collect();
        self.note_change(planned.keys().copied().collect(), lines(before), lines(after));
        if self.call.check_mode {
            self.add_line("msg", &format!("Would have installed {} packages", planned.len()));
            return Ok(());
        }
        self.change(command, "Failed to install package(s)")?;
        self.add_line("msg", &format!("Installed {} package(s)", planned.len()));
        Ok(())
    }

    /// Whether an installed package has one of these names, provides it, or is in a group of that name.
    fn has_any(&self, names: &[&str]) -> ModuleResult<bool> {
        Ok(!self.search(&[&["--query"], names].concat())?.is_empty()
            || !self.search(&[&["--query", "--groups"], names].concat())?.is_empty())
    }

    fn remove(&mut self, names: &[&str]) -> ModuleResult<()> {
        const NOTHING_TO_DO: &str = "package(s) already absent";
        if !self.has_any(names)? {
            return self.note_no_change(NOTHING_TO_DO);
        }
        let listing = self.search(&["--query"])?;
        let installed: BTreeMap<_, _> = pairs(&listing).collect();
        let mut due = self.resolve(names, &installed)?;
        due.retain(|(package, _)| installed.contains_key(package.as_str()));
        if due.is_empty() {
            return self.note_no_change(NOTHING_TO_DO);
        }
        let command = CommandWords::new().words(["--remove", "--noconfirm", "--noprogressbar"]);
        let command = command.flag("-dd", self.args.force).words(due.iter().map(|(package, _)| package));
        let dry_run = command.clone().words(["--print-format", "%n-%v"]);
        let planned = self.attempt(dry_run, "failed to list package(s) to remove")?.stdout;
        let planned: Vec<_> = planned.split_whitespace().collect();
        self.note_change(planned.clone(), planned.join("\n") + "\n", String::new());
        if self.call.check_mode {
            self.add_line("msg", &format!("Would have removed {} packages", planned.len()));
            return Ok(());
        }
        self.change(command.flag("--nosave", self.args.remove_nosave), "failed to remove package(s)")?;
        self.add_line("msg", &format!("Removed {} package(s)", planned.len()));
        Ok(())
    }
}
