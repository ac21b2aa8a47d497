//! `hostname`: names the host, through systemd or in `/etc/hostname`.
//!
//! Declined: any `use` but `systemd` and `debian`, and hosts without systemd outside Debian's family and Void.

use std::path::Path;

use churten_value::map;

use crate::facts::{self, Machine, distribution, managers};
use crate::files::settings;
use crate::host::words::CommandWords;
use crate::module_utils::convert::Choice;
use crate::module_utils::{ModuleCall, ModuleResult, arguments, choices, decline, fail, optional, required};

const FILE: &str = "/etc/hostname";

/// Without systemd, these keep the name in the file and read it at boot.
const DEBIANS: [&str; 9] = ["Debian", "Devuan", "Kali", "Linuxmint", "Parrot", "Pop", "Raspbian", "Ubuntu", "Void"];

choices!(
    enum Way {
        Alpine = "alpine",
        Debian = "debian",
        Freebsd = "freebsd",
        Generic = "generic",
        Macos = "macos",
        Macosx = "macosx",
        Darwin = "darwin",
        Openbsd = "openbsd",
        Openrc = "openrc",
        Redhat = "redhat",
        Sles = "sles",
        Solaris = "solaris",
        Systemd = "systemd",
    }
);

arguments! {
    struct Args {
        name: String = required(),
        way: Option<Way> = optional().named("use"),
    }
}

pub(super) fn run(call: &ModuleCall<'_>) -> ModuleResult {
    let Args { name, way } = call.arguments()?;
    let machine = Machine::of(call);
    let hostnamectl = match way {
        Some(Way::Debian | Way::Systemd) => Some(call.require("hostnamectl")?),
        Some(other) => return Err(decline(format!("'use: {}'", other.name()))),
        None if managers::is_booted_by_systemd(&machine) => Some(call.require("hostnamectl")?),
        None if DEBIANS.contains(&distribution::short_name(&machine).as_str()) => None,
        None => {
            return Err(decline(format!("Naming a {} host that has no systemd", distribution::short_name(&machine))));
        }
    };
    let node = || rustix::system::uname().nodename().to_string_lossy().into_owned();
    let file = settings::read(Path::new(FILE))?.unwrap_or_default();
    let permanent =
        file.lines().map(str::trim).find(|line| !line.is_empty() && !line.starts_with('#')).unwrap_or_default();
    let current = node();
    let before = if hostnamectl.is_some() && current != name { current } else { permanent.into() };
    if before != name && (name.len() > 64 || name.contains('\n')) {
        return Err(fail("name cannot be longer than 64 characters, or than one line"));
    }
    match hostnamectl {
        _ if before == name || call.check_mode => {}
        None => settings::rewrite(call, Path::new(FILE), format!("{name}\n"))?,
        Some(hostnamectl) => {
            let set = |which: &[&str]| {
                call.tool(&hostnamectl)
                    .args(CommandWords::new().words(which).word("set-hostname").operands(&[&name]))
                    .succeed()
            };
            (permanent != name).then(|| set(&["--pretty", "--static"])).transpose()?;
            (node() != name).then(|| set(&["--transient"])).transpose()?;
        }
    }
    let full_name = facts::full_name(&machine, &node());
    let facts = map! {
        "ansible_hostname" => name.split('.').next(),
        "ansible_nodename" => &name,
        "ansible_fqdn" => &full_name,
        "ansible_domain" => full_name.split_once('.').unwrap_or_default().1,
    };
    let mut result = map! { "changed" => before != name, "name" => &name, "ansible_facts" => facts };
    if before != name {
        result.insert(
            "diff",
            map! { "before" => format!("hostname = {before}\n"), "after" => format!("hostname = {name}\n") },
        );
    }
    Ok(result)
}
