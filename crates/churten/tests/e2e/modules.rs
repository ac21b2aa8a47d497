//! The modules that change a system, on throwaway hosts. These need root.

use std::path::Path;
use std::process::Command;

use crate::support::{PROGRAM, Project, Ran, repository, skip};

fn has_root(test: &str) -> bool {
    let is_root = Ran::of(Command::new("id").arg("-u")).stdout.trim() == "0";
    let is_ready = is_root && Path::new("/usr/sbin/debootstrap").exists();
    if !is_ready {
        skip(test, "it needs root, and the packages that tools/test installs");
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
