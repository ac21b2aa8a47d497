//! Access control, capabilities and the host's SSH keys.

use churten_value::{Map, Value, map};

use super::Machine;
use super::fields::field;
use crate::module_utils::ModuleResult;

pub(super) fn apparmor(machine: &Machine) -> ModuleResult {
    let status = if machine.has("/sys/kernel/security/apparmor") { "enabled" } else { "disabled" };
    Ok(map! { "apparmor" => map! { "status" => status } })
}

pub(super) fn fips(machine: &Machine) -> ModuleResult {
    Ok(map! { "fips" => machine.number("/proc/sys/crypto/fips_enabled") == Some(1) })
}

pub(super) fn selinux(machine: &Machine) -> ModuleResult {
    let enforced = machine.number("/sys/fs/selinux/enforce").filter(|_| machine.has("/etc/selinux/config"));
    // Ansible reports a missing library apart from a disabled SELinux, and playbooks compare with its words.
    let is_known = enforced.is_some() || has_library(machine, "libselinux.so.1");
    let facts = match enforced {
        None if is_known => map! { "status" => "disabled" },
        None => map! { "status" => "Missing selinux Python library" },
        Some(enforced) => {
            let config = machine.text("/etc/selinux/config");
            let configured = field(&config, '=', "SELINUX").unwrap_or_default().to_ascii_lowercase();
            let configured =
                ["enforcing", "permissive", "disabled"].into_iter().find(|mode| configured.starts_with(mode));
            map! {
                "status" => "enabled",
                "mode" => if enforced == 0 { "permissive" } else { "enforcing" },
                "config_mode" => configured.unwrap_or("unknown"),
                "type" => field(&config, '=', "SELINUXTYPE").unwrap_or("targeted"),
                "policyvers" => machine.number("/sys/fs/selinux/policyvers").map_or("unknown".into(), Value::from),
            }
        }
    };
    Ok(map! { "selinux" => facts, "selinux_python_present" => is_known })
}

fn has_library(machine: &Machine, name: &str) -> bool {
    let multiarch = format!("lib/{}-linux-gnu", std::env::consts::ARCH);
    ["lib64", "lib", &multiarch]
        .iter()
        .any(|lib| ["", "/usr"].iter().any(|top| machine.has(&format!("{top}/{lib}/{name}"))))
}

/// The facts are pieces of the text that `capsh` prints, whose form changes with its version.
pub(super) fn capabilities(machine: &Machine) -> ModuleResult {
    let printed = machine.output("capsh", &["--print"]);
    let (enforced, names): (_, Value) = match printed.as_deref().map(|printed| field(printed, ':', "Current")) {
        None => ("N/A", "N/A".into()),
        Some(None) => ("NA", Vec::<Value>::new().into()),
        Some(Some("=ep")) => ("False", Vec::<Value>::new().into()),
        Some(Some(current)) => {
            ("True", current.split('=').nth(1).unwrap_or_default().split(',').map(str::trim).collect())
        }
    };
    Ok(map! { "system_capabilities_enforced" => enforced, "system_capabilities" => names })
}

pub(super) fn host_keys(machine: &Machine) -> ModuleResult {
    let in_folder = |folder: &str| {
        let mut facts = Map::new();
        for algorithm in ["dsa", "rsa", "ecdsa", "ed25519"] {
            let line = machine.text(&format!("{folder}/ssh_host_{algorithm}_key.pub"));
            if let [kind, key, ..] = line.split_whitespace().collect::<Vec<_>>()[..] {
                facts.insert(format!("ssh_host_key_{algorithm}_public"), key);
                facts.insert(format!("ssh_host_key_{algorithm}_public_keytype"), kind);
            }
        }
        facts
    };
    Ok(["/etc/ssh", "/etc/openssh", "/etc"]
        .into_iter()
        .map(in_folder)
        .find(|facts| !facts.is_empty())
        .unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_running_selinux_mode_is_apart_from_the_configured_one() {
        let (_folder, machine) = Machine::with_files(&[
            ("/sys/fs/selinux/enforce", "0"),
            ("/sys/fs/selinux/policyvers", "33\n"),
            ("/etc/selinux/config", "# SELINUX=disabled\nSELINUX=enforcing\nSELINUXTYPE=mls\n"),
        ]);
        assert_eq!(
            selinux(&machine).unwrap().get("selinux").unwrap().repr(),
            "{'status': 'enabled', 'mode': 'permissive', 'config_mode': 'enforcing', 'type': 'mls', 'policyvers': 33}"
        );
    }
}
