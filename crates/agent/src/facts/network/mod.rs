//! Interfaces, their addresses, and which of them lead out of the host.

mod link;
mod netlink;
pub(super) mod resolver;

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use churten_value::{Map, Value, map};

use self::netlink::Address;
use super::Machine;
use crate::module_utils::ModuleResult;

/// The default interface is the one with the route to these. They are Ansible's, so a split tunnel gives its answer.
const FAR_AWAY: [(&str, IpAddr); 2] = [
    ("default_ipv4", IpAddr::V4(Ipv4Addr::new(8, 8, 8, 8))),
    ("default_ipv6", IpAddr::V6(Ipv6Addr::new(0x2404, 0x6800, 0x400a, 0x800, 0, 0, 0, 0x1012))),
];

struct Interface {
    name: String,
    index: Option<u32>,
    facts: Map,
}

pub(super) fn gather(machine: &Machine) -> ModuleResult {
    // Ansible has no network facts on a host without `ip`, and playbooks test whether they are defined.
    if machine.which("ip").is_none() {
        return Ok(Map::new());
    }
    let mut addresses = netlink::addresses().unwrap_or_else(|error| {
        machine.warn(format!("The kernel did not list the host's addresses: {error}"));
        Vec::new()
    });
    addresses.sort_by_key(|address| address.is_secondary);
    let read = |name: String| {
        let index = machine.number(&format!("/sys/class/net/{name}/ifindex"))?;
        Some(Interface { index: index.try_into().ok(), facts: link::describe(machine, &name), name })
    };
    let interfaces: Vec<_> = machine.list("/sys/class/net").into_iter().filter_map(read).collect();
    let mut facts = with_addresses(&interfaces, &addresses);
    for (name, destination) in FAR_AWAY {
        facts.insert(
            name,
            netlink::route_to(destination).map(|route| way_out(&route, &interfaces, &addresses)).unwrap_or_default(),
        );
    }
    let reachable =
        map! { "ipv4" => netlink::local_routes(libc::AF_INET), "ipv6" => netlink::local_routes(libc::AF_INET6) };
    if !machine.release.rules().facts_lack_locally_reachable_ips {
        facts.insert("locally_reachable_ips", reachable);
    }
    Ok(facts)
}

fn append(facts: &mut Map, name: &str, items: impl IntoIterator<Item = Map>) {
    let earlier = facts.get(name).and_then(Value::as_list).cloned().unwrap_or_default();
    facts.insert(name, earlier.iter().cloned().chain(items.into_iter().map(Value::from)).collect::<Value>());
}

/// An address with a label, such as `eth0:1`, makes an interface of that name.
fn with_addresses(interfaces: &[Interface], addresses: &[Address]) -> Map {
    let mut described = Map::new();
    let mut all = [Vec::new(), Vec::new()];
    for interface in interfaces {
        let mut own = interface.facts.clone();
        let mut labelled = Map::new();
        for address in addresses.iter().filter(|address| Some(address.interface) == interface.index) {
            let facts = describe(address);
            let label = address.label.as_deref().filter(|label| *label != interface.name);
            match label {
                _ if address.ip.is_ipv6() => append(&mut own, "ipv6", [facts]),
                Some(label) if address.is_secondary => {
                    labelled.insert(label.replace(':', "_"), map! { "ipv4_secondaries" => vec![facts.clone()] });
                    append(&mut own, "ipv4_secondaries", [facts]);
                }
                Some(label) => {
                    labelled.insert(label.replace(':', "_"), map! { "ipv4" => facts });
                }
                None if address.is_secondary || own.contains_key("ipv4") => {
                    append(&mut own, "ipv4_secondaries", [facts])
                }
                None => {
                    own.insert("ipv4", facts);
                }
            }
            if !address.ip.is_loopback() {
                all[usize::from(address.ip.is_ipv6())].push(address.ip.to_string());
            }
        }
        described.insert(&interface.name, own);
        described.update(&labelled);
    }
    let [four, six] = all;
    let names: Value = described.keys().collect();
    described.update(&map! { "interfaces" => names, "all_ipv4_addresses" => four, "all_ipv6_addresses" => six });
    described
}

fn describe(address: &Address) -> Map {
    let IpAddr::V4(ip) = address.ip else {
        let scope = match address.scope {
            libc::RT_SCOPE_UNIVERSE => "global".into(),
            libc::RT_SCOPE_SITE => "site".into(),
            libc::RT_SCOPE_LINK => "link".into(),
            libc::RT_SCOPE_HOST => "host".into(),
            other => other.to_string(),
        };
        return map! { "address" => address.ip.to_string(), "prefix" => address.prefix.to_string(), "scope" => scope };
    };
    // On a point-to-point link, the prefix belongs to the peer.
    let prefix = if address.has_peer { 32 } else { address.prefix };
    let mask = Ipv4Addr::from_bits(!u32::MAX.checked_shr(prefix.into()).unwrap_or(0));
    map! {
        "address" => ip.to_string(),
        "broadcast" => address.broadcast.filter(|_| !address.has_peer).map(|ip| ip.to_string()).unwrap_or_default(),
        "netmask" => mask.to_string(),
        "network" => (ip & mask).to_string(),
        "prefix" => prefix.to_string(),
    }
}

fn way_out(route: &netlink::Route, interfaces: &[Interface], addresses: &[Address]) -> Map {
    let by_index = |index| interfaces.iter().find(|interface| interface.index == index);
    let mut facts = Map::new();
    route.gateway.map(|gateway| facts.insert("gateway", gateway.to_string()));
    by_index(route.interface).map(|interface| facts.insert("interface", &interface.name));
    route.source.map(|source| facts.insert("address", source.to_string()));
    if let Some(address) = addresses.iter().find(|address| Some(address.ip) == route.source)
        && let Some(owner) = by_index(Some(address.interface))
    {
        facts.update(&describe(address));
        facts.insert("macaddress", owner.facts.get_str("macaddress").unwrap_or_default());
        facts.update(&map! { "mtu" => owner.facts.get("mtu"), "type" => owner.facts.get("type") });
        address.label.as_ref().map(|label| facts.insert("alias", label));
    }
    facts
}
