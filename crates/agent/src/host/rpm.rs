//! Asks rpm's database what is installed. No repository's metadata is read.

use std::fmt;

use crate::module_utils::{ModuleCall, ModuleResult};

const FIELDS: &str = "%{NAME}\t%{EPOCH}\t%{VERSION}\t%{RELEASE}\t%{ARCH}\n";

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Package {
    pub(crate) name: String,
    pub(crate) epoch: String,
    pub(crate) version: String,
    pub(crate) release: String,
    pub(crate) architecture: String,
}

impl Package {
    /// `full_version` is `[EPOCH:]VERSION-RELEASE`.
    pub(crate) fn of(name: &str, full_version: &str, architecture: &str) -> Option<Self> {
        let (epoch, rest) = full_version.split_once(':').unwrap_or(("0", full_version));
        let (version, release) = rest.rsplit_once('-')?;
        let [name, epoch, version, release, architecture] =
            [name, epoch, version, release, architecture].map(String::from);
        Some(Self { name, epoch, version, release, architecture })
    }

    /// Whether `label` is its name, with as much of its version and architecture as dnf allows.
    pub(crate) fn answers_to(&self, label: &str) -> bool {
        let Self { name, epoch, version, release, architecture } = self;
        let Some(rest) = label.strip_prefix(name.as_str()) else { return false };
        let Some(rest) = rest.strip_prefix('-') else { return rest.is_empty() || rest == format!(".{architecture}") };
        let rest = rest.strip_prefix(&format!("{epoch}:")).unwrap_or(rest);
        rest == version
            || rest == format!("{version}-{release}")
            || rest == format!("{version}-{release}.{architecture}")
    }
}

impl fmt::Display for Package {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { name, epoch, version, release, architecture } = self;
        let epoch = if epoch == "0" { String::new() } else { format!("{epoch}:") };
        write!(formatter, "{name}-{epoch}{version}-{release}.{architecture}")
    }
}

/// What `rpm --query` prints. Its status does not tell a package that is missing from a database that cannot be read.
pub(crate) fn query(call: &ModuleCall<'_>, format: &str, words: &[&str]) -> ModuleResult<String> {
    let rpm = call.program(call.require("rpm")?).untranslated();
    let ran = rpm.args(["--query", "--nosignature", "--nodigest", "--queryformat", format]).args(words).run()?;
    if ran.rc < 0 || ran.stderr.lines().any(|line| line.starts_with("error:")) {
        return Err(ran.failure(format!("Could not read rpm's database: {}", ran.stderr.trim_end())));
    }
    Ok(ran.stdout)
}

fn packages(call: &ModuleCall<'_>, words: &[&str]) -> ModuleResult<Vec<Package>> {
    let read = |line: &str| match line.split('\t').collect::<Vec<_>>()[..] {
        // The keys that rpm trusts are listed as packages too.
        ["gpg-pubkey", ..] => None,
        [name, epoch, version, release, architecture] => {
            Package::of(name, &format!("{}:{version}-{release}", epoch.replace("(none)", "0")), architecture)
        }
        _ => None,
    };
    Ok(query(call, FIELDS, words)?.lines().filter_map(read).collect())
}

pub(crate) fn everything(call: &ModuleCall<'_>) -> ModuleResult<Vec<Package>> {
    packages(call, &["--all"])
}

/// The installed packages that have any of these names, each of which may have a version.
pub(crate) fn named(call: &ModuleCall<'_>, labels: &[&str]) -> ModuleResult<Vec<Package>> {
    if labels.is_empty() { Ok(Vec::new()) } else { packages(call, &[&["--"], labels].concat()) }
}

pub(crate) fn providing(call: &ModuleCall<'_>, capabilities: &[&str]) -> ModuleResult<Vec<Package>> {
    if capabilities.is_empty() {
        return Ok(Vec::new());
    }
    packages(call, &[&["--whatprovides", "--"], capabilities].concat())
}
