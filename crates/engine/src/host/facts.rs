//! Turns the facts that a host returned into variables, leaving out any that would steer a connection.

use std::collections::HashSet;
use std::sync::LazyLock;

use churten_config::settings;
use churten_value::{Map, Notice, Value, map};

use crate::context::RunContext;

/// `ansible_facts`, and each fact under its own name if the settings allow.
pub(super) fn layer(facts: &Map, run: &RunContext) -> Map {
    static NONE: LazyLock<Map> = LazyLock::new(|| map! { "ansible_facts" => Map::new() });
    if facts.is_empty() && run.config.flag(settings::INJECT_FACTS_AS_VARS) {
        return NONE.clone();
    }
    let mut layer = injected_facts(facts, run);
    if !run.config.flag(settings::INJECT_FACTS_AS_VARS) {
        layer.insert("ansible_local", facts.get("ansible_local").cloned().unwrap_or_else(|| Map::new().into()));
    }
    layer.insert("ansible_facts", without_prefix(facts));
    layer
}

pub(crate) fn without_prefix(facts: &Map) -> Map {
    let short = |name: &Value| match name.as_str().and_then(|name| name.strip_prefix("ansible_")) {
        Some(short) if short != "local" => short.into(),
        _ => name.clone(),
    };
    facts.iter().map(|(name, value)| (short(name), value)).collect()
}

/// The facts that are also variables of their own.
pub(crate) fn injected_facts(facts: &Map, run: &RunContext) -> Map {
    let allowed = |name: &str| {
        if is_restricted(name) {
            run.notice(Notice::warning(format!("Removed restricted key from module data: {name}")));
        }
        !is_restricted(name) && !name.starts_with("_ansible_")
    };
    facts
        .iter()
        .filter(|(name, _)| run.config.flag(settings::INJECT_FACTS_AS_VARS) && name.as_str().is_some_and(allowed))
        .collect()
}

/// Whether a variable says how a host is reached.
pub(crate) fn is_connection_variable(name: &str) -> bool {
    static NAMES: LazyLock<HashSet<&str>> = LazyLock::new(|| {
        let general = ["ansible_connection", "ansible_become", "ansible_become_method", "ansible_shell_executable"];
        let plugins = [
            "ssh.", "local.", "docker.", "podman.", "kubectl.", "lxd.", "incus.", "chroot.", "sudo.", "su.", "doas.",
            "sh.",
        ];
        let options = settings::all().filter(|setting| plugins.iter().any(|plugin| setting.name.starts_with(plugin)));
        options.flat_map(|setting| setting.vars).copied().chain(general).collect()
    });
    NAMES.contains(name)
}

fn is_restricted(name: &str) -> bool {
    let Some(short) = name.strip_prefix("ansible_") else {
        return name.starts_with("churten_") || is_connection_variable(name);
    };
    let names = [
        "facts",
        "playbook_python",
        "connection_user",
        "network_os",
        "pipelining",
        "module_compression",
        "shell_type",
        "remote_tmp",
        "async_dir",
    ];
    let families = ["ssh_", "local_", "winrm_", "psrp_", "become_", "sudo_", "su_", "doas_", "interpreter_python"];
    // Interfaces are facts too, and `ssh_bridge` is a fair name for one.
    let harmless = short.starts_with("ssh_host_key_") && short.contains("_public") || short.ends_with("bridge");
    !harmless
        && (names.contains(&short)
            || families.iter().any(|family| short.starts_with(family))
            || short.ends_with("_interpreter")
            || short.ends_with("_extra_args")
            || is_connection_variable(name))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_host_cannot_name_a_connection_variable() {
        for name in ["host", "user", "become", "ssh_host_key_checking", "python_interpreter", "private_key_file"] {
            assert!(super::is_restricted(&format!("ansible_{name}")), "{name}");
        }
        for name in ["churten_agent_path", "ansible_docker_host", "ansible_chroot_exe", "lxd_become_method"] {
            assert!(super::is_restricted(name), "{name}");
        }
        for name in [
            "ansible_hostname",
            "ansible_user_id",
            "ansible_ssh_host_key_rsa_public",
            "ansible_local",
            "ansible_docker0",
            "host",
        ] {
            assert!(!super::is_restricted(name), "{name}");
        }
    }
}
