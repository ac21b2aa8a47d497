//! One interface below its addresses: what sysfs says of it, and `ethtool` where that is installed.

use churten_value::{Map, Value, map, path};

use crate::facts::Machine;
use crate::facts::fields::{field, pairs};
use crate::module_utils::text;

pub(super) fn describe(machine: &Machine, name: &str) -> Map {
    let at = |file: &str| format!("/sys/class/net/{name}/{file}");
    let kind = match machine.number(&at("type")) {
        _ if machine.has(&at("bonding")) => "bonding",
        _ if machine.has(&at("bridge")) => "bridge",
        Some(1) => "ether",
        Some(32) => "infiniband",
        Some(512) => "ppp",
        Some(772) => "loopback",
        Some(65534) => "tunnel",
        _ => "unknown",
    };
    let flags = i32::from_str_radix(machine.text(&at("flags")).trim_start_matches("0x"), 16).unwrap_or(0);
    let mut facts = map! {
        "device" => name,
        "type" => kind,
        "mtu" => machine.number(&at("mtu")),
        "active" => machine.text(&at("operstate")) != "down",
        "promisc" => flags & libc::IFF_PROMISC != 0,
    };
    let driver = machine.path(&at("device/driver/module"));
    let optional = [
        ("macaddress", machine.read(&at("address")).filter(|address| address != "00:00:00:00:00:00")),
        ("module", driver.exists().then(|| path::real(&driver).file_name().map(text)).flatten()),
        ("pciid", machine.link_name(&at("device"))),
        ("perm_macaddress", machine.read(&at("bonding_slave/perm_hwaddr"))),
    ];
    facts.update(&optional.into_iter().filter(|(_, value)| value.is_some()).collect());
    machine.number(&at("speed")).map(|speed| facts.insert("speed", speed));
    if kind == "bridge" {
        facts.update(&map! {
            "interfaces" => machine.list(&at("brif")),
            "id" => machine.text(&at("bridge/bridge_id")),
            "stp" => machine.number(&at("bridge/stp_state")) == Some(1),
        });
    }
    if kind == "bonding" {
        facts.insert("slaves", machine.text(&at("bonding/slaves")).split_whitespace().collect::<Value>());
        for setting in ["mode", "miimon", "lacp_rate"] {
            facts.insert(setting, machine.text(&at(&format!("bonding/{setting}"))).split(' ').next());
        }
        if let Some(primary) = machine.read(&at("bonding/primary")) {
            let are_all_active = machine.number(&at("bonding/all_slaves_active")) == Some(1);
            facts.update(&map! { "primary" => primary, "all_slaves_active" => are_all_active });
        }
    }
    facts.update(&offloads(machine, name));
    facts
}

fn offloads(machine: &Machine, name: &str) -> Map {
    let mut facts = Map::new();
    if let Some(printed) = machine.output("ethtool", &["-k", name]) {
        let features = pairs(&printed, ':').filter(|(_, state)| !state.is_empty());
        facts.insert("features", features.map(|(feature, state)| (feature.replace('-', "_"), state)).collect::<Map>());
    }
    if let Some(printed) = machine.output("ethtool", &["-T", name]) {
        let named = |prefix| {
            printed
                .split(['(', ')'])
                .filter_map(|word| word.strip_prefix(prefix))
                .map(str::to_lowercase)
                .collect::<Value>()
        };
        facts.update(
            &map! { "timestamping" => named("SOF_TIMESTAMPING_"), "hw_timestamp_filters" => named("HWTSTAMP_FILTER_") },
        );
        field(&printed, ':', "PTP Hardware Clock")
            .and_then(|index| index.parse::<i64>().ok())
            .map(|index| facts.insert("phc_index", index));
    }
    facts
}
