//! The kernel: what it is, what it calls the host, how it was started and how busy it is.

use std::io::Read;

use churten_value::{Map, Value, map};

use super::fields::field;
use super::{Machine, network, python};
use crate::module_utils::{ModuleResult, decline};

pub(super) fn architecture() -> String {
    let machine = rustix::system::uname().machine().to_string_lossy().into_owned();
    if ["i486", "i586", "i686"].contains(&machine.as_str()) { "i386".into() } else { machine }
}

pub(super) fn gather(machine: &Machine) -> ModuleResult {
    let kernel = rustix::system::uname();
    let node = kernel.nodename().to_string_lossy();
    let full_name = network::resolver::full_name(machine, &node);
    let architecture = architecture();
    let is_narrow = has_narrow_userspace(machine);
    let mut facts = map! {
        "system" => kernel.sysname().to_string_lossy(),
        "kernel" => kernel.release().to_string_lossy(),
        "kernel_version" => kernel.version().to_string_lossy(),
        "machine" => kernel.machine().to_string_lossy(),
        "architecture" => &architecture,
        "userspace_bits" => if is_narrow { "32" } else { "64" },
        "nodename" => node.as_ref(),
        "hostname" => node.split('.').next(),
        "fqdn" => &full_name,
        "domain" => full_name.split_once('.').unwrap_or_default().1,
    };
    if architecture == "x86_64" || architecture == "i386" {
        facts.insert("userspace_architecture", if is_narrow { "i386" } else { "x86_64" });
    }
    if let Some(id) = machine.read("/var/lib/dbus/machine-id").or_else(|| machine.read("/etc/machine-id")) {
        facts.insert("machine_id", id.lines().next());
    }
    python::version(machine).map(|version| facts.insert("python_version", version));
    Ok(facts)
}

/// The class in the shell's ELF header. The agent's own says nothing, since it brings its own C library.
fn has_narrow_userspace(machine: &Machine) -> bool {
    let mut header = [0; 5];
    std::fs::File::open(machine.path("/bin/sh")).and_then(|mut shell| shell.read_exact(&mut header)).ok();
    header == *b"\x7fELF\x01"
}

pub(super) fn command_line(machine: &Machine) -> ModuleResult {
    let Some(line) = machine.read("/proc/cmdline") else { return Ok(Map::new()) };
    let mut last = Map::new();
    let mut every = Map::new();
    for word in words(&line) {
        let (name, value) =
            word.split_once('=').map_or((word, Value::from(true)), |(name, value)| (name, value.into()));
        let together = match (every.get(name), &value) {
            (None, _) | (_, Value::Bool(_)) => value.clone(),
            (Some(Value::List(earlier)), _) => earlier.iter().chain([&value]).collect(),
            (Some(earlier), _) => [earlier, &value].into_iter().collect(),
        };
        every.insert(name, together);
        last.insert(name, value);
    }
    Ok(map! { "cmdline" => last, "proc_cmdline" => every })
}

/// Quotes hold a word together only when they open it, and they stay in it.
fn words(line: &str) -> impl Iterator<Item = &str> {
    let mut rest = line;
    std::iter::from_fn(move || {
        rest = rest.trim_start();
        let end = match rest.chars().next()? {
            quote @ ('"' | '\'') => rest[1..].find(quote)? + 2,
            _ => rest.find(char::is_whitespace).unwrap_or(rest.len()),
        };
        let word;
        (word, rest) = rest.split_at(end);
        Some(word)
    })
}

pub(super) fn load(_: &Machine) -> ModuleResult {
    let [one, five, fifteen] = rustix::system::sysinfo().loads.map(|load| load as f64 / 65536.0);
    Ok(map! { "loadavg" => map! { "1m" => one, "5m" => five, "15m" => fifteen } })
}

/// A mainframe describes its processors and its hypervisor in ways of its own.
pub(crate) fn decline_other_processors(machine: &Machine) -> ModuleResult<()> {
    if architecture().starts_with("s390") || field(&machine.text("/proc/cpuinfo"), ':', "vendor_id") == Some("IBM/S390")
    {
        return Err(decline("The hardware of an s390 host"));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_repeated_kernel_argument_is_listed_once_and_in_full() {
        let (_folder, machine) =
            Machine::with_files(&[("/proc/cmdline", "ro console=tty0 console=ttyS0 root=UUID=7\n")]);
        assert_eq!(
            Value::from(command_line(&machine).unwrap()).repr(),
            "{'cmdline': {'ro': True, 'console': 'ttyS0', 'root': 'UUID=7'}, \
             'proc_cmdline': {'ro': True, 'console': ['tty0', 'ttyS0'], 'root': 'UUID=7'}}"
        );
    }
}
