//! A host of the other architecture, emulated by `qemu-user` in namespaces of its own.
//! Its agent is there when the tests run as `tools/both-agents cargo test`.

use std::env::consts::ARCH;

use crate::support::{Project, skip};

const OTHER: &str = if matches!(ARCH.as_bytes(), b"x86_64") { "aarch64" } else { "x86_64" };

/// A stand-in for `ssh`. It runs its last argument where `uname` names the other machine, whose executables run.
const SSH: &str = r#"#!/bin/sh
for remote; do :; done
[ "$1" = -G ] && exit
PATH=$PWD/other:$PATH exec unshare --user --map-root-user --mount sh -ec '
  mount -t binfmt_misc none /proc/sys/fs/binfmt_misc
  printf %s ":other:M:18:$MACHINE::$EMULATOR:" > /proc/sys/fs/binfmt_misc/register
  exec sh -c "$0"' "$remote"
"#;

const TASKS: &str = r#"
- setup: {gather_subset: [min]}
- {copy: {content: "{{ item }} on {{ ansible_facts.architecture }}\n", dest: "{{ item }}.txt"}, loop: [one, two]}
- lineinfile: {path: one.txt, line: more}
- {command: cat one.txt, register: read}
- debug: {msg: "{{ read.stdout }}"}
"#;

#[test]
fn the_agent_is_chosen_by_the_hosts_architecture() {
    let project = Project::with_tasks("unused", TASKS);
    project.write("inventory", "far").write("ssh", SSH);
    project.write("other/uname", format!("#!/bin/sh\n[ \"$1\" = -m ] && echo {OTHER} || echo Linux\n"));
    let search = std::env::var_os("PATH").unwrap_or_default();
    let emulator =
        std::env::split_paths(&search).map(|folder| folder.join(format!("qemu-{OTHER}"))).find(|file| file.exists());
    let has_own_formats = project.run("unshare -Urm mount -t binfmt_misc none /proc/sys/fs/binfmt_misc").status == 0;
    let Some(emulator) = emulator.filter(|_| has_own_formats && option_env!("CHURTEN_AGENT_TARGETS").is_some()) else {
        return skip(
            "architectures",
            "it needs tools/both-agents, qemu-user, and user namespaces on Linux 6.7 or newer",
        );
    };
    // The field of an ELF header that names the machine.
    let machine = if OTHER == "aarch64" { r"\xb7\x00" } else { r"\x3e\x00" };
    let settings = format!("MACHINE='{machine}' EMULATOR='{}' ANSIBLE_SSH_EXECUTABLE=$PWD/ssh", emulator.display());
    let ran = project.run(&format!("{settings} churten playbook -i inventory play.yml"));
    ran.exits(0).prints(&format!("one on {OTHER}\\nmore"));
    project.run("ls ~/.churten").prints(OTHER).omits(ARCH);
}
