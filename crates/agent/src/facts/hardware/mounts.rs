//! Mounted file systems that have a device, with their sizes. One that does not answer is listed without them.

use churten_value::{Map, map};
use rustix::fs::StatVfs;

use super::uuids::Uuids;
use crate::facts::Machine;
use crate::host::mounts::unescape;

pub(super) fn describe(machine: &Machine) -> Vec<Map> {
    let details = machine.text("/proc/self/mountinfo");
    let is_bound = |point: &str| {
        details.lines().any(|line| matches!(line.split(' ').collect::<Vec<_>>()[..], [_, _, _, root, at, ..] if at == point && root != "/"))
    };
    let uuids = Uuids::of(machine);
    let mut mounts: Vec<(String, Map)> = Vec::new();
    for line in machine.read("/etc/mtab").or_else(|| machine.read("/proc/mounts")).unwrap_or_default().lines() {
        let fields: Vec<_> = line.split_whitespace().map(unescape).collect();
        let [device, point, kind, options, dump, pass] = &fields[..] else { continue };
        if kind == "none" || !device.starts_with(['/', '\\']) && !device.contains(":/") {
            continue;
        }

        let mut facts = map! {
            "mount" => point,
            "device" => device,
            "fstype" => kind,
            "options" => if is_bound(point) { format!("{options},bind") } else { options.clone() },
            "dump" => dump.parse::<i64>().unwrap_or(0),
            "passno" => pass.parse::<i64>().unwrap_or(0),
            "uuid" => uuids.find(device).unwrap_or_else(|| "N/A".into()),
        };
        if machine.release.rules().mounts_lack_dump_and_passno {
            facts.remove("dump");
            facts.remove("passno");
        }
        match mounts.iter_mut().find(|(known, _)| known == point) {
            Some((_, hidden)) => *hidden = facts,
            None => mounts.push((point.clone(), facts)),
        }
    }
    let ask = |(point, _): &(String, Map)| {
        let path = machine.path(point);
        machine.begin(move || rustix::fs::statvfs(&path))
    };
    let answers: Vec<_> = mounts.iter().map(ask).collect();
    for ((point, facts), answer) in mounts.iter_mut().zip(answers) {
        match answer.wait() {
            Some(answer) => answer.iter().for_each(|usage| facts.update(&sizes(usage))),
            None => {
                machine.warn(format!("Timeout exceeded when getting mount info for {point}"));
                facts.remove("uuid");
                facts.insert("note", "Could not get extra information due to timeout");
            }
        }
    }
    mounts.into_iter().map(|(_, facts)| facts).collect()
}

fn sizes(usage: &StatVfs) -> Map {
    let [fragment, blocks, free_blocks, inodes, free_inodes] =
        [usage.f_frsize, usage.f_blocks, usage.f_bavail, usage.f_files, usage.f_favail].map(i128::from);
    map! {
        "size_total" => fragment.saturating_mul(blocks),
        "size_available" => fragment.saturating_mul(free_blocks),
        "block_size" => usage.f_bsize,
        "block_total" => blocks,
        "block_available" => free_blocks,
        "block_used" => blocks - free_blocks,
        "inode_total" => inodes,
        "inode_available" => free_inodes,
        "inode_used" => inodes - free_inodes,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_the_visible_mounts_of_devices_and_servers() {
        let table =
            "proc /proc proc rw 0 0\n/dev/a /x ext4 rw 0 0\nnas:/d /my\\040disk nfs rw 0 0\n/dev/b /x xfs ro 0 0\n";
        let (_folder, machine) =
            Machine::with_files(&[("/proc/mounts", table), ("/proc/self/mountinfo", "1 1 8:1 /sub /x ro")]);
        let shown = |mount: &Map| ["device", "mount", "options"].map(|name| mount.get_str(name).unwrap()).join("|");
        assert_eq!(
            describe(&machine).iter().map(shown).collect::<Vec<_>>(),
            ["/dev/b|/x|ro,bind", "nas:/d|/my disk|rw"]
        );
    }
}
