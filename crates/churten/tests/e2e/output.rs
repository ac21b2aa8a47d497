//! What output promises: a host cannot steer the terminal, documents stay well formed, and secrets stay hidden.

use std::fs;

use crate::support::{Project, Terminal};

const EVERY_CALLBACK: [&str; 6] = ["default", "yaml", "debug", "minimal", "oneline", "json"];

/// Turns on every output that is a file.
const TO_FILES: &str = "ANSIBLE_LOG_PATH=out/log JUNIT_OUTPUT_DIR=out ANSIBLE_CALLBACK_TREE_DIR=out ANSIBLE_CALLBACKS_ENABLED=junit,tree,profile_tasks";
const FLAGS: &str = "-i inventory play.yml --diff --live --events out/events --trace out/trace --report out/page";

/// The screen and every file, by name, for each callback.
fn all_output(project: &Project, flags: &str) -> Vec<(String, String)> {
    let mut all = Vec::new();
    for callback in EVERY_CALLBACK {
        let ran = project.run(&format!("rm -rf out made; mkdir out; {TO_FILES} ANSIBLE_STDOUT_CALLBACK={callback} churten playbook {FLAGS} {flags}")).exits(0);
        all.push((callback.to_owned(), ran.stdout + &ran.stderr));
        let files: Vec<_> = fs::read_dir(project.path("out")).unwrap().map(|entry| entry.unwrap().path()).collect();
        assert_eq!(files.len(), 6);
        all.extend(
            files.iter().map(|file| (format!("{callback} {}", file.display()), fs::read_to_string(file).unwrap())),
        );
    }
    all
}

const STEERING: &str = r#"
- shell: printf 'a\033]0;title\007b\033[2Jc\rd\302\233e\010f\177' | tee /dev/stderr
  register: said
- name: "{{ said.stdout }}"
  debug: {msg: "{{ item }}"}
  loop: ["{{ said.stdout }}"]
- copy: {content: "{{ said.stdout }}", dest: made}
- {fail: {msg: "{{ said.stdout }}"}, ignore_errors: true}
- {command: "{{ said.stdout }}", ignore_errors: true}
- set_stats: {data: {said: "{{ said.stdout }}"}}
"#;

#[test]
fn no_control_character_from_a_host_reaches_any_output() {
    for (name, text) in all_output(&Project::with_tasks("a", STEERING), "-vvv") {
        assert_eq!(text.chars().find(|c| c.is_control() && !matches!(c, '\n' | '\t')), None, "{name}:\n{text}");
    }
}

#[test]
fn a_command_on_a_terminal_shows_control_characters_spelt_out() {
    let project = Project::with_tasks("a", "");
    let line = r#"churten adhoc -i inventory a -a "printf 'x\\033[2Jy'""#;
    Terminal::start(&project, line).finish().exits(0).prints(r"x\u001b[2Jy").omits("\x1b[2J");
}

const SECRETIVE: &str = r#"
- include_vars: vaulted.yml
- name: "Use {{ token }}"
  command: {argv: [echo, "{{ item }}"]}
  loop: ["{{ token }}", "{{ inline }}", "{{ quoted }}"]
- copy: {content: "{{ key }}", dest: made}
- {command: cat made}
- {fail: {msg: "{{ {token: quoted} }}"}, ignore_errors: true}
- {debug: {msg: "{{ {}[token] }}"}, ignore_errors: true}
- {shell: "echo {{ item }}; false", loop: ["{{ 'unl' + 'ogged' }}"], no_log: true, ignore_errors: true}
- {copy: {content: "{{ 'unl' + 'ogged' }}", dest: made}, no_log: true}
- {debug: {msg: "{{ {}['unl' + 'ogged'] }}"}, no_log: true, ignore_errors: true}
- {command: "echo {{ 'unl' + 'ogged' }}", no_log: true, retries: 1, delay: 0, until: false, ignore_errors: true}
- {include_tasks: empty.yml, loop: ["{{ 'unl' + 'ogged' }}"], no_log: true}
- debug: {var: ansible_become_password}
- set_stats: {data: {token: "{{ token }}"}}
"#;

#[test]
fn no_secret_reaches_any_output_at_any_verbosity() {
    let project = Project::with_tasks("a", SECRETIVE);
    project.write("password", "opensesame").write("become", "sudosecret").write("empty.yml", "[]");
    project.write("vaulted.yml", "token: t0ps3cret\nquoted: 'say \"xyzzy\" <é>'\nkey: \"firstline\\nsecondline\\n\"\n");
    project.run("churten vault encrypt --vault-id password vaulted.yml && churten vault encrypt_string --vault-id password -n inline plugh99 > inline.yml").exits(0);
    for (name, text) in all_output(&project, "-vvvv --vault-id password -e @inline.yml --become-password-file become") {
        for secret in
            ["opensesame", "sudosecret", "t0ps3cret", "xyzzy", "firstline", "secondline", "plugh99", "unlogged"]
        {
            assert!(!text.contains(secret), "{secret} is in {name}:\n{text}");
        }
    }
}

#[test]
fn json_and_junit_keep_awkward_text_as_text() {
    let awkward = "</error>]]> \"q\" 'a' & \\ \u{1} é";
    let project = Project::with_tasks("a", "- {name: '{{ text }}', fail: {msg: '{{ text }}'}}");
    project.write("text.json", serde_json::json!({ "text": awkward }).to_string());
    let line = "JUNIT_OUTPUT_DIR=out ANSIBLE_CALLBACKS_ENABLED=junit ANSIBLE_STDOUT_CALLBACK=json churten playbook -i inventory play.yml -e @text.json";
    let document = project.run(line).exits(2).json();
    assert_eq!(document["plays"][0]["tasks"][0]["hosts"]["a"]["msg"], awkward);
    let xml = project.run("cat out/play-*.xml").stdout;
    let xml = roxmltree::Document::parse(&xml).unwrap();
    let error = xml.descendants().find(|node| node.has_tag_name("error")).unwrap();
    assert!(error.attribute("message").unwrap().ends_with(&awkward.replace('\u{1}', "\\u0001")));
}

#[test]
fn a_closed_pipe_ends_the_run_quietly() {
    let project =
        Project::with_tasks("a", "- {command: sleep 0.1, loop: '{{ range(200) | list }}'}\n- command: touch reached");
    let ran =
        project.run("(churten playbook -i inventory play.yml --report page; echo $? > status) | head -n 1").exits(0);
    assert_eq!((&*ran.stderr, &*project.read("status")), ("", "141\n"));
    assert!(!project.path("reached").exists() && project.read("page").contains("stopped before its end"));
    project.write("inventory", "h[1:20000]");
    for line in [
        "inventory -i inventory --graph",
        "playbook -i inventory play.yml --list-hosts",
        "completions bash",
        "manual",
        "--help",
    ] {
        assert_eq!(project.run(&format!("churten {line} | true")).stderr, "", "{line}");
    }
}

#[test]
fn output_that_cannot_be_written_is_a_failure() {
    Project::with_tasks("a", "- debug:").play("> /dev/full").exits(1).complains("Could not write the output");
}

#[test]
fn the_log_has_what_the_screen_has_without_colours() {
    let project = Project::with_tasks("a", "- debug: {msg: hello}");
    project.write("ansible.cfg", "[defaults]\nlog_path = run.log\nforce_color = true\n");
    project.play("--limit a,nobody").exits(0).prints("\x1b[0;32mok: [a]");
    project.play("").exits(0);
    let log = project.read("run.log");
    assert!(log.contains(" n=ansible WARNING| [WARNING]: Could not match") && !log.contains('\x1b'), "{log}");
    assert_eq!(log.matches(" n=ansible INFO| ok: [a] => {\n    \"msg\": \"hello\"\n}\n").count(), 2, "{log}");
    project
        .run("ANSIBLE_LOG_PATH=missing/log churten playbook -i inventory play.yml")
        .exits(0)
        .complains("missing/log' is not writeable");
}
