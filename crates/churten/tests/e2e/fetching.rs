//! `fetch` writes only below its destination, whatever names a host supplies.

use std::fs::{File, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};

use crate::support::Project;

#[test]
fn a_source_never_leads_out_of_the_hosts_folder() {
    let tasks = "- raw: printf /../..{{ playbook_dir }}/data\n  register: found\n- fetch: {src: '{{ found.stdout }}', dest: got/in}";
    // A large file and the setting each send the task to Ansible's action.
    for (size, setting) in [(1, "true"), (200 << 20, "true"), (1, "false")] {
        let project = Project::with_tasks("one", tasks);
        File::create(project.path("data")).unwrap().set_len(size).unwrap();
        let ran = project.run(&format!("CHURTEN_NATIVE_MODULES={setting} churten playbook -i inventory play.yml"));
        ran.exits(2).prints("Detected directory traversal");
        assert!(!project.path("got").exists());
    }
}

#[test]
fn a_hosts_name_never_leads_out_of_the_destination() {
    let project = Project::with_tasks("one", "- fetch: {src: '{{ playbook_dir }}/data', dest: got/in}");
    let jail = project.path("jail");
    let data = project.path("data");
    project.write("data", "kept").write("inventory", format!("{} ansible_connection=local\n", jail.display()));
    project.play("").exits(0);
    assert_eq!(project.read(&format!("got/in{}{}", jail.display(), data.display())), "kept");
    assert!(!jail.exists());

    project
        .write("inventory", "../out ansible_connection=local\n")
        .play("")
        .exits(2)
        .prints("the host's name '../out' leads out");
    assert!(!project.path("got/out").exists());
}

#[test]
fn an_earlier_copy_is_replaced_whole_and_keeps_its_mode() {
    let project = Project::with_tasks("one", "- fetch: {src: '{{ playbook_dir }}/data', dest: copy, flat: true}");
    project.write("data", "new").write("copy", "old");
    std::fs::set_permissions(project.path("copy"), Permissions::from_mode(0o640)).unwrap();
    let reader = File::open(project.path("copy")).unwrap();
    project.play("").exits(0);
    assert_eq!(std::io::read_to_string(reader).unwrap(), "old");
    assert_eq!(
        (project.read("copy").as_str(), project.path("copy").metadata().unwrap().mode() & 0o777),
        ("new", 0o640)
    );
}
