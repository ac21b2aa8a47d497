//! LVM's groups and volumes, which only its own programs can list, and only for root.

use churten_value::{Map, Value, map};

use crate::facts::Machine;

pub(super) fn describe(machine: &Machine) -> Value {
    if machine.which("vgs").is_none() || !rustix::process::getuid().is_root() {
        return "N/A".into();
    }
    let report = |program, columns| {
        let words = ["--noheadings", "--nosuffix", "--units", "g", "--separator", ",", "-o", columns];
        machine.output(program, &words).unwrap_or_default()
    };
    let logical = report("lvs", "lv_name,vg_name,lv_size");
    let group = |[name, disks, volumes, size, free]: [&str; 5]| {
        let own = rows(&logical)
            .filter(|[_, group, _]| *group == name)
            .map(|[name, _, size]| (name, map! { "size_g" => size }));
        let mut facts = map! { "size_g" => size, "free_g" => free, "num_lvs" => volumes, "num_pvs" => disks };
        if !machine.release.rules().volume_groups_lack_lvs {
            facts.insert("lvs", own.collect::<Map>());
        }
        (name.to_owned(), facts)
    };
    let disk = |[device, group, size, free]: [&str; 4]| {
        let mapped =
            device.strip_prefix("/dev/dm-").and_then(|number| machine.read(&format!("/sys/block/dm-{number}/dm/name")));
        (
            mapped.map_or(device.into(), |name| format!("/dev/mapper/{name}")),
            map! { "size_g" => size, "free_g" => free, "vg" => group },
        )
    };
    Value::from(map! {
        "lvs" => rows(&logical).map(|[name, group, size]| (name, map! { "size_g" => size, "vg" => group })).collect::<Map>(),
        "vgs" => rows(&report("vgs", "vg_name,pv_count,lv_count,vg_size,vg_free")).map(group).collect::<Map>(),
        "pvs" => rows(&report("pvs", "pv_name,vg_name,pv_size,pv_free")).map(disk).collect::<Map>(),
    })
}

fn rows<const COLUMNS: usize>(report: &str) -> impl Iterator<Item = [&str; COLUMNS]> {
    report.lines().filter_map(|line| line.trim().split(',').collect::<Vec<_>>().try_into().ok())
}
