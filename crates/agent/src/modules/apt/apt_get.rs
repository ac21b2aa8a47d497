//! The calls of `apt-get` that the parts of `apt` share.

use std::path::Path;
use std::time::{Duration, SystemTime};

use churten_value::{Map, map};

use super::arguments::{Apt, State, Upgrade};
use super::catalogue::{self, Spec};
use super::policy;
use crate::files::lookup;
use crate::host::apt;
use crate::host::dpkg::Database;
use crate::host::program::ProgramOutput;
use crate::host::words::CommandWords;
use crate::module_utils::ModuleResult;

pub(super) const NOTHING_TO_DO: &str = "upgraded, 0 newly installed, 0 to remove";

pub(super) fn with_message(mut result: Map, ran: &ProgramOutput) -> Map {
    result.insert("msg", &ran.stdout);
    result
}

/// The part of apt's output that lists what it does.
pub(super) fn summary(output: &str) -> Map {
    let lines: Vec<_> = output.lines().collect();
    let after = |heading| lines.iter().position(|line| *line == heading).map(|place| place + 1);
    let start = after("Resolving dependencies...").or_else(|| after("Reading state information...")).unwrap_or(0);
    let is_total = |line: &&str| line.starts_with(|first: char| first.is_ascii_digit()) && line.contains(" upgraded");
    let end = lines.iter().position(is_total).map_or(lines.len(), |place| place + 1);
    map! { "prepared" => lines.get(start..end).unwrap_or_default().join("\n") }
}

impl Apt<'_> {
    /// Refreshes the lists if the task asks and they are too old, and gives the result's keys about them.
    pub(super) fn refresh(&self) -> ModuleResult {
        let Self { call, args } = self;
        let lacks_lists = !lookup::is_folder(Path::new(apt::LISTS))?;
        if lacks_lists {
            crate::host::probing::stop_if_probing()?;
        }
        if lacks_lists && !call.check_mode {
            let ran = apt::update(call)?;
            if !ran.succeeded() {
                return Err(ran.failure(ran.stderr.trim_end()));
            }
        }
        let seconds = |time: SystemTime| time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_secs();
        let before = apt::refreshed();
        let is_old = before.elapsed().is_ok_and(|age| age.as_secs_f64() > args.cache_valid_time as f64);
        let is_due = args.asks_for_fresh_lists() && is_old;
        if is_due && !call.check_mode {
            apt::refresh(call, &args.retries, self.lock_timeout())?;
        }
        let wants_newest = args.upgrade != Upgrade::No || matches!(args.state, State::Latest | State::BuildDep);
        let after = seconds(apt::refreshed());
        if wants_newest && lookup::list_matching(Path::new(apt::LISTS), "*_Packages*")?.is_empty() {
            self.refresh_like_a_first_run(&*Database::read()?)?;
        }
        Ok(
            map! { "cache_updated" => is_due && (call.check_mode || after != seconds(before)), "cache_update_time" => after },
        )
    }

    /// On a host without `python3-apt`, Ansible refreshes the lists in order to install that, and so a playbook may
    /// work on a fresh image without ever asking for a refresh. Here that waits until a package has to be
    /// installed, or until newer versions are looked for and there are no lists at all.
    pub(super) fn refresh_like_a_first_run(&self, database: &Database) -> ModuleResult<()> {
        let Self { call, args } = self;
        let is_implied = args.auto_install_module_deps
            && args.update_cache != Some(false)
            && database.installed("python3-apt").is_none();
        if !is_implied || call.check_mode || apt::was_refreshed_by_this_agent() {
            return Ok(());
        }
        let ran = apt::update(call)?;
        if !ran.succeeded() {
            call.warn(format!("Failed to update apt cache, so the old lists are used: {}", ran.stderr.trim_end()));
        }
        Ok(())
    }

    pub(super) fn lock_timeout(&self) -> Duration {
        Duration::from_secs(self.args.lock_timeout.try_into().unwrap_or(0))
    }

    pub(super) fn release(&self) -> CommandWords {
        let release = &self.args.default_release;
        CommandWords::new().option("-t", if release.is_empty() { None } else { Some(release) })
    }

    /// Runs `apt-get` or `aptitude` with what every operation has in common.
    pub(super) fn change(&self, program: &str, words: CommandWords) -> ModuleResult<ProgramOutput> {
        let Self { call, args } = self;
        let settings = args.dpkg_options.split(',').map(|option| format!("Dpkg::Options::=--{option}"));
        let settings = settings.chain([format!("DPkg::Lock::Timeout={}", args.lock_timeout)]);
        let common = settings.fold(CommandWords::new().word("-y"), |words, setting| words.word("-o").word(setting));
        let common = common.flag(if program == "apt-get" { "--force-yes" } else { "--allow-untrusted" }, args.force);
        let program = call.packaging(program)?.args(common.flag("--simulate", call.check_mode)).args(words).streamed();
        let line = program.line();
        let ran = policy::with_policy_rc_d(self, || program.run())?;
        if ran.succeeded() { Ok(ran) } else { Err(ran.failure(format!("'{line}' failed: {}", ran.stderr))) }
    }

    pub(super) fn report(&self, ran: &ProgramOutput, is_changed: bool) -> Map {
        let diff = if self.call.diff { summary(&ran.stdout) } else { Map::new() };
        map! { "changed" => is_changed, "stdout" => &ran.stdout, "stderr" => &ran.stderr, "diff" => diff }
    }

    pub(super) fn upgrade(&self) -> ModuleResult {
        let Self { call, args } = self;
        let common = self.release().flag("--allow-unauthenticated", args.allow_unauthenticated);
        let ran = if args.upgrade == Upgrade::Dist || args.force_apt_get || call.which("aptitude").is_none() {
            let verb = if matches!(args.upgrade, Upgrade::Dist | Upgrade::Full) {
                &["dist-upgrade"][..]
            } else {
                &["upgrade", "--with-new-pkgs"]
            };
            let words =
                common.flag("--no-remove", args.fail_on_autoremove).flag("--allow-downgrades", args.allow_downgrade);
            self.change("apt-get", words.words(verb).flag("--auto-remove", args.autoremove))?
        } else {
            let lacking = [("fail_on_autoremove", args.fail_on_autoremove), ("allow_downgrade", args.allow_downgrade)];
            for (name, _) in lacking.iter().filter(|(_, is_given)| *is_given) {
                call.warn(format!(
                    "aptitude cannot honour '{name}', which has no effect. Set force_apt_get to use it."
                ));
            }
            self.change(
                "aptitude",
                common.word(if args.upgrade == Upgrade::Full { "full-upgrade" } else { "safe-upgrade" }),
            )?
        };
        let nothing =
            if call.rules().apt_overlooks_removals_in_upgrades { "upgraded, 0 newly installed" } else { NOTHING_TO_DO };
        let is_changed = !["\n0", "\n0 packages"].iter().any(|none| ran.stdout.contains(&format!("{none} {nothing}")));
        let mut result = with_message(self.report(&ran, is_changed), &ran);
        if !is_changed {
            result.remove("diff");
        }
        Ok(result)
    }

    pub(super) fn tidy(&self, verb: &str, sign_of_change: &str) -> ModuleResult {
        let ran = self.change("apt-get", CommandWords::new().flag("--purge", self.args.purge).word(verb))?;
        Ok(self.report(&ran, ran.stdout.contains(sign_of_change)))
    }

    pub(super) fn remove(&self, specs: Vec<Spec>) -> ModuleResult {
        let args = self.args;
        let database = Database::read()?;
        let mut doomed = Vec::new();
        for spec in catalogue::expand(self.call, specs)? {
            let Some(package) = database.find(&spec.name) else { continue };
            if package.is_installed() && spec.allows(&package.version) || args.purge && package.has_files()? {
                doomed.push(spec.to_string());
            }
        }
        if doomed.is_empty() {
            return Ok(map! { "changed" => false });
        }
        let words = CommandWords::new().word("-q").flag("--purge", args.purge).flag("--auto-remove", args.autoremove);
        let words = words.flag("--allow-change-held-packages", args.allow_change_held_packages);
        Ok(self.report(&self.change("apt-get", words.word("remove").operands(&doomed))?, true))
    }
}
