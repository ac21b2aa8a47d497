//! The native modules: what they do to a throwaway host, which needs root, and their page of the manual.

use std::path::Path;
use std::process::Command;

use crate::support::{PROGRAM, Project, Ran, check_page, repository, skip};

fn has_root(test: &str) -> bool {
    let is_root = Ran::of(Command::new(repository("tools/sandbox")).args(["id", "-u"])).stdout.trim() == "0";
    let is_ready = is_root && Path::new("/usr/sbin/debootstrap").exists();
    if !is_ready {
        skip(test, "it needs root, namespaces, and the packages that tools/test installs");
    }
    is_ready
}

#[test]
fn every_scenario_ends_as_it_does_under_ansible() {
    if has_root("every_scenario_ends_as_it_does_under_ansible") {
        let mut command = Command::new(repository("tools/differential"));
        Ran::of(command.args(["--engine", PROGRAM]).args(std::env::var("ONLY"))).exits(0).prints("pass\t");
    }
}

/// Runs `user` with a `program` on the path that does its work, loses the account, and exits with this status.
fn race(program: &str, status: u8) -> serde_json::Value {
    let task = "- user: {name: fleeting, comment: other}\n  environment: {PATH: '{{ playbook_dir }}/first:/usr/bin'}";
    let project = Project::with_tasks("one", task);
    let script =
        format!("#!/bin/sh\n/usr/sbin/{program} \"$@\" && /usr/sbin/userdel fleeting\necho late >&2\nexit {status}\n");
    project.write(&format!("first/{program}"), script);
    let before = if program == "usermod" { "useradd fleeting" } else { "true" };
    let play = "ANSIBLE_STDOUT_CALLBACK=json churten playbook -i inventory play.yml";
    let ran = project.run(&format!("{} sh -c '{before} && {play}'", repository("tools/sandbox").display()));
    ran.exits(2).json()["plays"][0]["tasks"][0]["hosts"]["one"].take()
}

#[test]
fn a_user_who_is_removed_meanwhile_fails_the_task_cleanly() {
    if !has_root("a_user_who_is_removed_meanwhile_fails_the_task_cleanly") {
        return;
    }
    for program in ["useradd", "usermod"] {
        let result = race(program, 0);
        assert_eq!(result["msg"], "failed to look up user name: fleeting");
        assert!(result["notice"].is_null());
        let result = race(program, 3);
        assert_eq!(result["msg"], "late\n");
        assert_eq!(result["notice"], "failed to look up user name: fleeting");
    }
}

#[test]
fn a_package_file_waits_for_dpkgs_lock_up_to_the_timeout() {
    if !has_root("a_package_file_waits_for_dpkgs_lock_up_to_the_timeout") {
        return;
    }
    let install = |timeout| format!("- apt: {{deb: '{{{{ playbook_dir }}}}/tiny.deb', lock_timeout: {timeout}}}");
    let tasks = format!("{}\n  ignore_errors: true\n- command: touch release\n{}", install(0), install(30));
    let project = Project::with_tasks("one", &tasks);
    // dpkg takes a field's name in any case, and a tab as the start of a folded line.
    let control =
        "package: tiny\nversion: 1\narchitecture: all\nmaintainer: Tests\ndescription: test\ndepends: dpkg,\n\tapt\n";
    let holder = "import fcntl, os, time\nlock = open('/var/lib/dpkg/lock-frontend', 'w')\nfcntl.lockf(lock, fcntl.LOCK_EX)\n\
                  os.mkdir('held')\nwhile not os.path.exists('release'): time.sleep(.05)\ntime.sleep(2)\n";
    let script = "#!/bin/sh\ndpkg-deb -b tiny || exit\npython3 hold.py &\nuntil [ -e held ]; do sleep .05; done\n\
                  churten playbook -i inventory play.yml && dpkg -s tiny\n";
    project.write("tiny/DEBIAN/control", control).write("hold.py", holder).write("run", script);
    let ran = project.run(&format!("{} ./run", repository("tools/sandbox").display()));
    ran.exits(0).prints("locked by another process").prints("ignored=1").prints("Status: install ok installed");
}

/// The page is made from the comment that opens each module's file.
#[test]
fn the_table_of_modules_is_current() {
    let mut page = String::from(
        "# Native modules\n\n<!-- Generated from the code. To update it, run the tests with UPDATE_DOCS=1. -->\n\n\
         These run inside the agent, with no Python on the host. What a module declines goes to Ansible's own module \
         before anything has changed, as does any module that is not listed.\n\n\
         | Module | What it does | Declined |\n|---|---|---|\n",
    );
    for (module, names) in churten_protocol::NATIVE_MODULES {
        let place = repository("crates/agent/src/modules").join(module);
        let files = place
            .read_dir()
            .map_or(vec![place.with_extension("rs")], |folder| folder.map(|entry| entry.unwrap().path()).collect());
        let opening =
            std::fs::read_to_string(if place.is_dir() { place.join("mod.rs") } else { files[0].clone() }).unwrap();
        let comment = opening.lines().map_while(|line| line.strip_prefix("//!")).collect::<String>();
        let (about, declined) = comment.split_once(" Declined: ").unwrap_or((&comment, ""));
        let declines = files.iter().any(|file| std::fs::read_to_string(file).unwrap().contains("decline("));
        assert!(!declines || !declined.is_empty(), "{module} needs a line that starts `//! Declined: `");
        let job = about.split_once("`: ").map_or(about, |(_, job)| job).split(". ").next().unwrap();
        let names: Vec<_> =
            names.iter().map(|name| format!("`{}`", name.trim_start_matches("ansible.builtin."))).collect();
        page += &format!(
            "| {} | {} | {} |\n",
            names.join(", "),
            job.trim().trim_end_matches('.'),
            declined.trim_end_matches('.')
        );
    }
    check_page("docs/modules.md", &page);
}
