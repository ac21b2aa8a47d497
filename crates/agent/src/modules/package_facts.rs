//! `package_facts`: the installed packages, as dpkg or rpm knows them.
//!
//! Declined: every manager but apt and rpm.

use std::collections::{BTreeMap, HashMap};

use churten_value::{Map, Value, map};

use crate::host::dpkg::{self, Database, Package};
use crate::module_utils::{ModuleCall, ModuleResult, arguments, choices, decline, default, fail};

choices!(
    enum Strategy {
        First = "first",
        All = "all",
    }
);

arguments! {
    struct Args {
        manager: Vec<String> = default("auto"),
        strategy: Strategy = default("first"),
    }
}

/// Each manager's names, and the program that shows it to be there, in the order that `auto` tries them.
const MANAGERS: [(&[&str], &str); 7] = [
    (&["apk"], "apk"),
    (&["apt"], "apt-get"),
    (&["pacman"], "pacman"),
    (&["pkg", "pkg5", "pkgng"], "pkg"),
    (&["pkg_info", "openbsd_pkg"], "pkg_info"),
    (&["portage"], "qlist"),
    (&["rpm", "dnf", "dnf5", "yum", "zypper"], "rpm"),
];

pub(super) fn run(call: &ModuleCall<'_>) -> ModuleResult {
    let args: Args = call.arguments()?;
    let (automatic, named): (Vec<_>, Vec<_>) =
        args.manager.iter().map(|name| name.to_lowercase()).partition(|name| name == "auto");
    let find = |name: &String| {
        let found = MANAGERS.iter().find(|(names, _)| names.contains(&name.as_str()));
        found.ok_or_else(|| fail(format!("Unsupported package managers requested: {name}")))
    };
    let named: Vec<_> = named.iter().map(find).collect::<ModuleResult<_>>()?;
    let mut packages = BTreeMap::<String, Vec<Map>>::new();
    let mut tried = Vec::new();
    for (names, program) in named.into_iter().chain(MANAGERS.iter().filter(|_| !automatic.is_empty())) {
        if tried.contains(&names[0]) || args.strategy == Strategy::First && !packages.is_empty() {
            continue;
        }
        tried.push(names[0]);
        let listed = match names[0] {
            _ if call.which(program).is_none() => continue,
            "apt" => debian(call)?,
            "rpm" => rpm(call)?,
            other => return Err(decline(format!("Listing the packages of {other}"))),
        };
        listed.into_iter().for_each(|package| {
            packages.entry(package.get_str("name").unwrap_or_default().into()).or_default().push(package)
        });
    }
    if packages.is_empty() {
        return Err(fail(format!(
            "Could not detect a supported package manager from the following list: {}.",
            tried.join(", ")
        )));
    }
    Ok(map! { "ansible_facts" => map! { "packages" => packages.into_iter().collect::<Map>() } })
}

fn rpm(call: &ModuleCall<'_>) -> ModuleResult<Vec<Map>> {
    let listed = call
        .tool(call.require("rpm")?)
        .args(["-qa", "--qf", "%{NAME}\t%{VERSION}\t%{RELEASE}\t%{EPOCH}\t%{ARCH}\n"])
        .succeed()?;
    let describe = |line: &str| {
        let values = line.split('\t').map(|value| if value == "(none)" { "None" } else { value });
        let names = ["name", "version", "release", "epoch", "arch"];
        let mut package: Map = names.into_iter().zip(values).chain([("source", "rpm")]).collect();
        if call.rules().package_facts_gives_epochs_as_numbers {
            package.insert("epoch", package.get_str("epoch").and_then(|epoch| epoch.parse::<i64>().ok()));
            // The keys that RPM trusts are packages with no architecture.
            if package.get_str("arch") == Some("None") {
                package.insert("arch", Value::None);
            }
        }
        package
    };
    Ok(listed.stdout.lines().map(describe).collect())
}

fn debian(call: &ModuleCall<'_>) -> ModuleResult<Vec<Map>> {
    let database = Database::read()?;
    let installed: Vec<_> = database.packages.iter().filter(|package| package.is_unpacked()).collect();
    let names: Vec<_> = installed.iter().map(|package| database.name_of(package)).collect();
    let policy = |names: &[String]| call.packaging("apt-cache")?.arg("policy").args(names).succeed();
    let indexes = policy(&[])?.stdout;
    let versions = policy(&names)?.stdout;
    let origins = origins(&indexes, &versions);
    let describe = |(package, name): (&&Package, &String)| {
        map! {
            "name" => name,
            "version" => &package.version,
            "arch" => &package.architecture,
            "category" => dpkg::field(&package.paragraph, "Section"),
            "origin" => origins.get(name.as_str()).copied().unwrap_or_default(),
            "source" => "apt",
        }
    };
    Ok(installed.iter().zip(&names).map(describe).collect())
}

/// For each package, the origin of the first index that has its installed version.
fn origins<'a>(indexes: &'a str, versions: &'a str) -> HashMap<&'a str, &'a str> {
    let index = |line: &'a str| line.trim().split_once(' ').unwrap_or_default().1;
    let origin =
        |line: &'a str| line.trim().strip_prefix("release ")?.split(',').find_map(|field| field.strip_prefix("o="));
    let of_index: HashMap<_, _> = indexes
        .lines()
        .zip(indexes.lines().skip(1))
        .filter_map(|(line, next)| Some((index(line), origin(next)?)))
        .collect();
    let mut origins = HashMap::new();
    let mut name = "";
    for (line, next) in versions.lines().zip(versions.lines().skip(1)) {
        if !line.starts_with(' ') {
            name = line.trim_end_matches(':');
        } else if line.starts_with(" *** ") {
            origins.extend(of_index.get(index(next)).map(|origin| (name, *origin)));
        }
    }
    origins
}
