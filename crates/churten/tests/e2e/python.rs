//! Plugins that are written in Python, under the newest and the oldest ansible-core that is supported.

use std::path::PathBuf;

use crate::support::{NEWEST_RELEASE, Project, Ran, reference_of_release, repository, skip, wait_until};

const OLDEST_RELEASE: &str = "2.14";

/// The interpreters that `tools/reference` has installed, or those that `PYTHON_SIDES` lists with colons between them.
fn interpreters(test: &str) -> Vec<PathBuf> {
    if let Some(listed) = std::env::var_os("PYTHON_SIDES") {
        return std::env::split_paths(&listed).collect();
    }
    let folders =
        [NEWEST_RELEASE, OLDEST_RELEASE].into_iter().filter_map(|release| reference_of_release(test, release));
    folders.map(|folder| folder.join("python")).collect()
}

fn with_each_python(test: &str, project: &Project, settings: &str, check: impl Fn(Ran)) {
    for python in interpreters(test) {
        let settings =
            format!("CHURTEN_PYTHON={} ANSIBLE_PYTHON_INTERPRETER=/usr/bin/python3 {settings}", python.display());
        check(project.run(&format!("rm -rf made; mkdir made; {settings} churten playbook -i inventory play.yml")));
    }
}

/// Each of these projects checks itself with `assert`.
fn passes(name: &str, settings: &str) {
    let project = Project::copy_of(&repository("tests/python").join(name));
    with_each_python(name, &project, settings, |ran| {
        ran.exits(0).omits("opensesame");
    });
}

#[test]
fn modules_of_every_style_run_and_leave_nothing_to_the_next() {
    passes("modules", "");
}

/// The oldest ansible-core, and a Python of this version for the host.
fn oldest_release_and_host_python(version: &str) -> Option<String> {
    let test = format!("Python {version}");
    let oldest = reference_of_release(&test, OLDEST_RELEASE)?.join("python");
    let find = format!(
        "for python in ~/.pyenv/versions/{version}*/bin/python python{version}; do $python -c 'import sys; print(sys.executable)' && break; done"
    );
    let found = Ran::of(std::process::Command::new("sh").args(["-c", &find])).stdout;
    if found.is_empty() {
        skip(&test, "it is not installed");
        return None;
    }
    Some(format!("CHURTEN_PYTHON={} ANSIBLE_PYTHON_INTERPRETER={}", oldest.display(), found.trim()))
}

#[test]
fn modules_run_on_python_3_6() {
    let Some(settings) = oldest_release_and_host_python("3.6") else { return };
    for name in ["modules", "imports"] {
        Project::copy_of(&repository("tests/python").join(name))
            .run(&format!("mkdir made; {settings} churten playbook -i inventory play.yml -e keeps_imports=false"))
            .exits(0);
    }
}

#[test]
fn imports_are_kept_only_while_a_module_would_find_the_same_by_itself() {
    let project = Project::copy_of(&repository("tests/python/imports"));
    with_each_python("imports", &project, "", |ran| {
        ran.exits(0).complains("The colour is old. This feature will be removed in version 9.0.0.");
        let parents = project.read("made/parents");
        let is_interpreter = |pid| {
            std::fs::read_to_string(format!("/proc/{pid}/cmdline")).is_ok_and(|words| words.contains("churten_server"))
        };
        wait_until("the interpreters have ended", || !parents.split_whitespace().any(is_interpreter));
    });
}

#[test]
fn modules_run_on_python_2_7() {
    let Some(settings) = oldest_release_and_host_python("2.7") else { return };
    let tasks = "- {report: {word: gr\u{fc}n}, environment: {COLOUR: red}, register: done}\n- debug: var=done.said";
    let module = "import os, sys\nfrom ansible.module_utils.basic import AnsibleModule\n\
        module = AnsibleModule({'word': {}})\n\
        module.exit_json(said=' '.join([module.params['word'], os.environ['COLOUR'], sys.version[:3]]))\n";
    Project::with_tasks("alpha", tasks)
        .write("library/report.py", module)
        .run(&format!("{settings} churten playbook -i inventory play.yml"))
        .exits(0)
        .prints("gr\u{fc}n red 2.7");
}

#[test]
fn discovery_tries_only_the_interpreters_that_the_release_knows() {
    let project = Project::with_tasks(
        "alpha",
        "- setup: {gather_subset: min}\n- debug: var=ansible_facts.discovered_interpreter_python",
    );
    project.write("newer/python3.13", "#!/bin/sh\nexec /usr/bin/python3 \"$@\"\n");
    let run = |release| {
        project.run(&format!(
            "PATH=$PWD/newer:$PATH CHURTEN_ANSIBLE_VERSION={release} churten playbook -i inventory play.yml"
        ))
    };
    run("2.18").exits(0).prints("newer/python3.13");
    run("2.17").exits(0).prints("/usr/bin/python3").omits("newer/");
}

#[test]
fn every_kind_of_plugin_works_and_none_renders_text_from_a_host() {
    let project = Project::copy_of(&repository("tests/python/boundary"));
    for python in interpreters("boundary") {
        let settings = format!("CHURTEN_PYTHON={} ANSIBLE_PYTHON_INTERPRETER=/usr/bin/python3", python.display());
        let run = |command| project.run(&format!("{settings} {command} -i inventory -e extra=given")).exits(0);
        project.run("rm -rf made; mkdir made").exits(0);
        run("churten playbook play.yml").prints("heard hostile on alpha").prints("heard the end with 0 failures");
        run("ansible alpha -m debug -a var=ansible_facts.told").prints("touch made/templated");
        assert!(!project.path("made/templated").exists());
    }
}

#[test]
fn older_releases_list_a_plugins_plain_text_as_it_is() {
    let Some(oldest) = reference_of_release("listing", OLDEST_RELEASE) else { return };
    let project = Project::copy_of(&repository("tests/python/boundary"));
    let settings = format!("CHURTEN_PYTHON={}", oldest.join("python").display());
    let listed =
        project.run(&format!("{settings} ansible-inventory -i inventory -e extra=given --list")).exits(0).json();
    assert_eq!(listed["_meta"]["hostvars"]["alpha"]["ansible_connection"], "local");
}

#[test]
fn a_binary_module_gets_its_arguments_in_a_file() {
    let project = Project::with_tasks("alpha", "- {echoing: {word: heard}, register: done}\n- debug: var=done.word");
    project.run("mkdir library && cp /bin/cat library/echoing").exits(0);
    with_each_python("binary", &project, "", |ran| {
        ran.exits(0).prints("\"done.word\": \"heard\"");
    });
}

#[test]
fn controller_plugins_see_variables_trust_and_secrets() {
    passes("plugins", "ANSIBLE_VAULT_PASSWORD_FILE=password");
}

#[test]
fn native_modules_can_be_turned_off() {
    passes("builtin", "CHURTEN_NATIVE_MODULES=false");
}

#[test]
fn a_users_connection_and_become_plugins_carry_every_kind_of_task() {
    let project = Project::copy_of(&repository("tests/python/builtin"));
    project.write("inventory", "alpha ansible_connection=marking ansible_become=true ansible_become_method=marking\n");
    with_each_python(
        "connection",
        &project,
        "ANSIBLE_BECOME_ALLOW_SAME_USER=true ANSIBLE_ASYNC_DIR=$PWD/made",
        |ran| {
            ran.exits(0);
            assert_eq!(project.read("made/marks"), "connection become");
        },
    );
}

#[test]
fn a_users_plugin_with_a_native_name_is_never_passed_over() {
    let project = Project::with_tasks("alpha", "- ping:");
    project.write("connection_plugins/local.py", "").play("").exits(2).prints("its own connection plugin 'local'");
}

#[test]
fn a_native_module_hands_over_what_it_does_not_cover() {
    let task = "package: {name: absent, use: own}, register: done, failed_when: done.msg != 'own'";
    let project =
        Project::with_tasks("alpha", &format!("- {{{task}, loop: [1, 2]}}\n- {{{task}, async: 60, poll: 1}}"));
    project.write("library/own", "#!/bin/sh\necho '{\"msg\": \"own\"}'\n");
    with_each_python("hand-over", &project, "ANSIBLE_VERBOSITY=1", |ran| {
        ran.exits(0).prints("runs through Python");
    });
}

#[test]
fn only_the_listed_modules_go_to_python() {
    let task = |module| format!("- {module}: {{path: play.yml}}\n  vars: {{ansible_python_interpreter: /absent}}\n");
    let project = Project::with_tasks("alpha", &(task("stat") + &task("file")));
    with_each_python("listed", &project, "CHURTEN_PYTHON_MODULES=file", |ran| {
        ran.exits(2).prints("ok=1").prints("The module interpreter '/absent' was not found.");
    });
}

#[test]
fn a_faulty_plugin_fails_only_its_task() {
    let project = Project::copy_of(&repository("tests/python/faults"));
    // Under older rules, the first faulty filter would end its loop.
    with_each_python("faults", &project, "CHURTEN_ANSIBLE_VERSION=2.22", |ran| {
        ran.exits(0).complains("A Python plugin printed: chatter");
    });
}

#[test]
fn without_python_one_warning_names_the_modules_and_only_a_reached_task_fails() {
    let tasks = "- {iptables: {chain: a}, when: false}\n- ping:\n- community.general.filesize: {path: a}";
    let ran = Project::with_tasks("alpha", tasks).play("").exits(2).prints("ok=1");
    ran.complains("will fail: ansible.builtin.iptables, community.general.filesize.")
        .prints("pipx install ansible-core");
}

#[test]
fn a_run_that_needs_no_python_starts_none() {
    let project = Project::with_tasks("alpha", "- ping:\n- debug: msg={{ [1] | map('string') | join }}");
    project.write("python", "#!/bin/sh\ntouch started\n");
    project.write("filter_plugins/__init__.py", "").write("lookup_plugins/own.py", "").write("test_plugins/own.py", "");
    project.run("CHURTEN_PYTHON=./python churten playbook -i inventory play.yml").exits(0);
    assert!(!project.path("started").exists());
}

#[test]
fn a_filter_replaces_a_native_one_however_its_name_is_made_and_wherever_it_lies() {
    let project = Project::with_tasks("alpha", "- debug: msg={{ 'a' | b64encode | upper }}");
    let source = "class FilterModule:\n    def filters(self):\n        return {'b%dencode' % 64: lambda text: 'own'}\n";
    project.write("share/ansible/plugins/filter/own.py", source);
    let settings = "ANSIBLE_FILTER_PLUGINS=share/ansible/plugins/filter";
    with_each_python("replaced filter", &project, settings, |ran| {
        ran.exits(0).prints("\"OWN\"");
    });
}

#[test]
fn without_python_a_filter_that_may_be_replaced_is_refused() {
    let project = Project::with_tasks("alpha", "- debug: msg={{ 'fine' | upper }}\n- debug: msg={{ 'a' | b64encode }}");
    let source = "class FilterModule:\n    def filters(self):\n        return {'b64encode': str}\n";
    project
        .write("filter_plugins/own.py", source)
        .play("")
        .exits(2)
        .prints("FINE")
        .prints("It needs Python")
        .omits("YQ==");
}

#[test]
fn an_old_ansible_core_is_refused_by_name() {
    let project = Project::with_tasks("alpha", "- iptables: {chain: a}");
    project.write("old/ansible/__init__.py", "").write("old/ansible/release.py", "__version__ = '2.13.9'\n");
    with_each_python("old", &project, "PYTHONPATH=old CHURTEN_ANSIBLE_VERSION=2.14", |ran| {
        ran.exits(2).prints("it has ansible-core 2.13.9");
    });
}

#[test]
fn without_python_a_declined_call_is_refused_before_it_changes_anything() {
    let tasks = r#"
- debug: {msg: "{{ 'a' | password_hash('des_crypt') | default('passed over') }}"}
  ignore_errors: true
- debug: {msg: "{{ lookup('password', 'first', 'second encrypt=des_crypt', errors='ignore') }}"}
"#;
    let project = Project::with_tasks("one", tasks);
    project
        .play("")
        .exits(2)
        .prints("The filter 'password_hash' cannot run. The hash scheme 'des_crypt' is not native. It needs Python")
        .prints("The lookup 'password' cannot run.");
    assert!(!project.path("first").exists());
}
