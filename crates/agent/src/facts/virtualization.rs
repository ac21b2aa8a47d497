//! Whether the host is a container, a virtual machine or a hypervisor. The first sign that is found names it.

use churten_value::{Value, map};

use super::Machine;
use super::fields::{field, pairs};
use super::platform::decline_other_processors;
use crate::module_utils::ModuleResult;

/// A firmware field, the technology, and the values that show it. A closing `*` matches any ending.
const FIRMWARE: [(&str, &str, &[&str]); 15] = [
    ("product_name", "kvm", &["KVM", "KVM Server", "Bochs", "AHV", "CloudStack KVM Hypervisor"]),
    ("sys_vendor", "oVirt", &["oVirt"]),
    ("product_family", "RHV", &["RHV"]),
    ("product_name", "RHEV", &["RHEV Hypervisor"]),
    ("product_name", "VMware", &["VMware*"]),
    ("product_name", "openstack", &["OpenStack Compute", "OpenStack Nova"]),
    ("product_name", "bhyve", &["BHYVE"]),
    ("bios_vendor", "xen", &["Xen"]),
    ("bios_vendor", "virtualbox", &["innotek GmbH"]),
    ("bios_vendor", "kvm", &["Amazon EC2", "DigitalOcean", "Hetzner", "Linode"]),
    ("sys_vendor", "kvm", &["QEMU", "Amazon EC2", "DigitalOcean", "Google", "Scaleway", "Nutanix"]),
    ("sys_vendor", "KubeVirt", &["KubeVirt"]),
    ("sys_vendor", "VirtualPC", &["Microsoft Corporation"]),
    ("sys_vendor", "parallels", &["Parallels Software International Inc."]),
    ("sys_vendor", "openstack", &["OpenStack Foundation"]),
];

#[derive(Default)]
struct VirtualizationClues {
    /// The type and the role.
    first: Option<(String, &'static str)>,
    guest_of: Vec<String>,
    host_of: Vec<String>,
}

impl VirtualizationClues {
    fn name(&mut self, technology: &str, role: &'static str) {
        self.first.get_or_insert_with(|| (technology.into(), role));
    }

    fn note(&mut self, technology: &str, is_host: bool) {
        self.name(technology, if is_host { "host" } else { "guest" });
        let list = if is_host { &mut self.host_of } else { &mut self.guest_of };
        if !list.iter().any(|known| known == technology) {
            list.push(technology.into());
        }
    }

    fn guest_if(&mut self, is_shown: bool, technology: &str) {
        if is_shown {
            self.note(technology, false);
        }
    }
}

pub(super) fn gather(machine: &Machine) -> ModuleResult {
    decline_other_processors(machine)?;
    let mut signs = VirtualizationClues::default();
    containers(machine, &mut signs);
    if machine.text("/proc/xen/capabilities").contains("control_d") {
        signs.note("xen", true);
    } else if machine.has("/proc/xen") {
        signs.name("xen", "guest");
    }
    for (name, technology, values) in FIRMWARE {
        let found = machine.text(&format!("/sys/devices/virtual/dmi/id/{name}"));
        signs.guest_if(values.iter().any(|value| churten_value::glob::matches(value, &found)), technology);
    }
    if let Some(context) = field(&machine.text("/proc/self/status"), ':', "VxID") {
        signs.note("linux_vserver", context == "0");
    }
    for (name, value) in pairs(&machine.text("/proc/cpuinfo"), ':') {
        signs.guest_if(name == "model name" && value.contains("UML"), "uml");
        signs.guest_if(name == "vendor_id" && value.contains("PowerVM Lx86"), "powervm_lx86");
        signs.guest_if(name == "model name" && value.contains("QEMU Virtual CPU"), "kvm");
        signs.guest_if(name == "machine" && value.contains("emulated by qemu"), "kvm");
        signs.guest_if(name == "vendor_id" && value.contains("User Mode Linux"), "uml");
    }
    let modules = machine.text("/proc/modules");
    let is_loaded = |name| modules.lines().any(|line| line.split(' ').next() == Some(name));
    if is_loaded("kvm") && machine.has("/rhev/") && runs_vdsm(machine) {
        signs.name("RHEV", "host");
        signs.note("kvm", true);
        signs.note("RHEV", true);
    }
    for (module, technology) in [("kvm", "kvm"), ("vboxdrv", "virtualbox")] {
        if is_loaded(module) {
            signs.note(technology, true);
        }
    }
    if is_loaded("virtio") {
        signs.name("kvm", "guest");
        signs.note("kvm", true);
    }
    if machine.has("/dev/kvm") {
        signs.note("kvm", true);
    }
    let (kind, role) = signs.first.unwrap_or(("NA".into(), "NA"));
    Ok(map! {
        "virtualization_type" => kind,
        "virtualization_role" => role,
        "virtualization_tech_guest" => Value::from(signs.guest_of),
        "virtualization_tech_host" => Value::from(signs.host_of),
    })
}

/// The daemon of a RHEV hypervisor.
fn runs_vdsm(machine: &Machine) -> bool {
    machine
        .list("/proc")
        .iter()
        .any(|process| matches!(&*machine.text(&format!("/proc/{process}/comm")), "vdsm" | "vdsmd"))
}

fn containers(machine: &Machine, signs: &mut VirtualizationClues) {
    for group in machine.text("/proc/1/cgroup").lines() {
        signs.guest_if(group.contains("/docker/") || group.contains("/docker-") && group.contains(".scope"), "docker");
        signs.guest_if(group.contains("/lxc/") || group.contains("/machine.slice/machine-lxc"), "lxc");
        signs.guest_if(group.contains("/system.slice/containerd.service"), "containerd");
    }
    let environment = machine.text("/proc/1/environ");
    for runtime in environment.split('\0').filter_map(|entry| entry.strip_prefix("container=")) {
        ["lxc", "podman"].iter().for_each(|name| signs.guest_if(runtime.starts_with(name), name));
        signs.guest_if(!runtime.is_empty(), "container");
    }
    if machine.has("/proc/vz") && !machine.has("/proc/lve") {
        signs.note("openvz", machine.has("/proc/bc"));
        signs.first.iter_mut().for_each(|(kind, _)| *kind = "openvz".into());
    }
    machine.read("/run/systemd/container").inspect(|runtime| signs.note(runtime, false));
    signs.guest_if(machine.has("/.dockerenv") || machine.has("/.dockerinit"), "docker");
    signs.guest_if(!signs.guest_of.is_empty(), "container");
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(files: &[(&str, &str)], expected: &str) {
        let (_folder, machine) = Machine::with_files(files);
        assert_eq!(gather(&machine).unwrap().values().collect::<Value>().repr(), expected);
    }

    #[test]
    fn a_mainframe_is_left_to_python() {
        let (_folder, machine) = Machine::with_files(&[("/proc/cpuinfo", "vendor_id       : IBM/S390\n")]);
        assert!(matches!(gather(&machine), Err(crate::module_utils::ModuleError::Declined(_))));
    }

    #[test]
    fn the_innermost_layer_names_the_host() {
        let vendor = ("/sys/devices/virtual/dmi/id/sys_vendor", "QEMU\n");
        check(&[], "['NA', 'NA', [], []]");
        check(&[("/proc/self/status", "VxID:\t7\n")], "['linux_vserver', 'guest', ['linux_vserver'], []]");
        let hypervisor = [("/proc/modules", "kvm 2 1\n"), ("/rhev/data", ""), ("/proc/9/comm", "vdsmd\n")];
        check(&hypervisor, "['RHEV', 'host', [], ['kvm', 'RHEV']]");
        check(&[("/proc/modules", "kvm_amd 1 0\nkvm 2 1\n")], "['kvm', 'host', [], ['kvm']]");
        check(&[vendor, ("/dev/kvm", "")], "['kvm', 'guest', ['kvm'], ['kvm']]");
        check(&[vendor, ("/.dockerenv", "")], "['docker', 'guest', ['docker', 'container', 'kvm'], []]");
    }
}
