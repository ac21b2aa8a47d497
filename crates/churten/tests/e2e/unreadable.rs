//! A folder that the user may not read stops the work that needs it. It never counts as an empty one.

use crate::support::{Project, Ran};

/// Runs `play.yml` with the folder closed. Root first gives up its right to read everything.
fn play_without(project: &Project, folder: &str, mode: &str) -> Ran {
    let restricted = if rustix::process::geteuid().is_root() {
        "setpriv --inh-caps=-all --bounding-set=-dac_override,-dac_read_search"
    } else {
        ""
    };
    project.run(&format!("chmod {mode} {folder}")).exits(0);
    let ran = project.run(&format!("{restricted} churten playbook -i inventory play.yml"));
    project.run(&format!("chmod 755 {folder}")).exits(0);
    ran
}

#[test]
fn a_role_whose_folder_cannot_be_read_stops_the_run() {
    let project = Project::with_tasks("one", "- import_role: {name: site}");
    project.write("roles/site/defaults/main.yml", "port: default\n");
    project.write("roles/site/vars/main/more/port.yml", "port: chosen\n");
    project.write("roles/site/meta/main.yml", "dependencies: []\n");
    project.write("roles/site/tasks/main.yml", "- debug: var=port\n");
    project.play("").exits(0).prints("chosen");
    for folder in ["vars", "vars/main", "vars/main/more", "meta", "tasks"] {
        for mode in ["000", "444"] {
            let ran = play_without(&project, &format!("roles/site/{folder}"), mode);
            ran.exits(1).complains("Permission denied").omits("TASK [");
        }
    }
}

#[test]
fn an_action_whose_folder_cannot_be_read_fails() {
    for task in ["include_vars: {dir: parts}", "assemble: {src: parts/inner, dest: whole, remote_src: false}"] {
        let project = Project::with_tasks("one", &format!("- {task}"));
        project.write("parts/inner/a.yml", "a: 1\n");
        for mode in ["000", "444"] {
            play_without(&project, "parts/inner", mode).exits(2).prints("Permission denied");
        }
        assert!(!project.path("whole").exists());
    }
}
