//! Inventory, vars, cache and callback plugins when Python is missing, not needed, or goes wrong.
//! What they do when all is well is in the `python-*` transcripts.

use crate::support::{Project, Ran, reference};

fn callback(body: &str) -> String {
    format!(
        "import os\nfrom ansible.plugins.callback import CallbackBase\nclass CallbackModule(CallbackBase):\n    CALLBACK_VERSION = 2.0\n{body}\n"
    )
}

fn with_python(project: &Project, line: &str) -> Option<Ran> {
    Some(Ran::of(project.command(line).env("CHURTEN_PYTHON", reference("plugins")?.join("python"))))
}

#[test]
fn without_python_a_plugin_that_decides_hosts_or_variables_stops_the_run() {
    for (name, content, flags, named) in [
        ("cloud.yml", "plugin: amazon.aws.aws_ec2", "-i cloud.yml", "inventory plugin 'amazon.aws.aws_ec2'"),
        ("vars_plugins/mine.py", "", "", "vars_plugins/mine.py"),
        (
            "ansible.cfg",
            "[defaults]\nvars_plugins_enabled = host_group_vars,community.sops.sops",
            "",
            "'community.sops.sops'",
        ),
        ("ansible.cfg", "[defaults]\nfact_caching = community.general.redis", "", "'community.general.redis'"),
    ] {
        let project = Project::with_tasks("a", "- command: touch ran");
        let ran = project.write(name, content).play(flags).complains(named).complains("pipx install ansible-core");
        assert!(ran.status != 0 && !project.path("ran").exists(), "{name}");
    }
}

#[test]
fn without_python_a_callback_is_only_a_warning() {
    let project = Project::with_tasks("a", "- debug:");
    project.write("callback_plugins/chatty.py", callback("")).play("").exits(0).prints("ok: [a]").complains("'chatty'");
}

#[test]
fn callbacks_that_are_native_or_not_asked_for_start_no_python() {
    let project = Project::with_tasks("a", "- debug:");
    project
        .write("python", "#!/bin/sh\ntouch started\n")
        .write("ansible.cfg", "[defaults]\ncallbacks_enabled = timer\nfact_caching = memory\n");
    project.write("callback_plugins/shy.py", callback("    CALLBACK_NEEDS_ENABLED = True"));
    project.write("callback_plugins/other.py", callback("    CALLBACK_TYPE = 'stdout'"));
    assert_eq!(project.run("CHURTEN_PYTHON=$PWD/python churten playbook -i inventory play.yml").exits(0).stderr, "");
    assert!(!project.path("started").exists());
}

#[test]
fn when_a_callback_ends_its_process_the_run_goes_on_in_plain_sight() {
    let project = Project::with_tasks("a", "- debug:\n- debug: {msg: later}");
    project.write(
        "callback_plugins/fatal.py",
        callback("    CALLBACK_TYPE = 'stdout'\n    def v2_runner_on_ok(self, result):\n        os._exit(3)"),
    );
    let Some(ran) = with_python(&project, "ANSIBLE_STDOUT_CALLBACK=fatal churten playbook -i inventory play.yml")
    else {
        return;
    };
    ran.exits(0).complains("callback plugins have stopped").prints("later").prints("PLAY RECAP");
}

#[test]
fn a_callback_gets_no_secret_and_cannot_pass_on_control_sequences() {
    let project = Project::with_tasks(
        "a",
        "- command: printf 'hunter2000 \\033[2J\\033]0;x'\n- {command: echo private, no_log: true}",
    );
    let body = "    def v2_runner_on_ok(self, result):\n        print(result._result.get('stdout'), repr(result._result)[::-1], repr(result._task.args)[::-1])";
    project.write("callback_plugins/echo.py", callback(body)).write("password", "hunter2000");
    let Some(ran) = with_python(&project, "churten playbook -i inventory play.yml --vault-id password") else { return };
    ran.exits(0).prints("$REDACTED$ \\u001b]0;x").omits("\x1b").omits("0002retnuh").omits("etavirp");
}
