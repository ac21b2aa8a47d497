//! Works out which packages to install, at which versions, and installs them.

use std::collections::HashMap;
use std::path::Path;

use churten_value::{glob, map};

use super::apt_get::NOTHING_TO_DO;
use super::arguments::{Apt, State};
use super::catalogue::{self, AvailableVersions, Spec, VersionConstraint};
use crate::files::settings;
use crate::host::dpkg::{self, Database};
use crate::host::words::CommandWords;
use crate::module_utils::{ModuleResult, fail};

pub(super) fn packages(apt: &Apt<'_>, specs: Vec<Spec>) -> ModuleResult {
    let args = apt.args;
    let specs = catalogue::expand(apt.call, specs)?;
    let is_for_building = args.state == State::BuildDep;
    let wanted = if is_for_building { specs.iter().map(Spec::to_string).collect() } else { plan(apt, &specs)? };
    let mut result = map! { "changed" => false };
    if !wanted.is_empty() {
        let words = apt
            .release()
            .flag("--only-upgrade", args.only_upgrade)
            .flag("--fix-broken", args.state == State::Fixed)
            .flag("--auto-remove", args.autoremove && !is_for_building)
            .flag("--no-remove", args.fail_on_autoremove)
            .flag("--allow-unauthenticated", args.allow_unauthenticated)
            .flag("--allow-downgrades", args.allow_downgrade)
            .flag("--allow-change-held-packages", args.allow_change_held_packages)
            .option("-o", args.install_recommends.map(|wanted| format!("APT::Install-Recommends={wanted}")));
        let ran =
            apt.change("apt-get", words.word(if is_for_building { "build-dep" } else { "install" }).operands(&wanted))?;
        result = apt.report(&ran, !is_for_building || !ran.stdout.contains(&format!("\n0 {NOTHING_TO_DO}")));
    }
    if !is_for_building && (!apt.call.check_mode || apt.call.is_probe) {
        keep(apt, &specs)?;
    }
    Ok(result)
}

/// The words for `apt-get install`.
fn plan(apt: &Apt<'_>, specs: &[Spec]) -> ModuleResult<Vec<String>> {
    let database = Database::read()?;
    let is_settled = |spec: &Spec| {
        let could_move = matches!(&spec.bound, VersionConstraint::Exactly(version) if glob::has_wildcards(version));
        let is_met = database.installed(&spec.name).is_some_and(|package| spec.allows(&package.version));
        is_met && !could_move && apt.args.state != State::Latest && apt.args.default_release.is_empty()
    };
    let open: Vec<_> = specs.iter().filter(|spec| !is_settled(spec)).cloned().collect();
    if !apt.args.only_upgrade && open.iter().any(|spec| database.installed(&spec.name).is_none()) {
        apt.refresh_like_a_first_run(&database)?;
    }
    let offers = catalogue::offers(apt, &open)?;
    open.iter().filter_map(|spec| choose(apt, &database, &offers, spec).transpose()).collect()
}

fn choose(
    apt: &Apt<'_>,
    database: &Database,
    offers: &HashMap<String, AvailableVersions>,
    spec: &Spec,
) -> ModuleResult<Option<String>> {
    let Some(offer) = offers.get(database.short_name(&spec.name)).filter(|offer| offer.is_real) else {
        let is_mentioned = offers.contains_key(database.short_name(&spec.name));
        return match &if is_mentioned { catalogue::providers(apt, &spec.name)? } else { Vec::new() }[..] {
            [] => Err(fail(format!("No package matching '{}' is available", spec.name))),
            [only] if database.installed(only).is_some() => {
                let real = Spec { name: only.clone(), ..spec.clone() };
                choose(apt, database, &catalogue::offers(apt, std::slice::from_ref(&real))?, &real)
            }
            _ => Ok((!apt.args.only_upgrade).then(|| spec.to_string().replace(">=", "="))),
        };
    };
    let installed = database.installed(&spec.name).map(|package| package.version.as_str());
    let is_met = installed.is_some_and(|version| spec.allows(version));
    let takes_any = installed.is_none()
        && matches!(spec.bound, VersionConstraint::AtLeast(_))
        && apt.call.rules().apt_installs_below_the_minimum;
    let is_allowed = |version: &str| takes_any || spec.allows(version);
    let better = offer.candidate.as_deref().filter(|version| is_allowed(version) && Some(*version) != installed);
    match better {
        _ if installed.is_none() && apt.args.only_upgrade => Ok(None),
        None if !is_met => Err(fail(format!("no available installation candidate for {spec}"))),
        Some(version) if !is_met || apt.args.state == State::Latest => Ok(Some(format!("{}={version}", spec.name))),
        Some(_) if matches!(spec.bound, VersionConstraint::Exactly(_)) => Ok(Some(spec.to_string())),
        _ => Ok(None),
    }
}

/// A package that a task names is no longer one that `autoremove` may take, even if it came as a dependency.
fn keep(apt: &Apt<'_>, specs: &[Spec]) -> ModuleResult<()> {
    let database = Database::read()?;
    let marks = settings::read(Path::new("/var/lib/apt/extended_states"))?.unwrap_or_default();
    let may_be_named = |mark: &&str| {
        let name = dpkg::field(mark, "Package");
        specs.iter().any(|spec| spec.name.starts_with(name))
    };
    let automatic =
        dpkg::paragraphs(&marks).filter(may_be_named).filter(|mark| dpkg::field(mark, "Auto-Installed") == "1");
    let automatic =
        automatic.map(|mark| format!("{}:{}", dpkg::field(mark, "Package"), dpkg::field(mark, "Architecture")));
    let is_named =
        |name: &String| specs.iter().any(|spec| database.short_name(&spec.name) == database.short_name(name));
    mark(apt, "manual", &automatic.filter(is_named).collect::<Vec<_>>())
}

pub(super) fn mark(apt: &Apt<'_>, how: &str, names: &[String]) -> ModuleResult<()> {
    if !names.is_empty() {
        crate::host::probing::stop_if_probing()?;
    }
    if !names.is_empty() && !apt.call.check_mode {
        apt.call.packaging("apt-mark")?.args(CommandWords::new().word(how).operands(names)).succeed()?;
    }
    Ok(())
}
