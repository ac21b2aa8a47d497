//! The facts that `setup` gathers. Each collector reads a [`Machine`] and gives a map of names without their prefix.
//! Choosing collectors and filtering their facts is the module's job.

mod clock;
pub(crate) mod distribution;
pub(crate) mod fields;
mod hardware;
pub(crate) mod local;
mod machine;
pub(crate) mod managers;
mod network;
mod platform;
mod python;
mod security;
mod session;
mod storage_names;
mod third_party;
mod virtualization;

use churten_value::Map;

pub(crate) use machine::Machine;
pub(crate) use network::resolver::full_name;
pub(crate) use python::{find_interpreter, is_interpreter_automatic};
pub(crate) use session::is_chroot;

use crate::module_utils::ModuleResult;

pub(crate) struct Collector {
    pub(crate) name: &'static str,
    /// Other subsets that select it.
    pub(crate) aliases: &'static [&'static str],
    /// Collectors whose facts come with its own, even when they are excluded.
    pub(crate) brings: &'static [&'static str],
    pub(crate) is_minimal: bool,
    pub(crate) prefix: &'static str,
    pub(crate) collect: fn(&Machine) -> ModuleResult,
}

const fn extra(name: &'static str, collect: fn(&Machine) -> ModuleResult) -> Collector {
    Collector { name, aliases: &[], brings: &[], is_minimal: false, prefix: "ansible_", collect }
}

const fn minimal(name: &'static str, collect: fn(&Machine) -> ModuleResult) -> Collector {
    Collector { is_minimal: true, ..extra(name, collect) }
}

impl Collector {
    const fn or(self, aliases: &'static [&'static str]) -> Self {
        Self { aliases, ..self }
    }

    const fn bringing(self, brings: &'static [&'static str]) -> Self {
        Self { brings, ..self }
    }
}

/// Runs the user's programs, which have to be cancellable, so `setup` calls [`local::gather`] for it.
pub(crate) const LOCAL: &str = "local";

/// A later collector's fact wins, so an interface's name never hides one of the others.
pub(crate) const COLLECTORS: &[Collector] = &[
    extra("network", network::gather)
        .or(&["interfaces", "default_ipv4", "default_ipv6", "all_ipv4_addresses", "all_ipv6_addresses"])
        .bringing(&["distribution", "platform"]),
    minimal("platform", platform::gather).or(&[
        "system",
        "kernel",
        "kernel_version",
        "machine",
        "python_version",
        "architecture",
        "machine_id",
    ]),
    minimal("distribution", distribution::gather).or(&[
        "distribution_version",
        "distribution_release",
        "distribution_major_version",
        "distribution_cpe_name",
        "os_family",
    ]),
    minimal("lsb", distribution::lsb),
    minimal("selinux", security::selinux),
    minimal("apparmor", security::apparmor),
    minimal("fips", security::fips),
    minimal("caps", security::capabilities).or(&["system_capabilities", "system_capabilities_enforced"]),
    minimal("ssh_pub_keys", security::host_keys).or(&[
        "ssh_host_pub_keys",
        "ssh_host_key_dsa_public",
        "ssh_host_key_rsa_public",
        "ssh_host_key_ecdsa_public",
        "ssh_host_key_ed25519_public",
    ]),
    minimal("python", python::gather),
    minimal("pkg_mgr", managers::packages).bringing(&["distribution"]),
    minimal("service_mgr", managers::services).bringing(&["distribution", "platform"]),
    extra("systemd", managers::systemd),
    minimal("cmdline", platform::command_line),
    extra("loadavg", platform::load),
    minimal("date_time", clock::gather),
    minimal("env", session::environment),
    extra("chroot", session::chroot).or(&["is_chroot"]),
    minimal("user", session::user).or(&[
        "user_id",
        "user_uid",
        "user_gid",
        "user_gecos",
        "user_dir",
        "user_shell",
        "real_user_id",
        "effective_user_id",
        "effective_group_ids",
    ]),
    extra("virtual", virtualization::gather).or(&[
        "virtualization_type",
        "virtualization_role",
        "virtualization_tech_guest",
        "virtualization_tech_host",
    ]),
    extra("hardware", hardware::gather)
        .or(&["processor", "processor_cores", "processor_count", "mounts", "devices"])
        .bringing(&["platform"]),
    minimal("dns", network::resolver::settings),
    extra("fibre_channel_wwn", storage_names::fibre_channel),
    extra("iscsi", storage_names::iscsi),
    extra("nvme", storage_names::nvme),
    minimal(LOCAL, |_| Ok(Map::new())),
    Collector { prefix: "facter_", ..extra("facter", third_party::facter) },
    Collector { prefix: "ohai_", ..extra("ohai", third_party::ohai) },
];
