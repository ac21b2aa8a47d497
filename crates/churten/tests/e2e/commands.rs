//! The command line as wrappers and people meet it: links, versions, prompts, completions and the manual.

use std::fs;

use crate::support::{PROGRAM, Project, Terminal};

#[test]
fn link_makes_ansibles_commands_and_can_be_run_again() {
    let project = Project::with_tasks("a", "- debug: {msg: linked}");
    project.run("churten link 'my bin' && churten link 'my bin'").exits(0).prints("export PATH='");
    project.run("'my bin/ansible-playbook' -i inventory play.yml").exits(0).prints("linked");
    project.run("'my bin/ansible' -i inventory a -a 'echo direct'").exits(0).prints("a | CHANGED | rc=0 >>\ndirect");
    assert_eq!(project.path("my bin/ansible-vault").canonicalize().unwrap(), fs::canonicalize(PROGRAM).unwrap());
}

#[test]
fn link_overwrites_nothing_and_makes_all_or_none() {
    let project = Project::new();
    project.write("bin/ansible-vault", "mine").run("churten link bin").exits(1).complains("bin/ansible-vault exists");
    project.run("mkdir other; ln -s gone other/ansible; churten link other").exits(1).complains("other/ansible exists");
    assert_eq!(
        (project.run("ls bin; ls other").stdout, project.read("bin/ansible-vault")),
        ("ansible-vault\nansible\n".into(), "mine".into())
    );
}

#[test]
fn the_version_has_ansibles_shape_under_its_names() {
    let project = Project::new();
    project.write("ansible.cfg", "[defaults]\n");
    for name in ["ansible", "ansible-playbook", "ansible-inventory", "ansible-vault"] {
        let start = format!("{name} [core 2.22.0]\n  config file = {}\n", project.path("ansible.cfg").display());
        assert!(project.run(&format!("{name} --version")).exits(0).stdout.starts_with(&start));
    }
    project.run("churten --version").exits(0).prints(concat!("churten ", env!("CARGO_PKG_VERSION")));
    project.write("python", "#!/bin/sh\necho '[\"2.17.3\", \"/lib/ansible\", \"3.11\", \"3.1\"]'\n");
    project
        .run("CHURTEN_PYTHON=$PWD/python ansible --version")
        .prints("ansible [core 2.17.3]")
        .prints("module location = /lib/ansible");
}

#[test]
fn a_wrong_flag_is_named_and_runs_nothing() {
    let project = Project::with_tasks("a", "- debug:");
    project.play("--chekc").exits(2).complains("--chekc").complains("--check").omits("PLAY [");
    project.play("-f 0").exits(2).complains("--forks").omits("PLAY [");
    project.play("-e @missing.yml").exits(1).complains("missing.yml").omits("PLAY [");
    project.play("--limit nobody").exits(1).complains("no hosts to target").omits("PLAY [");
}

#[test]
fn password_prompts_have_ansibles_text_and_echo_nothing() {
    let project = Project::with_tasks("a", "- debug: {msg: '{{ value | length }} letters'}");
    project
        .write("password", "typed-vault")
        .write("v.yml", "value: abc")
        .run("churten vault encrypt --vault-id password v.yml")
        .exits(0);
    let terminal = Terminal::start(&project, "ansible-playbook -i inventory play.yml -e @v.yml -k -K -J");
    let terminal = terminal.expect("SSH password: ").press("typed-ssh\n");
    let terminal = terminal.expect("BECOME password[defaults to SSH password]: ").press("\n");
    terminal.expect("Vault password: ").press("typed-vault\n").finish().exits(0).prints("3 letters").omits("typed-");
    let terminal = Terminal::start(&project, "ansible-vault view v.yml --vault-id prod@prompt");
    terminal.expect("Vault password (prod): ").press("\x03").finish().exits(99);
}

#[test]
fn a_new_vault_password_is_typed_twice() {
    let project = Project::new();
    project.write("v.yml", "a: 1\n").write("password", "same");
    let encrypt = |second| {
        let terminal =
            Terminal::start(&project, "ansible-vault encrypt v.yml").expect("New Vault password: ").press("same\n");
        terminal.expect("Confirm New Vault password: ").press(second).finish()
    };
    encrypt("other\n").exits(1).prints("Passwords do not match");
    assert_eq!(project.read("v.yml"), "a: 1\n");
    encrypt("same\n").exits(0).prints("Encryption successful");
    project.run("ansible-vault view v.yml --vault-id password").prints("a: 1\n");
}

#[test]
fn an_editor_that_fails_leaves_the_vault_as_it_was() {
    let project = Project::new();
    project.write("v.yml", "a: 1\n").write("password", "p").write("editor", "#!/bin/sh\necho half > \"$1\"; exit 1\n");
    project.run("ansible-vault encrypt v.yml --vault-id password").exits(0);
    project.run("EDITOR=./editor ansible-vault edit v.yml --vault-id password").exits(1);
    project.run("ansible-vault view v.yml --vault-id password").prints("a: 1\n");
}

#[test]
fn a_vault_is_edited_in_a_private_file_that_is_removed() {
    let project = Project::new();
    project.write("v.yml", "a: 1\n").write("password", "p").write(
        "editor",
        "#!/bin/sh\nstat -c %a \"$1\" \"${1%/*}\" > modes; echo \"$1\" > copy; echo 'b: 2' >> \"$1\"\n",
    );
    project.write("ansible.cfg", "[defaults]\nlocal_tmp = scratch\n");
    project.run("export ANSIBLE_VAULT_PASSWORD_FILE=password; ansible-vault encrypt v.yml && EDITOR=./editor ansible-vault edit v.yml && ansible-vault view v.yml").exits(0).prints("a: 1\nb: 2\n");
    assert!(project.read("copy").contains("/project/scratch/"));
    assert_eq!(project.read("modes"), "600\n700\n");
    assert!(!project.path(project.read("copy").trim()).parent().unwrap().exists());
}

#[test]
fn one_file_that_does_not_decrypt_leaves_all_as_they_were() {
    let project = Project::new();
    project.write("a", "1").write("b", "2").write("one", "one").write("two", "two");
    project.run("ansible-vault encrypt a --vault-id one && ansible-vault encrypt b --vault-id two").exits(0);
    let before = project.read("a");
    project.run("ansible-vault rekey a b --vault-id one --new-vault-id two").exits(1).complains("Failed to rekey 'b'");
    assert_eq!(project.read("a"), before);
}

#[test]
fn bash_completes_commands_and_flags() {
    let project = Project::new();
    project.write("try", "source <(churten completions bash)\nCOMP_WORDS=(churten \"$@\") COMP_CWORD=$#\n_churten churten \"${COMP_WORDS[-1]}\" \"${COMP_WORDS[-2]}\"\necho \"${COMPREPLY[*]}\"\n");
    assert_eq!(
        project.run("bash try pla; bash try playbook --start; bash try vault rek").stdout,
        "playbook\n--start-at-task\nrekey\n"
    );
    project.run("churten completions zsh").prints("#compdef churten");
    project.run("churten completions fish").prints("-l list-hosts");
}

#[test]
fn the_manual_has_a_page_for_each_command() {
    let project = Project::new();
    project.run("churten manual").exits(0).prints(".TH churten 1").prints("churten\\-playbook(1)");
    project.run("churten manual man1 && cat man1/churten-playbook.1").exits(0).prints("\\-\\-start\\-at\\-task");
}

#[test]
fn check_names_the_tasks_that_native_modules_hand_to_python_for_an_argument() {
    let declined = [
        "community.general.alternatives: {name: a, path: /bin/sh, family: b}",
        "blockinfile: {path: inventory, block: a, encoding: latin-1}",
        "lineinfile: {path: inventory, line: a, encoding: '{{ \"latin-1\" }}'}",
        "replace: {path: inventory, regexp: a, encoding: latin-1}",
        "find: {paths: ., contains: a, encoding: latin-1}",
        "get_url: {url: 'ftp://localhost:1/a', dest: a}",
        "get_url: {url: 'http://localhost:1/a', dest: a, ciphers: [a]}",
        "get_url: {url: 'http://localhost:1/a', dest: a, use_gssapi: true}",
        "git: {repo: a, dest: b, archive: c.tar}",
        "git: {repo: a, dest: b, separate_git_dir: c}",
        "git: {repo: a, dest: b, bare: true}",
        "git: {repo: a, dest: b, track_submodules: true}",
        "git: {repo: a, dest: b, verify_commit: true}",
        "hostname: {name: a, use: alpine}",
        "community.general.ini_file: {path: a, section: b, section_has_values: [{option: c}]}",
        "uri: {url: 'file:///absent'}",
        "uri: {url: 'http://localhost:1/', body_format: form-multipart, body: {a: b}}",
        "uri: {url: 'http://localhost:1/', src: inventory}",
        "uri: {url: 'http://localhost:1/', unix_socket: absent}",
        "user: {name: a, local: true}",
    ];
    for task in declined {
        // `uri` has no check mode, and the others must not change this machine even if they fail to decline.
        let project = Project::with_tasks("a", &format!("- {task}\n  check_mode: {}", !task.starts_with("uri")));
        project
            .run("churten check -i inventory play.yml")
            .exits(1)
            .prints("Runs through Python because of an argument");
        project.play("-v").exits(2).prints("runs through Python");
    }
    let covered = "- lineinfile: {path: a, line: b, encoding: UTF-8}\n- git: {repo: a, dest: b, bare: false}";
    Project::with_tasks("a", covered).run("churten check -i inventory play.yml").exits(0).omits("Python");
}
