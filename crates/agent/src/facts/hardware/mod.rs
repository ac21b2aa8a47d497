//! Processors, memory, firmware, disks and mounts.

mod disks;
mod mounts;
mod processor;
mod uuids;
mod volumes;

use churten_value::{Map, map};

use super::Machine;
use super::fields::field;
use super::platform::decline_other_processors;
use crate::module_utils::ModuleResult;

/// The fact, its file in sysfs, and its name for `dmidecode`.
const FIRMWARE: [(&str, &str, &str); 18] = [
    ("bios_date", "bios_date", "bios-release-date"),
    ("bios_vendor", "bios_vendor", "bios-vendor"),
    ("bios_version", "bios_version", "bios-version"),
    ("board_asset_tag", "board_asset_tag", "baseboard-asset-tag"),
    ("board_name", "board_name", "baseboard-product-name"),
    ("board_serial", "board_serial", "baseboard-serial-number"),
    ("board_vendor", "board_vendor", "baseboard-manufacturer"),
    ("board_version", "board_version", "baseboard-version"),
    ("chassis_asset_tag", "chassis_asset_tag", "chassis-asset-tag"),
    ("chassis_serial", "chassis_serial", "chassis-serial-number"),
    ("chassis_vendor", "chassis_vendor", "chassis-manufacturer"),
    ("chassis_version", "chassis_version", "chassis-version"),
    ("form_factor", "chassis_type", "chassis-type"),
    ("product_name", "product_name", "system-product-name"),
    ("product_serial", "product_serial", "system-serial-number"),
    ("product_uuid", "product_uuid", "system-uuid"),
    ("product_version", "product_version", "system-version"),
    ("system_vendor", "sys_vendor", "system-manufacturer"),
];

/// SMBIOS's chassis types, from 0.
const CHASSIS: &str = "Unknown,Other,Unknown,Desktop,Low Profile Desktop,Pizza Box,Mini Tower,Tower,Portable,Laptop,\
    Notebook,Hand Held,Docking Station,All In One,Sub Notebook,Space-saving,Lunch Box,Main Server Chassis,\
    Expansion Chassis,Sub Chassis,Bus Expansion Chassis,Peripheral Chassis,RAID Chassis,Rack Mount Chassis,\
    Sealed-case PC,Multi-system,CompactPCI,AdvancedTCA,Blade,Blade Enclosure,Tablet,Convertible,Detachable,\
    IoT Gateway,Embedded PC,Mini PC,Stick PC";

pub(super) fn gather(machine: &Machine) -> ModuleResult {
    decline_other_processors(machine)?;
    let mut facts = processor::describe(machine, &super::platform::architecture());
    facts.update(&memory(machine));
    facts.update(&firmware(machine));
    facts.update(&disks::describe(machine));
    facts.update(&map! { "lvm" => volumes::describe(machine), "mounts" => mounts::describe(machine) });
    let uptime = machine.text("/proc/uptime").split('.').next().and_then(|seconds| seconds.parse::<i64>().ok());
    uptime.map(|seconds| facts.insert("uptime_seconds", seconds));
    Ok(facts)
}

fn memory(machine: &Machine) -> Map {
    let Some(table) = machine.read("/proc/meminfo") else { return Map::new() };
    let megabytes = |name| Some(field(&table, ':', name)?.split(' ').next()?.parse::<i64>().ok()? / 1024);
    let [total, free, swap, free_swap] = ["MemTotal", "MemFree", "SwapTotal", "SwapFree"].map(megabytes);
    let less = |whole: Option<i64>, part: Option<i64>| Some(whole? - part?);
    let reclaimable: Option<i64> = ["MemFree", "Cached", "Buffers"].into_iter().map(megabytes).sum();
    map! {
        "memtotal_mb" => total,
        "memfree_mb" => free,
        "swaptotal_mb" => swap,
        "swapfree_mb" => free_swap,
        "memory_mb" => map! {
            "real" => map! { "total" => total, "used" => less(total, free), "free" => free },
            "nocache" => map! { "free" => reclaimable, "used" => less(total, reclaimable) },
            "swap" => map! { "total" => swap, "free" => free_swap, "used" => less(swap, free_swap), "cached" => megabytes("SwapCached") },
        },
    }
}

fn firmware(machine: &Machine) -> Map {
    let is_in_sysfs = machine.has("/sys/devices/virtual/dmi/id/product_name");
    let from_sysfs = |file: &str| {
        let value = machine.read(&format!("/sys/devices/virtual/dmi/id/{file}"))?;
        let chassis = || CHASSIS.split(',').nth(value.parse().ok()?).map(String::from);
        Some(if file == "chassis_type" { chassis().unwrap_or_else(|| format!("unknown ({value})")) } else { value })
    };
    let decoder = machine.which("dmidecode");
    let decoded = |name| {
        let printed = machine.output_of(decoder.as_ref()?, &["-s", name])?;
        Some(printed.lines().filter(|line| !line.starts_with('#')).collect())
    };
    let read = |(fact, file, name): (&'static str, &str, &'static str)| {
        (fact, if is_in_sysfs { from_sysfs(file) } else { decoded(name) }.unwrap_or_else(|| "NA".into()))
    };
    FIRMWARE.into_iter().map(read).collect()
}
