//! The resolver's settings, and the host's full name.

use std::net::{IpAddr, ToSocketAddrs};
use std::process::{Command, Stdio};

use churten_value::{Map, Value, map};

use crate::facts::Machine;
use crate::facts::fields::field;
use crate::module_utils::ModuleResult;

pub(in crate::facts) fn settings(machine: &Machine) -> ModuleResult {
    let mut facts = Map::new();
    let mut servers = Vec::new();
    let option = |word: &&str| match word.split_once(':') {
        Some((name, value)) if !value.is_empty() => (Value::from(name), Value::from(value)),
        _ => (word.trim_end_matches(':').into(), true.into()),
    };
    let file = machine.text("/etc/resolv.conf");
    for words in file.lines().map(|line| line.split_whitespace().collect::<Vec<_>>()) {
        match words[..] {
            ["nameserver", ref addresses @ ..] => {
                servers.extend(addresses.iter().copied());
                facts.insert("nameservers", servers.clone())
            }
            ["domain", domain, ..] => facts.insert("domain", domain),
            [name @ ("search" | "sortlist"), ref items @ ..] => facts.insert(name, items.to_vec()),
            ["options", ref options @ ..] => facts.insert("options", options.iter().map(option).collect::<Map>()),
            _ => None,
        };
    }
    Ok(map! { "dns" => facts })
}

/// Among the names of the host's address, the first that has a dot.
pub(crate) fn full_name(machine: &Machine, node: &str) -> String {
    let switch = machine.text("/etc/nsswitch.conf");
    let are_files_first = field(&switch, ':', "hosts").is_none_or(|services| services.starts_with("files"));
    let table = if are_files_first { machine.text("/etc/hosts") } else { String::new() };
    let names = names_of(node, &table).unwrap_or_default();
    names.iter().find(|name| name.contains('.')).or(names.first()).map_or(node, String::as_str).into()
}

fn rows(table: &str) -> impl Iterator<Item = (IpAddr, Vec<String>)> {
    table.lines().filter_map(|line| {
        let mut words = line.split('#').next()?.split_whitespace();
        Some((words.next()?.parse().ok()?, words.map(String::from).collect()))
    })
}

/// What the hosts file does not answer goes to `getent`, which can use all of the host's name services.
fn names_of(node: &str, table: &str) -> Option<Vec<String>> {
    let ask = |database: &str, key: &str| {
        let printed = Command::new("getent").args([database, "--", key]).stdin(Stdio::null()).output().ok()?.stdout;
        rows(&String::from_utf8_lossy(&printed)).next()
    };
    let listed = rows(table).filter(|(_, names)| names.iter().any(|name| name.eq_ignore_ascii_case(node)));
    let by_library = || Some((node, 0).to_socket_addrs().ok()?.next()?.ip());
    let address = match &listed.collect::<Vec<_>>()[..] {
        [] => ask("ahosts", node).map(|(address, _)| address).or_else(by_library)?,
        [(address, _)] => *address,
        _ => by_library()?,
    };
    rows(table)
        .find(|(known, _)| *known == address)
        .or_else(|| ask("hosts", &address.to_string()))
        .map(|(_, names)| names)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_full_name_comes_from_the_first_line_for_the_address() {
        let hosts = "127.0.0.1 localhost\n127.0.0.1 a.example a\r\n127.0.1.1\tb b.example # b.invalid";
        let (_folder, machine) = Machine::with_files(&[("/etc/hosts", hosts)]);
        assert_eq!([full_name(&machine, "a"), full_name(&machine, "b")], ["localhost", "b.example"]);
    }
}
