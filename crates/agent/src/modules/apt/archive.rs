//! `deb`: checks package files against what is installed, has apt bring their dependencies, and gives them to dpkg.

use std::time::{Duration, Instant};

use churten_value::{Map, Value, map};

use super::apt_get::summary;
use super::arguments::{Apt, State};
use super::catalogue::{self, Spec};
use super::{install, policy};
use crate::host::dpkg::{self, Database, Package, Relation};
use crate::host::program::ProgramOutput;
use crate::host::web;
use crate::host::words::CommandWords;
use crate::module_utils::{Context, ModuleResult, fail, text};

#[derive(Default)]
pub(super) struct Archives {
    paths: Vec<String>,
    _downloads: Option<tempfile::TempDir>,
}

impl Archives {
    pub(super) fn gather(apt: &Apt<'_>) -> ModuleResult<Self> {
        let given = text(&apt.args.deb);
        if apt.args.state != State::Present {
            return Err(fail("deb only supports state=present"));
        }
        if given.contains("://") {
            let folder =
                crate::files::temporary::folder().context(|| "Could not make a folder to download to".into())?;
            let path = folder.path().join("package.deb");
            let mut file = std::fs::File::create(&path).cannot("write", &path)?;
            web::download(apt.call, &given, true, &mut file)?;
            return Ok(Self { paths: vec![text(path)], _downloads: Some(folder) });
        }
        Ok(Self { paths: given.split(',').map(String::from).collect(), _downloads: None })
    }

    pub(super) fn install(&self, apt: &Apt<'_>) -> ModuleResult {
        let Apt { call, args } = apt;
        let database = Database::read()?;
        let mut files = Vec::new();
        let mut needed = Vec::new();
        for path in &self.paths {
            let control =
                call.packaging("dpkg-deb")?.args(CommandWords::new().word("--field").operands(&[path])).run()?;
            if !control.succeeded() {
                return Err(fail(format!("Unable to install package: {}", control.stderr.trim_end())));
            }
            let package = Package::parse(&control.stdout.replace("\n ", " ").replace("\n\t", " "));
            let current = database.find(&database.name_of(&package)).filter(|current| current.is_unpacked());
            if current.is_some_and(|current| dpkg::compare(&package.version, &current.version).is_eq()) {
                continue;
            }
            if let Some(objection) = objection(apt, &database, &package, current)?.filter(|_| !args.force) {
                return Err(fail(objection));
            }
            needed.extend(dependencies(apt, &database, &package)?);
            files.push(path);
        }
        if files.is_empty() {
            return Ok(map! { "changed" => false, "stdout" => "", "stderr" => "", "diff" => "" });
        }
        let first = install::packages(apt, needed.iter().map(|name| Spec::named(name)).collect())?;
        if !call.rules().apt_keeps_dependencies_of_files {
            install::mark(apt, "auto", &needed)?;
        }
        let words = CommandWords::new().words(args.dpkg_options.split(',').map(|option| format!("--{option}")));
        let words =
            words.flag("--simulate", call.check_mode).flag("--force-all", args.force).word("-i").operands(&files);
        let (line, ran) = dpkg(apt, words)?;
        let after_first = |stream, own: &str| format!("{}{own}", first.get_str(stream).unwrap_or_default());
        let mut result =
            map! { "stdout" => after_first("stdout", &ran.stdout), "stderr" => after_first("stderr", &ran.stderr) };
        if !ran.succeeded() {
            return Err(fail(format!("{line} failed")).over(&result));
        }
        let extend = |diff: &Map| diff.iter().map(|(key, text)| (key, format!("{text}\n\n{}", ran.stdout))).collect();
        let diff = first.get("diff").and_then(Value::as_map).map_or_else(|| summary(&ran.stdout), extend);
        result.update(&map! { "changed" => true, "diff" => diff });
        Ok(result)
    }
}

/// Gives the command and its outcome. Unlike apt, dpkg does not wait for its lock, so it is asked again.
fn dpkg(apt: &Apt<'_>, words: CommandWords) -> ModuleResult<(String, ProgramOutput)> {
    let words: Vec<_> = words.into_iter().collect();
    let started = Instant::now();
    loop {
        let dpkg = apt.call.packaging("dpkg")?.args(&words).streamed();
        let line = dpkg.line();
        let ran = policy::with_policy_rc_d(apt, || dpkg.run())?;
        let is_locked_out = ran.rc == 2 && ran.stdout.is_empty() && ran.stderr.contains("locked by another process");
        if !is_locked_out || started.elapsed() >= apt.lock_timeout() {
            return Ok((line, ran));
        }
        apt.call.sleep(Duration::from_millis(500))?;
    }
}

/// Why the package should not be installed. dpkg would find some of these too late, and others not at all.
fn objection(
    apt: &Apt<'_>,
    database: &Database,
    package: &Package,
    current: Option<&Package>,
) -> ModuleResult<Option<String>> {
    if database.name_of(package) != package.name {
        let foreign = apt.call.packaging("dpkg")?.arg("--print-foreign-architectures").succeed()?.stdout;
        if !foreign.lines().any(|known| known == package.architecture) {
            return Ok(Some(format!(
                "Wrong architecture '{}'. Add it with dpkg --add-architecture.",
                package.architecture
            )));
        }
    }
    if current.is_some_and(|current| dpkg::compare(&package.version, &current.version).is_lt()) {
        return Ok((!apt.args.allow_downgrade).then(|| "A later version is already installed".into()));
    }
    let is_named = |by: &Package, field, target: &Package| {
        by.relations(field).flatten().any(|relation| relation.is_met_by(target))
    };
    for other in database.packages.iter().filter(|other| other.is_unpacked() && other.name != package.name) {
        let clashes = is_named(package, "Conflicts", other) || is_named(other, "Conflicts", package);
        if clashes && !is_named(package, "Replaces", other) {
            return Ok(Some(format!("Conflicts with the installed package '{}'", other.name)));
        }
        let is_broken = |relation: &Relation<'_>| {
            relation.name == package.name
                && database.serves(package, other, relation)
                && !relation.allows(&package.version)
        };
        if let Some(Relation { name, operator, version, .. }) =
            ["Pre-Depends", "Depends"].iter().flat_map(|field| other.relations(field)).flatten().find(is_broken)
        {
            return Ok(Some(format!(
                "Breaks existing package '{}' dependency {name} ({operator} {version})",
                other.name
            )));
        }
    }
    Ok(None)
}

/// For each dependency that is not met, the first alternative that apt can install.
fn dependencies(apt: &Apt<'_>, database: &Database, package: &Package) -> ModuleResult<Vec<String>> {
    let is_met = |relation: &Relation<'_>| {
        database
            .packages
            .iter()
            .any(|other| other.is_unpacked() && relation.is_met_by(other) && database.serves(other, package, relation))
    };
    let mut fields = vec!["Pre-Depends", "Depends"];
    if apt.args.install_recommends == Some(true) && !apt.call.rules().apt_ignores_recommends_of_files {
        fields.push("Recommends");
    }
    let entries = fields.into_iter().flat_map(|field| package.relations(field).map(move |choices| (field, choices)));
    let unmet: Vec<_> = entries.filter(|(_, choices)| !choices.iter().any(is_met)).collect();
    if !unmet.is_empty() {
        apt.refresh_like_a_first_run(database)?;
    }
    let mut needed = Vec::new();
    for (field, choices) in &unmet {
        let resolve = |choice| installable(apt, database, package, choice, *field != "Recommends").transpose();
        match choices.iter().find_map(resolve).transpose()? {
            Some(name) => needed.push(name),
            None if *field == "Recommends" || apt.args.force => {}
            None => {
                let show = |Relation { name, operator, version, .. }: &Relation<'_>| {
                    if operator.is_empty() { (*name).into() } else { format!("{name} ({operator} {version})") }
                };
                return Err(fail(format!(
                    "Dependency is not satisfiable: {}\n",
                    choices.iter().map(show).collect::<Vec<String>>().join("|")
                )));
            }
        }
    }
    Ok(needed)
}

/// The package that apt can install to meet one alternative. A virtual name will do only if there is no doubt about
/// its provider.
fn installable(
    apt: &Apt<'_>,
    database: &Database,
    dependent: &Package,
    choice: &Relation<'_>,
    may_be_virtual: bool,
) -> ModuleResult<Option<String>> {
    let offer_of =
        |name: &str| ModuleResult::Ok(catalogue::offers(apt, &[Spec::named(name)])?.remove(database.short_name(name)));
    let mut name = choice.name.to_owned();
    let mut offer = offer_of(&name)?;
    let is_virtual = offer.as_ref().is_some_and(|offer| !offer.is_real);
    if is_virtual
        && may_be_virtual
        && let [provider] = &catalogue::providers(apt, &name)?[..]
    {
        name.clone_from(provider);
        offer = offer_of(&name)?;
    }
    let is_foreign = database.name_of(dependent) != dependent.name;
    if is_foreign && !name.contains(':') {
        let native = match offer.as_ref().and_then(|offer| offer.candidate.as_ref()) {
            Some(version) => Some(catalogue::describe(apt, &name, version)?),
            None => None,
        };
        if !native.is_some_and(|native| choice.crosses_architectures_to(&native)) {
            name = format!("{name}:{}", dependent.architecture);
            offer = offer_of(&name)?;
        }
    }
    let candidate = offer.and_then(|offer| offer.candidate);
    if candidate.is_some_and(|version| choice.allows(&version)) { Ok(Some(name)) } else { Ok(None) }
}
