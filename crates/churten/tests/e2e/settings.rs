//! Settings whose effect a transcript cannot show: those for `ssh`, and the warnings that are ours.

use crate::support::Project;

/// The arguments of each call of a stand-in for `ssh`, which connects to nothing.
fn ssh_calls(settings: &str, flags: &str) -> Vec<String> {
    let project = Project::new();
    project.write("ssh", "#!/bin/sh\necho \"$*\" | head -n 1 >> calls; echo 'No route to host' >&2; exit 255\n");
    project.write("ansible.cfg", settings);
    let line = format!("ANSIBLE_SSH_EXECUTABLE=$PWD/ssh churten adhoc -i far, far -m ping {flags}");
    project.run(&line).exits(4).prints("No route to host");
    let calls = project.read("calls").replace(project.folder().to_str().unwrap(), "PROJECT");
    calls
        .lines()
        .filter(|call| !call.contains("-G "))
        .filter_map(|call| Some(call.split_once(" far ")?.0.into()))
        .collect()
}

#[test]
fn ssh_gets_what_the_settings_say() {
    for (settings, flags, wanted) in [
        ("[defaults]\nhost_key_checking = False", "", "-o StrictHostKeyChecking=no"),
        ("[defaults]\ntimeout = 42", "", "-o ConnectTimeout=42"),
        ("[defaults]\ntimeout = 42", "-T 7", "-o ConnectTimeout=7"),
        ("[defaults]\nremote_user = deploy", "", "-o User=\"deploy\""),
        ("[defaults]\nremote_port = 2200", "", "-o Port=2200"),
        ("[defaults]\nremote_user = deploy", "-u other", "-o User=\"other\""),
        ("", "--key-file k", "-o IdentityFile=\"PROJECT/k\""),
        ("[ssh_connection]\nssh_args = -o ForwardAgent=yes", "", "-o ForwardAgent=yes"),
        ("", "--ssh-extra-args=-4", " -4"),
        ("[ssh_connection]\ncontrol_path_dir = sockets", "", "-o ControlPath=\"PROJECT/sockets/"),
        (
            "[ssh_connection]\ncontrol_path_dir = s\ncontrol_path = %(directory)s/%%h-%%r",
            "",
            "ControlPath=\"PROJECT/s/%h-%r\"",
        ),
    ] {
        let calls = ssh_calls(settings, flags);
        assert!(calls[0].contains(wanted), "{settings}: {calls:?}");
    }
    assert!(!ssh_calls("", "")[0].contains("StrictHostKeyChecking"));
    assert!(!ssh_calls("[ssh_connection]\nssh_args = -4", "")[0].contains("ControlPersist"));
}

#[test]
fn retries_are_more_attempts_to_connect() {
    assert_eq!([0, 1].map(|count| ssh_calls(&format!("[ssh_connection]\nretries = {count}"), "").len()), [1, 2]);
}

#[test]
fn settings_for_moving_files_change_nothing() {
    let plain = "[ssh_connection]\nssh_args = -4\n";
    let tuned = format!("{plain}pipelining = True\nscp_if_ssh = True\nsftp_batch_mode = False\n");
    assert_eq!(ssh_calls(&tuned, ""), ssh_calls(plain, ""));
}

#[test]
fn the_yaml_callback_of_older_releases_is_the_yaml_result_format() {
    let project = Project::with_tasks("a", "- debug: {msg: [x]}");
    for name in ["yaml", "community.general.yaml"] {
        project.write("ansible.cfg", format!("[defaults]\nstdout_callback = {name}\n"));
        project.play("").exits(0).prints("ok: [a] => \n    msg:\n    - x\n");
    }
}

#[test]
fn what_has_no_effect_is_named_and_the_run_goes_on() {
    let project = Project::with_tasks("a", "- debug:");
    project.write(
        "ansible.cfg",
        "[defaults]\ndisplay_traceback = error\ncallbacks_enabled = absent\nstdout_callback = unixy\n",
    );
    let ran =
        project.run("ANSIBLE_KEEP_REMOTE_FILES=1 churten playbook -i inventory play.yml").exits(0).prints("ok: [a]");
    let ran = ran.complains("display_traceback has no effect").complains("ansible.cfg:2");
    ran.complains("ANSIBLE_KEEP_REMOTE_FILES has no effect").complains("'absent'").complains("'unixy'");
}

#[test]
fn a_native_module_that_is_sent_to_an_absent_python_names_the_setting() {
    Project::with_tasks("a", "- ping:")
        .run("CHURTEN_PYTHON_MODULES=ping churten playbook -i inventory play.yml")
        .exits(2)
        .prints("The settings send 'ansible.builtin.ping' to Python")
        .prints("CHURTEN_PYTHON_MODULES");
}
