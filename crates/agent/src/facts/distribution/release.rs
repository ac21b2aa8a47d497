//! What a host says that it is: in `os-release`, through `lsb_release`, or in a vendor's one-line file.

use churten_value::shell;

use crate::facts::Machine;
use crate::facts::fields::field;

/// Files in `/etc` that are named like a vendor's, and are not.
const NOT_VENDORS: [&str; 8] = ["debian", "lsb", "oem", "os", "system", "plesk", "iredmail", "board"];

pub(super) struct Release<'a> {
    machine: &'a Machine,
    settings: Vec<(String, String)>,
    /// The vendor's name in the file's name, and the file's first line.
    vendor: Option<(String, String)>,
}

impl Machine {
    pub(super) fn lsb_field(&self, name: &str) -> Option<&str> {
        field(self.lsb.get_or_init(|| self.lsb_report()).as_ref()?, ':', name)
    }

    /// Debian's `lsb_release` is a script that starts seven programs to reword `os-release`.
    fn lsb_report(&self) -> Option<String> {
        let program = self.which("lsb_release")?;
        let is_rewording = self.variable("LSB_OS_RELEASE").is_none()
            && std::fs::read_to_string(&program).is_ok_and(|script| script.contains("os_release=\"$LSB_OS_RELEASE\""));
        let file = self.read("/etc/os-release").filter(|file| is_rewording && !file.contains(['$', '`']));
        file.map(|file| reworded(&file)).or_else(|| self.output_of(&program, &["-a"]))
    }
}

/// The assignments of an `os-release` file, in order.
pub(super) fn settings_in(file: &str) -> Vec<(String, String)> {
    let words = file.lines().flat_map(|line| shell::split_with_comments(line).unwrap_or_default());
    words.filter_map(|word| word.split_once('=').map(|(name, value)| (name.into(), value.into()))).collect()
}

fn reworded(os_release: &str) -> String {
    let settings = settings_in(os_release);
    let setting = |name: &str| {
        let last = settings.iter().rfind(|(own, _)| own == name);
        last.map(|(_, value)| value.as_str()).filter(|value| !value.is_empty())
    };
    let id = setting("ID").map(|id| match setting("NAME").filter(|name| name.eq_ignore_ascii_case(id)) {
        Some(name) => name.to_owned(),
        None => id.chars().take(1).flat_map(char::to_uppercase).chain(id.chars().skip(1)).collect(),
    });
    let fields = [
        ("Distributor ID", id.as_deref()),
        ("Description", setting("PRETTY_NAME")),
        ("Release", setting("VERSION_ID")),
        ("Codename", setting("VERSION_CODENAME")),
    ];
    fields.map(|(label, value)| format!("{label}:\t{}\n", value.unwrap_or("n/a"))).concat()
}

/// The number that ends a line such as `Rocky Linux release 9.3 (Blue Onyx)`, but for a remark or `LTS`.
fn version_in(line: &str) -> Option<&str> {
    let line = line.split_once('(').map_or(line, |(before, _)| before).trim_end().trim_end_matches(" LTS");
    let is_part = |letter: char| letter.is_ascii_digit() || letter.is_ascii_lowercase() || ".+-".contains(letter);
    let last_word = line.rsplit(|letter| !is_part(letter)).next()?;
    last_word.find(|letter: char| letter.is_ascii_digit()).map(|start| &last_word[start..])
}

fn remark_in(line: &str) -> Option<&str> {
    Some(line.split_once('(')?.1.rsplit_once(')')?.0)
}

impl<'a> Release<'a> {
    pub(super) fn read(machine: &'a Machine) -> Self {
        let file = machine.read("/etc/os-release").or_else(|| machine.read("/usr/lib/os-release")).unwrap_or_default();
        let settings = settings_in(&file);
        let mut names = machine.list("/etc");
        names.sort();
        let vendor = names.iter().find_map(|name| {
            let vendor = name.strip_suffix("release").or(name.strip_suffix("version"))?.strip_suffix(['-', '_'])?;
            let is_vendor = !NOT_VENDORS.contains(&vendor) && name != "ec2_version" && !vendor.contains(['-', '.']);
            let content = is_vendor.then(|| machine.read(&format!("/etc/{name}")))??;
            Some((vendor.into(), content.lines().next()?.into()))
        });
        Self { machine, settings, vendor }
    }

    pub(super) fn get(&self, name: &str) -> Option<&str> {
        self.settings.iter().rfind(|(key, _)| key == name).map(|(_, value)| value.as_str())
    }

    pub(super) fn filled(&self, name: &str) -> Option<&str> {
        self.get(name).filter(|value| !value.is_empty())
    }

    pub(super) fn id(&self) -> String {
        let id = self.filled("ID").or_else(|| self.machine.lsb_field("Distributor ID"));
        id.or(self.vendor.as_ref().map(|(vendor, _)| vendor.as_str()))
            .unwrap_or_default()
            .to_lowercase()
            .replace(' ', "_")
    }

    /// Debian and CentOS are known by their most exact version, and the others by their first.
    pub(super) fn version(&self) -> Option<String> {
        let id = self.id();
        if let Some(version) = self.filled("VERSION_ID").filter(|_| id != "debian" && id != "centos") {
            return Some(version.into());
        }
        let is_like_debian =
            id == "debian" || self.get("ID_LIKE").is_some_and(|like| like.split(' ').any(|id| id == "debian"));
        let debian = self.machine.read("/etc/debian_version").filter(|_| is_like_debian);
        let claims = [
            self.filled("VERSION_ID"),
            self.machine.lsb_field("Release"),
            self.vendor.as_ref().and_then(|(_, line)| version_in(line)),
            self.get("PRETTY_NAME").and_then(version_in),
            self.machine.lsb_field("Description").and_then(version_in),
            debian.as_deref().and_then(|content| content.lines().next()),
        ];
        let most_exact = || claims.into_iter().flatten().rev().max_by_key(|version| version.matches('.').count());
        match id.as_str() {
            "debian" => most_exact().map(Into::into),
            "centos" => most_exact().map(|version| version.split('.').take(2).collect::<Vec<_>>().join(".")),
            _ => claims.into_iter().flatten().next().map(Into::into),
        }
    }

    pub(super) fn codename(&self) -> Option<&str> {
        let in_version = || {
            let version = self.get("VERSION")?;
            let name = remark_in(version).or(version.split_once(',').map(|(_, name)| name.trim_start()))?;
            if name.contains(|letter: char| letter.is_ascii_digit()) { None } else { Some(name) }
        };
        self.get("VERSION_CODENAME")
            .or(self.get("UBUNTU_CODENAME"))
            .or_else(in_version)
            .or(self.get("CODENAME"))
            .or_else(|| self.machine.lsb_field("Codename"))
            .or_else(|| remark_in(&self.vendor.as_ref()?.1))
    }
}
