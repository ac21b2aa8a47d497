//! What a task asks for, and what apt has to offer, which only `apt-cache` can tell.

use std::collections::HashMap;
use std::fmt;
use std::path::Path;

use churten_value::glob;

use super::arguments::Apt;
use crate::files::lookup;
use crate::host::dpkg::{self, Database, Package};
use crate::host::words::CommandWords;
use crate::module_utils::{Context, ModuleCall, ModuleResult, decline, fail, text};

#[derive(Clone)]
pub(super) enum VersionConstraint {
    Any,
    /// A version, or a pattern of them.
    Exactly(String),
    AtLeast(String),
}

#[derive(Clone)]
pub(super) struct Spec {
    pub(super) name: String,
    pub(super) bound: VersionConstraint,
}

impl Spec {
    pub(super) fn named(name: &str) -> Self {
        Self { name: name.into(), bound: VersionConstraint::Any }
    }

    pub(super) fn parse(spec: &str) -> ModuleResult<Self> {
        let spec = spec.trim();
        if spec.matches('=').count() > 1 || spec.contains('\n') {
            return Err(fail(format!("invalid package spec: {spec}")));
        }
        let spec = match spec.split_once('=') {
            None => Self::named(spec),
            Some((name, version)) => match name.strip_suffix('>') {
                Some(name) => Self { name: name.into(), bound: VersionConstraint::AtLeast(version.into()) },
                None => Self { name: name.into(), bound: VersionConstraint::Exactly(version.into()) },
            },
        };
        if spec.is_pattern() && spec.name.contains(':') {
            return Err(decline(format!("A pattern with an architecture, '{spec}',")));
        }
        Ok(spec)
    }

    fn is_pattern(&self) -> bool {
        self.name.contains(['*', '?', '[', ']', '!'])
    }

    pub(super) fn allows(&self, version: &str) -> bool {
        match &self.bound {
            VersionConstraint::Any => true,
            VersionConstraint::Exactly(pattern) => glob::matches(pattern, version),
            VersionConstraint::AtLeast(least) => dpkg::compare(version, least).is_ge(),
        }
    }
}

impl fmt::Display for Spec {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.bound {
            VersionConstraint::Any => write!(out, "{}", self.name),
            VersionConstraint::Exactly(version) => write!(out, "{}={version}", self.name),
            VersionConstraint::AtLeast(version) => write!(out, "{}>={version}", self.name),
        }
    }
}

fn ask(call: &ModuleCall<'_>, words: CommandWords) -> ModuleResult<String> {
    // Without this, a name that apt does not know is tried as a regular expression.
    Ok(call.packaging("apt-cache")?.args(["-o", "APT::Cmd::Pattern-Only=true"]).args(words).succeed()?.stdout)
}

/// Replaces each pattern with the packages that it matches.
pub(super) fn expand(call: &ModuleCall<'_>, specs: Vec<Spec>) -> ModuleResult<Vec<Spec>> {
    if !specs.iter().any(Spec::is_pattern) {
        return Ok(specs);
    }
    let listed = ask(call, CommandWords::new().word("pkgnames"))?;
    let database = Database::read()?;
    let mut expanded = Vec::new();
    for spec in specs {
        if !spec.is_pattern() {
            expanded.push(spec);
            continue;
        }
        let mut names: Vec<_> = listed.lines().filter(|name| glob::matches(&spec.name, name)).collect();
        names.sort_unstable();
        // The list also has names that exist only for another architecture.
        let offers = if names.is_empty() {
            String::new()
        } else {
            ask(call, CommandWords::new().word("policy").operands(&names))?
        };
        let offers = AvailableVersions::parse_all(&offers);
        names.retain(|name| offers.get(*name).is_some_and(|offer| offer.is_real) || database.find(name).is_some());
        if names.is_empty() {
            return Err(fail(format!("No package(s) matching '{}' available", spec.name)));
        }
        expanded.extend(names.into_iter().map(Spec::named));
    }
    Ok(expanded)
}

#[derive(Default)]
pub(super) struct AvailableVersions {
    /// The version that apt would install.
    pub(super) candidate: Option<String>,
    /// It has versions of its own, unlike a name that is only provided or mentioned.
    pub(super) is_real: bool,
}

impl AvailableVersions {
    fn parse_all(policy: &str) -> HashMap<String, Self> {
        let mut offers = HashMap::<_, Self>::new();
        let mut name = "";
        for line in policy.lines() {
            if !line.starts_with(' ') {
                name = line.strip_suffix(':').unwrap_or(line);
            }
            let offer = offers.entry(name.to_owned()).or_default();
            if let Some(version) = line.strip_prefix("  Candidate: ").filter(|version| *version != "(none)") {
                offer.candidate = Some(version.into());
            }
            offer.is_real |= line.starts_with("    ");
        }
        offers
    }
}

/// By each name as apt prints it. A version that the task asks for is preferred as if it were pinned, after the
/// host's own pins.
pub(super) fn offers(apt: &Apt<'_>, specs: &[Spec]) -> ModuleResult<HashMap<String, AvailableVersions>> {
    let pin = |spec: &Spec| match &spec.bound {
        VersionConstraint::Exactly(version) if !version.is_empty() => {
            format!("Package: {}\nPin: version {version}\nPin-Priority: 1001\n\n", spec.name)
        }
        _ => String::new(),
    };
    let pins: String = specs.iter().map(pin).collect();
    let own_pins = if pins.is_empty() { Vec::new() } else { lookup::list(Path::new("/etc/apt/preferences.d"))? };
    let with_pins = || {
        let folder = crate::files::temporary::folder()?;
        for own in &own_pins {
            std::os::unix::fs::symlink(own, folder.path().join(own.file_name().unwrap_or_default()))?;
        }
        std::fs::write(folder.path().join("zzzzzzzz-task"), &pins).map(|()| folder)
    };
    let folder = (!pins.is_empty()).then(with_pins).transpose().context(|| "Could not write the task's pins".into())?;
    let words = apt
        .release()
        .option("-o", folder.as_ref().map(|folder| format!("Dir::Etc::PreferencesParts={}", text(folder))));
    // apt reads these as its patterns, and no package is called so.
    let names: Vec<_> =
        specs.iter().map(|spec| &spec.name).filter(|name| !name.is_empty() && !name.starts_with(['?', '~'])).collect();
    if names.is_empty() {
        return Ok(HashMap::new());
    }
    Ok(AvailableVersions::parse_all(&ask(apt.call, words.word("policy").operands(&names))?))
}

/// One version of a package that apt offers.
pub(super) fn describe(apt: &Apt<'_>, name: &str, version: &str) -> ModuleResult<Package> {
    Ok(Package::parse(&ask(apt.call, CommandWords::new().word("show").operands(&[format!("{name}={version}")]))?))
}

/// The packages whose candidate versions provide a name.
pub(super) fn providers(apt: &Apt<'_>, name: &str) -> ModuleResult<Vec<String>> {
    let shown = ask(apt.call, CommandWords::new().word("showpkg").operands(&[name]))?;
    let rows = shown
        .lines()
        .skip_while(|line| !line.starts_with("Reverse Provides:"))
        .skip(1)
        .take_while(|line| !line.starts_with("Package:"));
    let rows: Vec<_> = rows.filter_map(|row| row.split(' ').next().zip(row.split(' ').nth(1))).collect();
    let offers = offers(apt, &rows.iter().map(|(name, _)| Spec::named(name)).collect::<Vec<_>>())?;
    let is_candidate = |(name, version): &&(&str, &str)| {
        offers.get(*name).is_some_and(|offer| offer.candidate.as_deref() == Some(version))
    };
    let names: std::collections::BTreeSet<_> =
        rows.iter().filter(is_candidate).map(|(name, _)| (*name).to_owned()).collect();
    Ok(names.into_iter().collect())
}
