//! The names by which storage networks know the host.

use churten_value::{Value, map};

use super::Machine;
use crate::module_utils::ModuleResult;

pub(super) fn fibre_channel(machine: &Machine) -> ModuleResult {
    let ports = machine.list("/sys/class/fc_host");
    let names = ports.iter().filter_map(|port| machine.read(&format!("/sys/class/fc_host/{port}/port_name")));
    Ok(map! { "fibre_channel_wwn" => names.map(|name| name.trim_start_matches("0x").to_owned()).collect::<Value>() })
}

pub(super) fn iscsi(machine: &Machine) -> ModuleResult {
    let file = machine.text("/etc/iscsi/initiatorname.iscsi");
    Ok(map! { "iscsi_iqn" => file.lines().find_map(|line| line.strip_prefix("InitiatorName=")).unwrap_or_default() })
}

pub(super) fn nvme(machine: &Machine) -> ModuleResult {
    let file = machine.text("/etc/nvme/hostnqn");
    Ok(map! { "hostnqn" => file.lines().find(|line| line.starts_with("nqn.")).unwrap_or_default() })
}
