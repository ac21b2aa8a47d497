//! Sockets, cores and threads, from `/proc/cpuinfo`.

use churten_value::{Map, Value, map};

use crate::facts::Machine;
use crate::facts::fields::pairs;

/// The lines that make up the `processor` list. They differ between architectures.
const DESCRIPTIONS: [&str; 6] = ["processor", "vendor_id", "model name", "Processor", "cpu", "Vendor"];

pub(super) fn describe(machine: &Machine, architecture: &str) -> Map {
    let Some(table) = machine.read("/proc/cpuinfo") else { return Map::new() };
    let values =
        |wanted: &'static str| pairs(&table, ':').filter(move |(name, _)| *name == wanted).map(|(_, value)| value);
    let number = |name| values(name).next().and_then(|value| value.parse::<usize>().ok()).filter(|number| *number > 0);
    let descriptions: Vec<_> =
        pairs(&table, ':').filter(|(name, _)| DESCRIPTIONS.contains(name)).map(|(_, value)| value).collect();
    let listed = match values("vendor_id").count() {
        _ if ["armv", "aarch", "ppc"].iter().any(|family| architecture.starts_with(family)) => {
            values("processor").count()
        }
        vendors if vendors > 0 && vendors == values("model name").count() => vendors,
        _ => descriptions.len(),
    };
    let is_xen = machine.has("/proc/xen") || machine.text("/sys/hypervisor/type") == "xen";
    let (sockets, cores, threads, total) = if is_xen && values("flags").any(|flags| !flags.contains("vme")) {
        (listed, listed, 1, listed)
    } else {
        let sockets = values("physical id").collect::<std::collections::BTreeSet<_>>().len();
        let sockets = if sockets == 0 { listed } else { sockets };
        let cores = number("cpu cores").unwrap_or(1);
        let threads = (number("siblings").unwrap_or(1) as f64 / cores as f64).round_ties_even() as usize;
        (sockets, cores, threads, sockets * cores * threads)
    };
    let usable = rustix::thread::sched_getaffinity(None).map_or(total, |allowed| allowed.count() as usize);
    let mut facts = map! {
        "processor" => descriptions,
        "processor_count" => sockets,
        "processor_cores" => cores,
        "processor_threads_per_core" => threads,
        "processor_vcpus" => total,
        "processor_nproc" => usable,
    };
    if let Some(flags) = values("flags").next_back()
        && !machine.release.rules().facts_lack_flags_and_systemd
    {
        facts.insert("flags", flags.split_whitespace().collect::<Value>());
    }
    facts
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shape(architecture: &str, table: String) -> [i64; 4] {
        let (_folder, machine) = Machine::with_files(&[("/proc/cpuinfo", &table)]);
        let facts = describe(&machine, architecture);
        ["count", "cores", "threads_per_core", "vcpus"]
            .map(|name| facts.get(&*format!("processor_{name}")).unwrap().as_i64().unwrap())
    }

    #[test]
    fn counts_sockets_cores_and_threads() {
        let xeon = |id| {
            format!(
                "processor\t: {id}\nvendor_id\t: I\nmodel name\t: X\nphysical id\t: {}\nsiblings\t: 6\ncpu cores\t: 3\n\n",
                id / 6
            )
        };
        assert_eq!(shape("x86_64", (0..12).map(xeon).collect()), [2, 3, 2, 12]);
        assert_eq!(
            shape("armv7l", (0..4).map(|id| format!("processor\t: {id}\nmodel name\t: ARMv7\n\n")).collect()),
            [4, 1, 1, 4]
        );
    }
}
