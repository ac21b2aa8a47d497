//! The scripts in `tests/hosts`, each of which changes a throwaway copy of this machine as root.

use std::process::Command;

use crate::support::{PROGRAM, Ran, check_each, reference, repository, skip};

#[test]
fn awkward_hosts() {
    let sandbox = repository("tools/sandbox");
    if !rustix::process::geteuid().is_root()
        || Ran::of(Command::new(&sandbox).args(["test", "-x", "/usr/sbin/sshd"])).status != 0
    {
        return skip("awkward hosts", "they need root, namespaces and sshd");
    }
    let python = reference("awkward hosts with Python").map_or("none".into(), |folder| folder.join("python"));
    let packages = Ran::of(Command::new(repository("tools/host-packages")).arg("--folder")).stdout;
    check_each("tests/hosts", |script, name| {
        let mut command = Command::new(&sandbox);
        command.args(["timeout", "900", "bash"]).arg(repository("tests/hosts/host.bash")).arg(script).env_clear();
        command
            .env("PATH", "/usr/sbin:/usr/bin:/sbin:/bin")
            .env("PROGRAM", PROGRAM)
            .env("REPOSITORY", repository(""))
            .env("HOST_PACKAGES", packages.trim_end())
            .env("PYTHON", &python);
        let ran = name.ends_with(".sh").then(|| Ran::of(command.stdin(std::process::Stdio::null())))?;
        for reason in ran.stdout.lines().filter_map(|line| line.strip_prefix("skipped: ")) {
            skip(name, reason);
        }
        (ran.status != 0).then(|| ran.stdout + &ran.stderr)
    });
}
