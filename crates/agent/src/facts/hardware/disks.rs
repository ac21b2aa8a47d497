//! Block devices and their partitions, from sysfs and udev's links.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use churten_value::{Map, Value, map};

use crate::facts::Machine;
use crate::module_utils::text;

/// For each kind of name, each device's names.
struct Links(Vec<(&'static str, BTreeMap<String, BTreeSet<String>>)>);

impl Links {
    fn read(machine: &Machine) -> Self {
        let mut kinds = Vec::new();
        for (kind, folder) in [("ids", "by-id"), ("uuids", "by-uuid"), ("labels", "by-label"), ("paths", "by-path")] {
            if kind == "paths" && machine.release.rules().facts_lack_cpe_name_and_paths {
                continue;
            }
            let mut names = BTreeMap::<_, BTreeSet<_>>::new();
            for name in machine.list(&format!("/dev/disk/{folder}")) {
                machine
                    .link_name(&format!("/dev/disk/{folder}/{name}"))
                    .map(|device| names.entry(device).or_default().insert(name));
            }
            kinds.push((kind, names));
        }
        let mut masters = BTreeMap::<_, BTreeSet<_>>::new();
        for master in machine.list("/sys/block") {
            for device in machine.list(&format!("/sys/block/{master}/slaves")) {
                masters.entry(device).or_default().insert(master.clone());
            }
        }
        kinds.push(("masters", masters));
        Self(kinds)
    }

    fn names<'a>(&'a self, wanted: &'a str, device: &'a str) -> impl Iterator<Item = &'a String> {
        self.0.iter().filter(move |(kind, _)| *kind == wanted).filter_map(move |(_, names)| names.get(device)).flatten()
    }

    fn of(&self, device: &str) -> Map {
        self.0.iter().map(|(kind, _)| (*kind, self.names(kind, device).collect::<Value>())).collect()
    }

    fn all(&self) -> Map {
        let by_device = |names: &BTreeMap<String, BTreeSet<String>>| -> Map {
            names.iter().map(|(device, names)| (device, names.iter().collect::<Value>())).collect()
        };
        self.0.iter().map(|(kind, names)| (*kind, by_device(names))).collect()
    }
}

pub(super) fn describe(machine: &Machine) -> Map {
    let links = Links::read(machine);
    let controllers = LazyCell::new(|| machine.output("lspci", &["-D"]).unwrap_or_default());
    let inquiry = machine.which("sg_inq");
    let mut devices = Map::new();
    for name in machine.list("/sys/block") {
        let folder = format!("/sys/block/{name}");
        let read = |file: &str| machine.read(&format!("{folder}/{file}"));
        let mut disk = extent(machine, &links, &folder, &name);
        for file in [
            "device/vendor",
            "device/model",
            "device/sas_address",
            "device/sas_device_handle",
            "removable",
            "queue/rotational",
        ] {
            disk.insert(file.rsplit('/').next(), read(file));
        }
        let partition = |part: &String| {
            let folder = format!("{folder}/{part}");
            let mut facts = extent(machine, &links, &folder, part);
            facts.update(&map! { "start" => machine.read(&format!("{folder}/start")), "uuid" => links.names("uuids", part).next() });
            (part.clone(), facts)
        };
        let place = machine.path(&folder).read_link().map(text).unwrap_or_default();
        let slot =
            place.rsplit('/').find(|part| part.len() == 12 && part.matches(':').count() == 2 && part.contains('.'));
        let controller = slot.and_then(|slot| controllers.lines().find_map(|line| line.strip_prefix(slot)));
        let schedulers = read("queue/scheduler").unwrap_or_default();
        let discard_limit =
            if machine.release.rules().sectors_are_text { None } else { read("queue/discard_max_hw_bytes") };
        disk.update(&map! {
            // Ansible says this of every device on a kernel whose `/sys/block` holds links.
            "virtual" => 1,
            "host" => controller.unwrap_or_default().trim(),
            "scheduler_mode" => schedulers.split(['[', ']']).nth(1).unwrap_or_default(),
            "support_discard" => discard_limit.filter(|limit| limit == "0").or_else(|| read("queue/discard_granularity")),
            "partitions" => machine.list(&folder).iter().filter(|entry| entry.starts_with(&name)).map(partition).collect::<Map>(),
        });
        serial(machine, inquiry.as_deref(), &name).map(|serial| disk.insert("serial", serial));
        links.names("ids", &name).find_map(|id| id.strip_prefix("wwn-")).map(|wwn| disk.insert("wwn", wwn));
        devices.insert(name, disk);
    }
    map! { "devices" => devices, "device_links" => links.all() }
}

fn serial(machine: &Machine, inquiry: Option<&Path>, name: &str) -> Option<String> {
    let Some(inquiry) = inquiry else {
        return machine.read(&format!("/sys/block/{name}/device/serial"));
    };
    let printed = machine.output_of(inquiry, &[&format!("/dev/{name}")])?;
    let number = printed.split_once("erial number:")?.1.trim_start();
    number.split(|letter: char| !letter.is_alphanumeric() && letter != '_').next().map(Into::into)
}

/// What disks and partitions have in common.
fn extent(machine: &Machine, links: &Links, folder: &str, name: &str) -> Map {
    let sector = machine.number(&format!("{folder}/queue/logical_block_size")).filter(|size| *size > 0);
    let bytes = machine.number(&format!("{folder}/size")).unwrap_or(0).saturating_mul(512);
    let holders = machine.list(&format!("{folder}/holders")).into_iter().filter(|holder| holder.starts_with("dm-"));
    let sectors = if machine.release.rules().sectors_are_text {
        Value::from((bytes / 512).to_string())
    } else {
        Value::from(bytes / sector.unwrap_or(512))
    };
    map! {
        "links" => links.of(name),
        "holders" => holders.map(|holder| machine.read(&format!("{folder}/holders/{holder}/dm/name")).unwrap_or(holder)).collect::<Value>(),
        // Text when the kernel gives it, and a number when it is assumed.
        "sectorsize" => sector.map_or(Value::from(512), |size| size.to_string().into()),
        "sectors" => sectors,
        "size" => readable(bytes),
    }
}

fn readable(bytes: i64) -> String {
    let power = bytes.checked_ilog(1024).unwrap_or(0);
    let unit = ["Bytes", "KB", "MB", "GB", "TB", "PB"].get(power as usize).unwrap_or(&"EB");
    format!("{:.2} {unit}", bytes as f64 / 1024_f64.powi(power as i32))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_partition_has_its_uuid_size_and_holders() {
        let (_folder, machine) = Machine::with_files(&[
            ("/sys/block/sda/size", "4194304\n"),
            ("/sys/block/sda/sda1/size", "3072\n"),
            ("/sys/block/sda/sda1/start", "2048\n"),
            ("/sys/block/sda/sda1/holders/dm-0/dm/name", "vg-root\n"),
            ("/dev/disk/by-uuid/other", ""),
        ]);
        std::os::unix::fs::symlink("../../sda1", machine.path("/dev/disk/by-uuid/77-AB")).unwrap();
        let facts = Value::from(describe(&machine));
        let part = ["devices", "sda", "partitions", "sda1"]
            .iter()
            .fold(&facts, |value, key| value.as_map().unwrap().get(*key).unwrap());
        let shown =
            ["uuid", "size", "holders", "start"].map(|key| part.as_map().unwrap().get(key).unwrap().to_string());
        assert_eq!(shown, ["77-AB", "1.50 MB", "['vg-root']", "2048"]);
    }
}
