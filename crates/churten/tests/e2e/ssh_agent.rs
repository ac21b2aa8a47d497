//! The setting `ssh_agent` and the ssh option `private_key`, with a real agent and server.

use std::path::Path;
use std::time::Duration;

use crate::support::{Project, Sshd, wait_until};

const PLAY: &str = "churten playbook -i inventory play.yml";

/// The server takes a new key, which exists only as the variable `ansible_private_key`.
fn project_with_key(test: &str, key_options: &str, tasks: &str) -> Option<(Project, Sshd)> {
    let project = Project::with_tasks("a", tasks);
    let sshd = Sshd::start(test, &project, Duration::ZERO)?;
    project.write("inventory", sshd.host("a"));
    project.run(&format!("ssh-keygen -q {key_options} -f key && mv key.pub ssh/client.pub && mkdir tmp")).exits(0);
    let indented: String = project.read("key").lines().map(|line| format!("  {line}\r\n")).collect();
    project.write("host_vars/a.yml", format!("ansible_private_key: |-\r\n{indented}"));
    std::fs::remove_file(project.path("key")).unwrap();
    Some((project, sshd))
}

#[test]
fn each_kind_of_key_logs_in_through_an_agent_that_ends_with_the_run() {
    for kind in ["ed25519", "rsa -b 2048", "ecdsa -b 256", "ecdsa -b 521"] {
        let tasks = "- ping:\n- raw: 'true'\n\
            - shell: ssh-add -l && echo $SSH_AUTH_SOCK >socket && ! grep -rs PRIVATE tmp $HOME\n  \
              vars: {ansible_connection: local}";
        let Some((project, _sshd)) = project_with_key("ssh_agent", &format!("-t {kind} -N ''"), tasks) else { return };
        let ran = project.run(&format!("TMPDIR=$PWD/tmp ANSIBLE_SSH_AGENT=auto {PLAY} -v"));
        ran.exits(0).prints("added by churten");
        let socket = project.read("socket");
        assert!(Path::new(socket.trim()).starts_with(project.path("tmp")), "{socket}");
        assert!(!Path::new(socket.trim()).parent().unwrap().exists());
    }
}

#[test]
fn a_key_that_cannot_be_used_makes_its_host_unreachable_and_is_not_shown() {
    let Some((project, _sshd)) = project_with_key("ssh_agent", "-t ed25519 -a 1 -N 'open sesame'", "- ping:") else {
        return;
    };
    let play = |flags: &str| project.run(&format!("ANSIBLE_SSH_AGENT=auto {PLAY} -vvv {flags}")).omits("b3BlbnNzaC1r");
    play("-e '{ansible_private_key_passphrase: open sesame}'").exits(0);
    play("-e ansible_private_key_passphrase=mistaken").exits(4).prints("passphrase does not open");
    play("").exits(4).prints("there is no private_key_passphrase");
    play("-e ansible_private_key=nonsense").exits(4).prints("OpenSSH's format");
    project.play("").exits(4).prints("Cannot utilize private_key with SSH_AGENT disabled");
}

#[test]
fn a_named_agent_gets_the_key_again_when_its_lifetime_has_ended() {
    let tasks = "- ping:\n\
        - shell: while ssh-add -l; do sleep 0.1; done\n  vars: {ansible_connection: local}\n  timeout: 30\n\
        - meta: reset_connection\n- ping:";
    let Some((project, sshd)) = project_with_key("ssh_agent", "-t ed25519 -N ''", tasks) else { return };
    let line = format!("ANSIBLE_SSH_AGENT=$SSH_AUTH_SOCK SSH_AUTH_SOCK= ANSIBLE_SSH_AGENT_KEY_LIFETIME=3 {PLAY}");
    project.run(&format!("ssh-agent -a $PWD/socket sh -c '{line} && test -S socket'")).exits(0);
    assert_eq!(sshd.logins(), 2);
}

#[test]
fn the_agent_ends_even_if_the_controller_is_killed() {
    let project = Project::with_tasks("a", "- debug: {msg: \"{{ lookup('pipe', 'kill -9 $(cat controller)') }}\"}");
    project.write("agent", "#!/bin/sh\necho $$ >pid\nexec ssh-agent \"$@\"\n");
    if !Path::new("/usr/bin/ssh-agent").exists() {
        return crate::support::skip("ssh_agent", "ssh-agent is not installed");
    }
    let settings = "ANSIBLE_SSH_AGENT=auto ANSIBLE_SSH_AGENT_EXECUTABLE=./agent";
    project.run(&format!("echo $$ >controller; exec env {settings} {PLAY}")).exits(-1);
    let status = format!("/proc/{}/status", project.read("pid").trim());
    wait_until("the agent has ended", || {
        std::fs::read_to_string(&status).ok().is_none_or(|text| text.contains("zombie"))
    });
}

#[test]
fn an_agent_that_cannot_be_reached_stops_the_run() {
    let project = Project::with_tasks("a", "- debug:");
    project.write("broken", "#!/bin/sh\necho no such option >&2\nexit 3\n");
    for (settings, reason) in [
        ("ANSIBLE_SSH_AGENT=absent", "Could not communicate with ssh-agent"),
        ("ANSIBLE_SSH_AGENT=auto ANSIBLE_SSH_AGENT_EXECUTABLE=absent", "Could not run 'absent'"),
        ("ANSIBLE_SSH_AGENT=auto ANSIBLE_SSH_AGENT_EXECUTABLE=./broken", "no such option"),
    ] {
        project.run(&format!("{settings} {PLAY}")).exits(1).complains(reason).omits("TASK");
    }
}
