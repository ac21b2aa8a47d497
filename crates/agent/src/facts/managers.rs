//! Which programs manage the host's packages and services.

use std::path::Path;

use churten_value::{Map, map, path};

use super::{Machine, distribution};
use crate::module_utils::ModuleResult;

/// Outside the two large families, the first that is installed.
const PACKAGE_MANAGERS: [(&str, &str); 16] = [
    ("sorcery", "/usr/sbin/sorcery"),
    ("swupd", "/usr/bin/swupd"),
    ("xbps", "/usr/bin/xbps-install"),
    ("portage", "/usr/bin/emerge"),
    ("apk", "/sbin/apk"),
    ("homebrew", "/usr/local/bin/brew"),
    ("pkgin", "/usr/pkg/bin/pkgin"),
    ("opkg", "/bin/opkg"),
    ("pacman", "/usr/bin/pacman"),
    ("urpmi", "/usr/sbin/urpmi"),
    ("zypper", "/usr/bin/zypper"),
    ("apt", "/usr/bin/apt-get"),
    ("dnf5", "/usr/bin/dnf5"),
    ("dnf", "/usr/bin/dnf-3"),
    ("dnf", "/usr/bin/yum"),
    ("atomic_container", "/usr/bin/rpm-ostree"),
];

pub(crate) fn package_manager(machine: &Machine) -> ModuleResult<&'static str> {
    let dnf = || ["/usr/bin/dnf", "/usr/bin/microdnf"].into_iter().find(|program| machine.has(program));
    let system = distribution::gather(machine)?;
    let may_be_yum = machine.release.rules().package_manager_may_be_yum && machine.has("/usr/bin/yum");
    let name = match system.get_str("os_family") {
        Some("Debian") => Some("apt"),
        Some("RedHat") if machine.has("/run/ostree-booted") => Some("atomic_container"),
        Some("RedHat") if may_be_yum && predates_dnf(&system) => Some("yum"),
        Some("RedHat") => {
            dnf().map(|dnf| if path::real(&machine.path(dnf)).ends_with("dnf5") { "dnf5" } else { "dnf" })
        }
        _ => PACKAGE_MANAGERS.iter().find(|(_, program)| machine.has(program)).map(|(name, _)| *name),
    };
    // What dpkg has installed is not rpm's, and that is quicker to see than to ask.
    let is_rpms = || {
        !machine.has("/var/lib/dpkg/info/apt.list")
            && machine.output("/usr/bin/rpm", &["-q", "--whatprovides", "/usr/bin/apt-get"]).is_some()
    };
    Ok(if name == Some("apt") && is_rpms() { "apt_rpm" } else { name.unwrap_or("unknown") })
}

fn predates_dnf(system: &Map) -> bool {
    let first_with_dnf = match system.get_str("distribution") {
        Some("Fedora") => 23,
        Some("Amazon") => 2022,
        Some("TencentOS") => 3,
        _ => 8,
    };
    let major = system.get_str("distribution_major_version").and_then(|major| major.parse::<u32>().ok());
    major.is_some_and(|major| major < first_with_dnf)
}

pub(super) fn packages(machine: &Machine) -> ModuleResult {
    Ok(map! { "pkg_mgr" => package_manager(machine)? })
}

pub(crate) fn is_booted_by_systemd(machine: &Machine) -> bool {
    ["/run/systemd/system", "/dev/.run/systemd", "/dev/.systemd"].iter().any(|sign| machine.has(sign))
        && machine.which("systemctl").is_some()
}

pub(crate) fn service_manager(machine: &Machine) -> String {
    let first = machine.read("/proc/1/comm").or_else(|| machine.link_name("/sbin/init")).unwrap_or_default();
    let name = match Path::new(&first).file_name().and_then(|name| name.to_str()).unwrap_or("init") {
        "procd" => "openwrt_init",
        "runit-init" => "runit",
        "svscan" => "svc",
        "openrc-init" => "openrc",
        name if name != "init" && !name.ends_with("sh") => name,
        _ if machine.has("/etc/openwrt_release") => "openwrt_init",
        _ if is_booted_by_systemd(machine) => "systemd",
        _ if machine.has("/etc/init") && machine.which("initctl").is_some() => "upstart",
        _ if machine.has("/sbin/openrc") => "openrc",
        _ if machine.link_name("/sbin/init").as_deref() == Some("systemd") && machine.which("systemctl").is_some() => {
            "systemd"
        }
        _ if machine.has("/etc/init.d") => "sysvinit",
        _ if machine.has("/etc/dinit.d") => "dinit",
        _ => "service",
    };
    name.into()
}

pub(super) fn services(machine: &Machine) -> ModuleResult {
    Ok(map! { "service_mgr" => service_manager(machine) })
}

pub(super) fn systemd(machine: &Machine) -> ModuleResult {
    if machine.release.rules().facts_lack_flags_and_systemd {
        return Ok(Map::new());
    }
    let describe = || {
        let printed = machine.output("systemctl", &["--version"])?;
        let version: i64 = printed.split_whitespace().nth(1)?.parse().ok()?;
        Some(map! { "systemd" => map! { "features" => printed.lines().nth(1)?, "version" => version } })
    };
    Ok(is_booted_by_systemd(machine).then(describe).flatten().unwrap_or_else(Map::new))
}
