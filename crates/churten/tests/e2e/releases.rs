//! Which release's rules a command follows, and the comparison with another release that `--against` makes.

use crate::support::{Project, Ran};

const SHOW_VERSION: &str = "- debug: {msg: 'version {{ ansible_version.full }}'}\n- debug: {msg: '{{ 1 + 1 }}'}";

/// Runs the line with an environment that has the files of that ansible-core. Its Python leaves a trace if it is started.
fn with_installed(project: &Project, version: &str, line: &str) -> Ran {
    project
        .write("environment/pyvenv.cfg", "")
        .write("environment/bin/python3", "#!/bin/sh\ntouch python-was-started\nexit 1\n")
        .write("environment/lib/python3.11/site-packages/ansible/release.py", format!("__version__ = '{version}'\n"));
    Ran::of(project.command(line).env("CHURTEN_PYTHON", project.path("environment/bin/python3")))
}

#[test]
fn the_installed_release_is_followed_without_starting_python() {
    let project = Project::with_tasks("web", SHOW_VERSION);
    with_installed(&project, "2.16.3", "churten playbook -i inventory play.yml")
        .exits(0)
        .prints("version 2.16.3")
        .prints(r#""msg": "2""#);
    for line in ["churten --version", "churten check -i inventory play.yml"] {
        with_installed(&project, "2.16.3", line).prints("ansible-core 2.16, because ansible-core 2.16.3 is installed");
    }
    with_installed(&project, "2.16.3", "churten playbook -v -i inventory play.yml")
        .complains("ansible-core 2.16, because ansible-core 2.16.3 is installed");
    assert!(!project.path("python-was-started").exists());
}

#[test]
fn with_none_installed_the_newest_release_is_followed() {
    Project::with_tasks("web", SHOW_VERSION).play("").exits(0).prints("version 2.22.0").prints(r#""msg": 2"#);
}

#[test]
fn a_pin_beats_the_installed_release_and_the_environment_beats_the_file() {
    let project = Project::with_tasks("web", SHOW_VERSION);
    project.write("ansible.cfg", "[churten]\nansible_version = 2.22\n");
    let play = "churten playbook -i inventory play.yml";
    with_installed(&project, "2.16.3", play).prints("version 2.22.0").prints(r#""msg": 2"#);
    with_installed(&project, "2.16.3", "churten --version").prints("ansible.cfg pins it");
    with_installed(&project, "2.16.3", &format!("CHURTEN_ANSIBLE_VERSION=2.14.5 {play}")).prints("version 2.14.5");
}

#[test]
fn a_release_outside_the_range_is_refused_by_name() {
    let project = Project::with_tasks("web", SHOW_VERSION);
    for pin in ["2.13", "2.23", "latest"] {
        project
            .run(&format!("CHURTEN_ANSIBLE_VERSION={pin} churten playbook -i inventory play.yml"))
            .exits(5)
            .complains(&format!("CHURTEN_ANSIBLE_VERSION is '{pin}'"))
            .omits("PLAY");
    }
    with_installed(&project, "2.12.10", "churten playbook -i inventory play.yml").exits(5).complains("2.12.10");
}

#[test]
fn a_newer_installed_release_gets_the_newest_rules_and_one_notice() {
    let project = Project::with_tasks("web1 web2", SHOW_VERSION);
    for line in ["churten playbook -i inventory play.yml", "churten check -i inventory play.yml"] {
        let ran = with_installed(&project, "2.24.1", line).exits(0);
        assert_eq!(ran.stderr.matches("2.24.1").count(), 1, "{}", ran.stderr);
    }
}

const OLDER_PLAYBOOK: &str = r#"- hosts: all
  gather_facts: false
  vars:
    peers: "[{% for host in groups.all %}'{{ host }}',{% endfor %}]"
    password: hunter2-in-the-clear
    label: web
    same: "{{ label | upper }}"
  tasks:
    - copy: {content: "{{ peers | join(' ') }} {{ same }}", dest: "{{ inventory_hostname }}.txt"}
    - debug: {msg: labelled}
      when: label
    - set_fact:
        count: "{{ lookup('pipe', 'echo call >> calls; echo 1') | int }}"
    - set_fact:
        hidden: "['{{ password }}']"
      no_log: true
"#;

fn older_project() -> Project {
    let project = Project::with_tasks("web1 web2", "");
    project.write("play.yml", OLDER_PLAYBOOK).write("ansible.cfg", "[churten]\nansible_version = 2.16\n");
    project
}

#[test]
fn a_run_against_another_release_is_the_same_run_with_a_list_at_its_end() {
    let (plain, compared) = (older_project(), older_project());
    let expected = plain.play("-f 1").exits(0);
    let ran = compared
        .play("-f 1 --against 2.22")
        .exits(0)
        .complains("play.yml:4")
        .complains("gives a list under 2.16, and text under 2.22")
        .complains("play.yml:11")
        .complains("play.yml:13")
        .complains("play.yml:15")
        .omits("play.yml:7")
        .omits("hunter2");
    assert_eq!(ran.stdout, expected.stdout);
    assert_eq!(compared.read("web1.txt"), "web1 web2 WEB");
    assert_eq!(compared.read("calls"), "call\ncall\n");
}

#[test]
fn check_against_another_release_lists_the_places_and_calls_no_lookup() {
    let project = older_project();
    project
        .run("churten check -i inventory play.yml --against 2.22")
        .exits(0)
        .prints("Means something else under the other release")
        .prints("play.yml:4")
        .prints("play.yml:11")
        .omits("play.yml:7")
        .omits("hunter2");
    assert!(!project.path("calls").exists());
}

/// The older releases themselves render such text again, once a filter has taken it apart and joined it.
#[test]
fn text_from_a_host_stays_text_however_it_is_rebuilt() {
    let tasks = r#"- {command: printf '\173\173 secret \175\175', register: said}
- debug: {msg: "{{ query('list', said.stdout | list | join) }}"}
- debug: {msg: "{{ said.stdout | reverse | reverse }} {{ '%s' | format(said.stdout) }}"}"#;
    for release in ["2.14", "2.16", "2.18", "2.22"] {
        Project::with_tasks("web", tasks)
            .run(&format!("CHURTEN_ANSIBLE_VERSION={release} churten playbook -i inventory play.yml -e secret=hidden"))
            .exits(0)
            .prints("{{ secret }}")
            .omits("hidden");
    }
}
