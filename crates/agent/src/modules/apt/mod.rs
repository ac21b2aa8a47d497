//! `apt`: installs, upgrades and removes Debian packages. dpkg's files answer whether anything has to change, so a
//! host that is already right starts no program.
//!
//! Declined: a pattern with an architecture, `APT_CONFIG`, and FTP.

mod archive;
mod catalogue;
mod install;
mod policy;

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use churten_value::{Map, map};

use self::catalogue::Spec;
use crate::files::lookup;
use crate::host::apt::{self, Retries};
use crate::host::dpkg::Database;
use crate::host::program::Ran;
use crate::host::words::Words;
use crate::module_utils::{Call, Outcome, arguments, choices, decline, default, fail, optional, shared};

choices!(
    enum State {
        Absent = "absent",
        BuildDep = "build-dep",
        Fixed = "fixed",
        Latest = "latest",
        Present = "present",
    }
);
choices!(
    enum Upgrade {
        Dist = "dist",
        Full = "full",
        No = "no",
        Safe = "safe",
        Yes = "yes",
    }
);

arguments! {
    struct Args {
        package: Vec<String> = optional().aliases(&["pkg", "name"]),
        state: State = default("present"),
        deb: PathBuf = optional(),
        upgrade: Upgrade = default("no"),
        update_cache: Option<bool> = optional().aliases(&["update-cache"]),
        cache_valid_time: i64 = default(0),
        retries: Retries = shared(),
        default_release: String = optional().aliases(&["default-release"]),
        install_recommends: Option<bool> = optional().aliases(&["install-recommends"]),
        only_upgrade: bool = default(false),
        purge: bool = default(false),
        autoremove: bool = default(false),
        fail_on_autoremove: bool = default(false),
        autoclean: bool = default(false),
        clean: bool = default(false),
        force: bool = default(false),
        force_apt_get: bool = default(false),
        allow_unauthenticated: bool = default(false).aliases(&["allow-unauthenticated"]),
        allow_downgrade: bool = default(false).aliases(&["allow-downgrade", "allow_downgrades", "allow-downgrades"]),
        allow_change_held_packages: bool = default(false),
        dpkg_options: String = default("force-confdef,force-confold"),
        policy_rc_d: Option<i64> = optional(),
        lock_timeout: i64 = default(60),
        auto_install_module_deps: bool = default(true),
    }
    exclusive(&["deb", "package", "upgrade"]);
}

impl Args {
    fn asks_for_fresh_lists(&self) -> bool {
        self.update_cache == Some(true) || self.cache_valid_time != 0
    }
}

const NOTHING_TO_DO: &str = "upgraded, 0 newly installed, 0 to remove";

struct Apt<'a> {
    call: &'a Call<'a>,
    args: &'a Args,
}

pub(super) fn run(call: &Call<'_>) -> Outcome {
    let args: Args = call.arguments()?;
    if call.variable("APT_CONFIG").is_some() {
        return Err(decline("A configuration of apt in APT_CONFIG"));
    }
    Database::read()?;
    let apt = Apt { call, args: &args };
    let specs: Vec<_> =
        args.package.iter().filter(|spec| *spec != "*").map(|spec| Spec::parse(spec)).collect::<Outcome<_>>()?;
    let has_archive = !args.deb.as_os_str().is_empty();
    let archives = if has_archive { archive::Archives::gather(&apt)? } else { archive::Archives::default() };
    let has_work = !args.package.is_empty() || args.upgrade != Upgrade::No || has_archive;
    if args.clean {
        let ran = if call.check_mode { Ran::default() } else { call.packaging("apt-get")?.arg("clean").succeed()? };
        if !has_work {
            return Ok(with_message(apt.report(&ran, true), &ran));
        }
    }
    let mut cache = apt.refresh()?;
    let is_everything = args.state == State::Latest && args.package.iter().any(|spec| spec == "*");
    if !has_work && args.asks_for_fresh_lists() {
        cache.insert("changed", cache.is_set("cache_updated"));
        Ok(cache)
    } else if is_everything && !specs.is_empty() {
        Err(fail("unable to install additional packages when upgrading all installed packages"))
    } else if is_everything || args.upgrade != Upgrade::No {
        apt.upgrade()
    } else if has_archive {
        archives.install(&apt)
    } else if specs.is_empty() && args.autoclean {
        apt.tidy("autoclean", "Del ")
    } else if specs.is_empty() && args.autoremove {
        apt.tidy("autoremove", "The following packages will be REMOVED")
    } else if args.state == State::Absent {
        apt.remove(specs)
    } else {
        let mut result = install::packages(&apt, specs).map_err(|stop| stop.over(&cache))?;
        result.update(&cache);
        Ok(result)
    }
}

fn with_message(mut result: Map, ran: &Ran) -> Map {
    result.insert("msg", &ran.stdout);
    result
}

/// The part of apt's output that lists what it does.
fn summary(output: &str) -> Map {
    let lines: Vec<_> = output.lines().collect();
    let after = |heading| lines.iter().position(|line| *line == heading).map(|place| place + 1);
    let start = after("Resolving dependencies...").or_else(|| after("Reading state information...")).unwrap_or(0);
    let is_total = |line: &&str| line.starts_with(|first: char| first.is_ascii_digit()) && line.contains(" upgraded");
    let end = lines.iter().position(is_total).map_or(lines.len(), |place| place + 1);
    map! { "prepared" => lines.get(start..end).unwrap_or_default().join("\n") }
}

impl Apt<'_> {
    /// Refreshes the lists if the task asks and they are too old, and gives the result's keys about them.
    fn refresh(&self) -> Outcome {
        let Self { call, args } = self;
        if !lookup::is_folder(Path::new(apt::LISTS))? && !call.check_mode {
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
    fn refresh_like_a_first_run(&self, database: &Database) -> Outcome<()> {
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

    fn lock_timeout(&self) -> Duration {
        Duration::from_secs(self.args.lock_timeout.try_into().unwrap_or(0))
    }

    fn release(&self) -> Words {
        let release = &self.args.default_release;
        Words::new().option("-t", if release.is_empty() { None } else { Some(release) })
    }

    /// Runs `apt-get` or `aptitude` with what every operation has in common.
    fn change(&self, program: &str, words: Words) -> Outcome<Ran> {
        let Self { call, args } = self;
        let settings = args.dpkg_options.split(',').map(|option| format!("Dpkg::Options::=--{option}"));
        let settings = settings.chain([format!("DPkg::Lock::Timeout={}", args.lock_timeout)]);
        let common = settings.fold(Words::new().word("-y"), |words, setting| words.word("-o").word(setting));
        let common = common.flag(if program == "apt-get" { "--force-yes" } else { "--allow-untrusted" }, args.force);
        let program = call.packaging(program)?.args(common.flag("--simulate", call.check_mode)).args(words).streamed();
        let line = program.line();
        let ran = policy::during(self, || program.run())?;
        if ran.succeeded() { Ok(ran) } else { Err(ran.failure(format!("'{line}' failed: {}", ran.stderr))) }
    }

    fn report(&self, ran: &Ran, is_changed: bool) -> Map {
        let diff = if self.call.diff { summary(&ran.stdout) } else { Map::new() };
        map! { "changed" => is_changed, "stdout" => &ran.stdout, "stderr" => &ran.stderr, "diff" => diff }
    }

    fn upgrade(&self) -> Outcome {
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
        let is_changed =
            !["\n0", "\n0 packages"].iter().any(|none| ran.stdout.contains(&format!("{none} {NOTHING_TO_DO}")));
        let mut result = with_message(self.report(&ran, is_changed), &ran);
        if !is_changed {
            result.remove("diff");
        }
        Ok(result)
    }

    fn tidy(&self, verb: &str, sign_of_change: &str) -> Outcome {
        let ran = self.change("apt-get", Words::new().flag("--purge", self.args.purge).word(verb))?;
        Ok(self.report(&ran, ran.stdout.contains(sign_of_change)))
    }

    fn remove(&self, specs: Vec<Spec>) -> Outcome {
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
        let words = Words::new().word("-q").flag("--purge", args.purge).flag("--auto-remove", args.autoremove);
        let words = words.flag("--allow-change-held-packages", args.allow_change_held_packages);
        Ok(self.report(&self.change("apt-get", words.word("remove").operands(&doomed))?, true))
    }
}
