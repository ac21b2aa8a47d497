//! Which distribution the host runs, under the names that playbooks compare with.
//!
//! The release files give a first answer. Then the first vendor whose file is present corrects it, each in its own way.

pub(crate) mod interpreter;
mod release;

use churten_value::{Map, map, path};

use release::Release;

use super::Machine;
use super::fields::{field, pairs};
use crate::module_utils::{ModuleResult, decline};

const OS_RELEASE: &str = "/etc/os-release";

const FAMILIES: [(&str, &str); 5] = [
    (
        "Debian",
        "Cumulus Linux,Deepin,Devuan,Kali,KDE neon,Linux Mint,Linux Mint Debian Edition,Neon,OSMC,Pardus GNU/Linux,\
         Parrot,Pop!_OS,Raspbian,SteamOS,Ubuntu,Univention Corporate Server,Uos",
    ),
    (
        "RedHat",
        "Alibaba,AlmaLinux,Amazon,Amzn,Ascendos,CentOS,CloudLinux,EulerOS,EuroLinux,Fedora,Kylin Linux Advanced Server,\
         MIRACLE,OEL,openEuler,OracleLinux,OVS,PSBM,RHEL,Rocky,Scientific,SLC,TencentOS,Virtuozzo,XenServer",
    ),
    (
        "Suse",
        "ALP-Dolomite,openSUSE,openSUSE Leap,openSUSE MicroOS,openSUSE Tumbleweed,SL-Micro,SLED,SLES,SLES_SAP,SuSE,SUSE_LINUX",
    ),
    ("Archlinux", "Antergos,Manjaro"),
    ("Gentoo", "Funtoo"),
];

/// Distributions with rules of their own that are not written here: a file, and words in it that give them away.
const UNCOVERED: [(&str, &[&str]); 7] = [
    ("/etc/altlinux-release", &[""]),
    ("/etc/slackware-version", &[""]),
    ("/etc/sourcemage-release", &[""]),
    ("/etc/openwrt_release", &["OpenWrt"]),
    ("/etc/lsb-release", &["Mandriva"]),
    ("/etc/redhat-release", &["UnionTech", "UOS Server"]),
    (OS_RELEASE, &["Clear Linux", "Cumulus", "platform:uel", "ID=uos", "ID=deepin", "ID=Deepin", "\nID=coreos"]),
];

/// Corrects the facts from one file's content, or gives `None` if the file is some other vendor's.
type VendorFileParser = fn(&Vendor<'_>) -> Option<Map>;

/// The variety, its file and its correction, in the order that they are tried.
const VARIETIES: [(&str, &str, VendorFileParser); 13] = [
    ("OracleLinux", "/etc/oracle-release", |vendor| vendor.named_by("Oracle Linux")),
    ("CentOS", "/etc/centos-release", centos),
    ("RedHat", "/etc/redhat-release", |vendor| vendor.named_by("Red Hat")),
    ("Amazon", OS_RELEASE, amazon),
    ("Amazon", "/etc/system-release", old_amazon),
    ("Alpine", "/etc/alpine-release", |vendor| Some(map! { "distribution_version" => vendor.content })),
    ("Archlinux", "/etc/arch-release", |_| Some(Map::new())),
    ("Archlinux", OS_RELEASE, |vendor| vendor.says("Arch Linux").then(Map::new)),
    ("SUSE", OS_RELEASE, suse),
    ("Debian", OS_RELEASE, debian),
    ("Debian", "/etc/lsb-release", debian),
    ("Flatcar", OS_RELEASE, |vendor| (vendor.release.id() == "flatcar").then(Map::new)),
    ("NA", OS_RELEASE, other),
];

struct Vendor<'a> {
    machine: &'a Machine,
    release: &'a Release<'a>,
    content: &'a str,
}

impl Vendor<'_> {
    fn says(&self, words: &str) -> bool {
        self.content.contains(words)
    }

    /// A rebuild keeps the original's file, and puts its own name first in it.
    fn named_by(&self, original: &str) -> Option<Map> {
        Some(if self.says(original) {
            map! { "distribution_file_search_string" => original }
        } else {
            map! { "distribution" => self.content.split_whitespace().next() }
        })
    }
}

fn versioned(version: &str) -> Map {
    map! { "distribution_version" => version, "distribution_major_version" => version.split('.').next() }
}

pub(crate) fn gather(machine: &Machine) -> ModuleResult {
    for (file, signs) in UNCOVERED {
        if machine.read(file).is_some_and(|content| signs.iter().any(|sign| content.contains(sign))) {
            return Err(decline(format!("The distribution that {file} describes")));
        }
    }
    let release = Release::read(machine);
    let mut facts = versioned(release.version().as_deref().unwrap_or("NA"));
    facts.update(&map! {
        "distribution" => short_name_of(&release),
        "distribution_release" => release.codename().unwrap_or("NA"),
    });
    if !machine.release.rules().facts_lack_cpe_name_and_paths {
        facts.insert("distribution_cpe_name", release.filled("CPE_NAME"));
    }
    for (variety, file, correct) in VARIETIES {
        // Arch's file counts by being there, so it is never said to be parsed.
        let is_marker = file == "/etc/arch-release";
        let Some(content) = machine.read(file).or_else(|| (is_marker && machine.has(file)).then(String::new)) else {
            continue;
        };
        let Some(corrections) = correct(&Vendor { machine, release: &release, content: &content }) else { continue };
        facts.update(&map! { "distribution" => variety, "distribution_file_variety" => variety, "distribution_file_path" => file });
        if !is_marker {
            facts.insert("distribution_file_parsed", true);
        }
        facts.update(&corrections);
        break;
    }
    let name = facts.get_str("distribution").unwrap_or_default().to_owned();
    let family = FAMILIES.iter().find(|(_, members)| members.split(',').any(|member| member == name));
    facts.insert("os_family", family.map_or(name.as_str(), |(family, _)| family));
    Ok(facts)
}

/// The name by which modules choose a platform's way of doing things, such as `Redhat` or `Alpine`.
pub(crate) fn short_name(machine: &Machine) -> String {
    short_name_of(&Release::read(machine))
}

/// The release's name, such as `bookworm`.
pub(crate) fn codename(machine: &Machine) -> Option<String> {
    Release::read(machine).codename().map(Into::into)
}

fn short_name_of(release: &Release<'_>) -> String {
    let mut name = match release.id().as_str() {
        "" => "OtherLinux".into(),
        "amzn" => "amazon".into(),
        "rhel" => "redhat".into(),
        "ol" => "oracle".into(),
        "opensuse-leap" => "opensuse".into(),
        id => id.to_owned(),
    };
    name.get_mut(..1).map(str::make_ascii_uppercase);
    name
}

fn centos(vendor: &Vendor<'_>) -> Option<Map> {
    let stream = vendor.says("CentOS Stream").then(|| map! { "distribution_release" => "Stream" });
    stream.or_else(|| vendor.says("TencentOS Server").then(|| map! { "distribution" => "TencentOS" }))
}

fn amazon(vendor: &Vendor<'_>) -> Option<Map> {
    let minor = |version: &str| map! { "distribution_minor_version" => version.split('.').nth(1).unwrap_or("NA") };
    vendor.says("Amazon").then(|| vendor.release.get("VERSION_ID").map(minor).unwrap_or_default())
}

fn old_amazon(vendor: &Vendor<'_>) -> Option<Map> {
    let version = vendor.content.split_whitespace().find(|word| word.parse::<u32>().is_ok());
    vendor.says("Amazon").then(|| map! { "distribution_version" => version.unwrap_or("NA") })
}

/// SUSE's release is its service pack.
fn suse(vendor: &Vendor<'_>) -> Option<Map> {
    let content = vendor.content.to_lowercase();
    if !content.contains("suse") {
        return None;
    }
    let product = path::real(&vendor.machine.path("/etc/products.d/baseproduct"));
    let name = match vendor.release.get("VARIANT_ID") {
        Some("server-sap" | "sles-sap") => "SLES_SAP",
        Some("transactional") => "SL-Micro",
        None if product.ends_with("SLES_SAP.prod") => "SLES_SAP",
        None if product.ends_with("SL-Micro.prod") => "SL-Micro",
        _ => vendor.release.get("NAME").unwrap_or("SUSE"),
    };
    let mut facts = map! { "distribution" => name };
    if let Some(version) = vendor.release.get("VERSION_ID").filter(|version| version.matches('.').count() > 1) {
        facts.insert("distribution_version", version.split('.').take(2).collect::<Vec<_>>().join("."));
    }
    let pack = vendor.release.get("VERSION_ID").map(|version| version.split('.').nth(1).unwrap_or_default());
    match pack {
        Some(pack) if content.contains("open") => facts.insert("distribution_release", pack),
        Some(pack) if content.contains("enterprise") => {
            facts.insert("distribution_release", if pack.is_empty() { "0" } else { pack })
        }
        _ => None,
    };
    Some(facts)
}

/// A derivative that mentions its parent is reported as the parent.
fn debian(vendor: &Vendor<'_>) -> Option<Map> {
    let names = ["Debian", "Raspbian", "Ubuntu", "SteamOS", "Kali", "Parrot", "Devuan", "Mint", "LMDE"];
    let name = match names.into_iter().find(|name| vendor.says(name))? {
        "Raspbian" => "Debian",
        "Mint" => "Linux Mint",
        "LMDE" => "Linux Mint Debian Edition",
        name => name,
    };
    let mut facts = map! { "distribution" => name };
    let pretty = field(vendor.content, '=', "PRETTY_NAME").unwrap_or_default().trim_matches('"');
    let remark = pretty.split_once(" (").and_then(|(_, rest)| rest.split_once(')')).map(|(remark, _)| remark);
    let release = match name {
        "Debian" => remark,
        "Devuan" => remark.map_or(pretty.rsplit(' ').next(), |remark| remark.split(' ').next()),
        "Kali" | "Parrot" => field(vendor.content, '=', "DISTRIB_RELEASE"),
        _ => None,
    };
    release.map(|release| facts.insert("distribution_release", release));
    let exact = vendor.machine.text("/etc/debian_version");
    let minor = exact.split('.').nth(1).and_then(|rest| rest.split(|letter: char| !letter.is_ascii_digit()).next());
    minor
        .filter(|minor| name == "Debian" && !minor.is_empty())
        .map(|minor| facts.insert("distribution_minor_version", minor));
    Some(facts)
}

/// Here a value is the rest of its line, even if it has spaces and no quotes.
fn other(vendor: &Vendor<'_>) -> Option<Map> {
    let value = |start: &str| {
        let rest = vendor.content.lines().rev().find_map(|line| line.strip_prefix(start));
        rest.map(|rest| rest.trim_matches(['"', '\'', '\\']))
    };
    let mut facts: Map = value("NAME=").iter().map(|name| ("distribution", *name)).collect();
    if let (None, Some(version)) = (vendor.release.version(), value("VERSION=")) {
        facts.insert("distribution_version", version);
    }
    Some(facts)
}

pub(super) fn lsb(machine: &Machine) -> ModuleResult {
    const NAMES: [(&str, &str, &str); 4] = [
        ("id", "Distributor ID", "DISTRIB_ID"),
        ("description", "Description", "DISTRIB_DESCRIPTION"),
        ("release", "Release", "DISTRIB_RELEASE"),
        ("codename", "Codename", "DISTRIB_CODENAME"),
    ];
    let file = machine.text("/etc/lsb-release");
    let mut found: Vec<_> =
        NAMES.iter().filter_map(|(name, label, _)| Some((*name, machine.lsb_field(label)?))).collect();
    if found.is_empty() {
        let named = |(key, value)| NAMES.iter().find(|(_, _, known)| *known == key).map(|(name, ..)| (*name, value));
        found = pairs(&file, '=').filter_map(named).collect();
    }
    let mut facts: Map = found.into_iter().map(|(name, value)| (name, value.trim_matches(['"', '\'', '\\']))).collect();
    if let Some(major) = facts.get_str("release").and_then(|release| release.split('.').next()).map(str::to_owned) {
        facts.insert("major_release", major);
    }
    Ok(map! { "lsb" => facts })
}

#[cfg(test)]
mod tests {
    use churten_value::{Value, json};

    use super::*;

    /// Each sample holds a host's release files under `--- PATH` lines, then what Ansible makes of them. Only a sample
    /// from outside the project may be declined.
    #[test]
    fn release_files_give_ansibles_facts() {
        let foreign = std::env::var("RELEASE_SAMPLES").ok();
        let folder = foreign.as_deref().unwrap_or(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/releases"));
        let samples = std::fs::read_dir(folder).unwrap().flatten().map(|entry| entry.path());
        let samples: Vec<_> = samples.filter(|path| path.extension().unwrap() == "txt").collect();
        assert!(samples.len() > 15);
        let mut differences = Vec::new();
        for (path, ending) in samples.iter().flat_map(|path| [(path, "\n"), (path, "\r\n")]) {
            let sample = std::fs::read_to_string(path).unwrap().replace('\n', ending);
            let mut files: Vec<_> = sample.split("--- ").skip(1).map(|part| part.split_once(ending).unwrap()).collect();
            let expected = json::parse(files.pop().unwrap().1).unwrap().as_map().unwrap().clone();
            let (_folder, machine) = Machine::with_files(&files);
            let Ok(mut facts) = gather(&machine) else {
                assert!(foreign.is_some(), "{} is declined", path.display());
                println!("{} is declined", path.display());
                continue;
            };
            facts.update(&lsb(&machine).unwrap());
            for name in facts.keys().chain(expected.keys()).filter(|name| facts.get(*name) != expected.get(*name)) {
                let [ours, theirs] = [&facts, &expected].map(|facts| facts.get(name).map(Value::repr));
                differences.push(format!("{}: {name} is {ours:?}, not {theirs:?}", path.display()));
            }
        }
        assert!(differences.is_empty(), "{}", differences.join("\n"));
    }
}
