//! `--journal` and `--resume`, and the warning about handlers that did not run.

use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;
use std::time::Duration;

use crate::support::{Project, Ran, Sshd, Terminal, wait_until};

/// `LOG x` stands for a command that adds a word to the host's log. `GATE` fails on a host until `open` is called.
fn expand(text: &str) -> String {
    text.replace("LOG ", "shell: exec >>{{ playbook_dir }}/{{ inventory_hostname }}.log; echo ")
        .replace("GATE", "command: test ! -e {{ playbook_dir }}/{{ inventory_hostname }}.closed")
}

const HANDLERS: &str = "  handlers:\n    - name: Restart\n      LOG restart\n";

/// The gate is closed for the hosts in `closed`.
fn project(hosts: &str, closed: &str, tasks: &str) -> Project {
    let project = Project::with_tasks(hosts, &expand(tasks));
    project.write("play.yml", project.read("play.yml") + &expand(HANDLERS));
    for host in closed.split_whitespace() {
        project.write(&format!("{host}.closed"), "");
    }
    project
}

fn open(project: &Project) {
    project.run("rm *.closed").exits(0);
}

#[track_caller]
fn edit(project: &Project, file: &str, old: &str, new: &str) {
    let text = project.read(file);
    assert!(text.contains(&expand(old)), "{text}");
    project.write(file, text.replacen(&expand(old), &expand(new), 1));
}

fn log(project: &Project, host: &str) -> String {
    project.read(&format!("{host}.log")).split_whitespace().collect::<Vec<_>>().join(" ")
}

fn start(project: &Project) -> Ran {
    project.play("--journal journal")
}

fn resume(project: &Project) -> Ran {
    project.play("--resume journal")
}

#[test]
fn handlers_that_did_not_run_are_named() {
    let project = project("a b c", "a c", "- LOG one\n  notify: Restart\n- GATE");
    project.play("").exits(2).complains("The handler 'Restart' was notified and did not run on a, c.");
    project.play("--force-handlers").exits(2).omits("did not run");
    open(&project);
    project.play("").exits(0).omits("did not run");
    edit(&project, "play.yml", "GATE", "meta: end_play");
    project.play("").exits(0).complains("did not run on a, b, c.");
    edit(
        &project,
        "play.yml",
        "meta: end_play",
        "set_fact: {ansible_connection: ssh, ansible_ssh_executable: 'false'}",
    );
    project.play("").exits(4).complains("did not run on a, b, c.");
}

#[test]
fn variables_facts_groups_includes_and_handlers_come_back() {
    let tasks = "
- setup: {gather_subset: min}
- set_fact: {token: '{{ 1000000000 | random }}', moment: '{{ now() }}'}
- copy: {content: '{{ token }}', dest: token}
  notify: Restart
  register: copied
- group_by: {key: chosen}
- add_host: {name: extra, colour: blue}
- LOG {{ lookup('pipe', 'echo call >>calls; echo first') }}
- include_tasks: inner.yml
  loop: [x, y]
- assert:
    that:
      - token | string == lookup('file', 'token')
      - moment.year > 2000 and copied is changed and ansible_facts.system is defined
      - groups.chosen == ['a'] and hostvars.extra.colour == 'blue'";
    let project = project("a", "a", tasks);
    project.write("inner.yml", expand("- LOG {{ item }}\n- GATE\n  when: item == 'y'\n- LOG {{ item }}-end"));
    start(&project).exits(2);
    assert_eq!(project.path("journal").metadata().unwrap().permissions().mode() & 0o777, 0o600);
    resume(&project).exits(2);
    open(&project);
    project.play("--resume journal --events events --report page").exits(0).prints("changed: [a] (replayed)");
    assert_eq!(log(&project, "a"), "first x x-end y y-end restart");
    assert_eq!(project.read("calls"), "call\n");
    assert!(project.read("events").contains(r#""replayed": true"#));
    assert!(project.read("page").contains("11 results replayed from a journal"));
    resume(&project).exits(0);
    assert_eq!(log(&project, "a"), "first x x-end y y-end restart");
}

#[test]
fn only_the_items_that_failed_run_again() {
    for vars in ["{}", "{churten_loop_forks: 2}"] {
        let tasks = format!(
            "- LOG {{{{ item }}}}; test {{{{ item }}}} != bad\n  loop: [p, bad, q, p]\n  register: all\n  vars: {vars}\n\
             - assert: {{that: \"all.results | map(attribute='item') | join == 'newpgoodqp'\"}}"
        );
        let project = project("a", "", &tasks);
        start(&project).exits(2);
        project.write("a.log", "");
        edit(&project, "play.yml", "[p, bad,", "[new, p, good,");
        resume(&project).exits(0);
        assert!(["new good", "good new"].contains(&&*log(&project, "a")), "{}", log(&project, "a"));
    }
}

#[test]
fn items_that_left_the_host_alone_take_up_the_mend() {
    let tasks = "- set_fact: {all: '{{ all | default(1) * 2 // item }}'}\n  loop: [1, 0]\n\
        - LOG {{ item }}{{ all }}; test {{ item }} != q\n  loop: [o, p, q]\n  when: item != 'o'";
    let project = project("a", "", tasks);
    start(&project).exits(2);
    edit(&project, "play.yml", "* 2 // item", "* 3");
    resume(&project).exits(2);
    edit(&project, "play.yml", "item != 'o'", "item != 'q'");
    resume(&project).exits(0).complains("Items that it had finished on a host do not run again.");
    assert_eq!(log(&project, "a"), "p9 q9 o9");
}

#[test]
fn items_that_missed_a_mended_variable_get_a_warning() {
    let project = project("a", "", "- LOG {{ item }}{{ most }}; test {{ item }} -le {{ most }}\n  loop: [1, 2]");
    project.play("--journal journal -e most=1").exits(2);
    project.play("--resume journal -e most=1").exits(2).omits("was mended");
    project.play("--resume journal -e most=2").exits(0).complains("The task 'shell' was mended.");
    assert_eq!(log(&project, "a"), "11 21 21 22");
}

#[test]
fn the_items_of_a_removed_task_are_not_taken_for_anothers() {
    let project =
        project("a", "", "- LOG 1{{ item }}; test {{ item }} = p\n  loop: [p, q]\n- LOG 2{{ item }}\n  loop: [p, q]");
    start(&project).exits(2);
    edit(&project, "play.yml", "- LOG 1{{ item }}; test {{ item }} = p\n      loop: [p, q]\n    ", "");
    resume(&project).exits(0);
    assert_eq!(log(&project, "a"), "1p 1q 2p 2q");
}

#[test]
fn finished_batches_and_tasks_run_once_are_not_repeated() {
    let project = project("a b c d e", "c", "- LOG one\n- GATE\n- LOG once\n  run_once: true\n- LOG two");
    edit(&project, "play.yml", "  tasks:", "  serial: 2\n  tasks:");
    start(&project).exits(2);
    open(&project);
    resume(&project).exits(0);
    let logs = ["a", "b", "c", "d", "e"].map(|host| log(&project, host));
    assert_eq!(logs, ["one once two", "one two", "one two", "one once two", "one once two"]);
}

#[test]
fn a_shuffled_play_keeps_its_order() {
    let project = project("a b c d e f g h", "a", "- GATE");
    edit(&project, "play.yml", "  tasks:", "  order: shuffle\n  tasks:");
    start(&project).exits(2);
    open(&project);
    resume(&project).exits(0);
}

#[test]
fn each_kind_of_failure_is_taken_up_at_its_place() {
    for (tasks, of_a, of_b) in [
        ("- block:\n  - LOG 1\n  - GATE\n  - LOG 2\n  always:\n  - LOG always", "1 always 2 always", "1 2 always"),
        ("- block:\n  - LOG 1; false\n  rescue:\n  - LOG 2\n  - GATE\n  - LOG 3", "1 2 3", "1 2 3"),
        ("- block:\n  - LOG 1\n  - GATE\n  - LOG 2\n  rescue:\n  - LOG told\n  - fail:", "1 told 2", "1 2"),
        ("- LOG 1; false\n  ignore_errors: true\n- GATE\n- LOG 2", "1 2", "1 2"),
        (
            "- any_errors_fatal: true\n  block:\n  - LOG 1\n  - GATE\n  - LOG 2\n  always:\n  - LOG always",
            "1 always 2 always",
            "1 always 2 always",
        ),
        (
            "- block:\n  - LOG 0; false\n  rescue:\n  - LOG 1\n- any_errors_fatal: true\n  block:\n  - GATE\n  - LOG 2\n  \
             rescue:\n  - fail:",
            "0 1 2",
            "0 1 2",
        ),
        (
            "- LOG 1\n- until: gate is success\n  retries: 1\n  delay: 0\n  block:\n  - LOG try\n  \
             - GATE\n    register: gate\n    ignore_errors: true",
            "1 try try try",
            "1 try",
        ),
        (
            "- block:\n  - include_vars: \"{{ 'absent' if (inventory_hostname ~ '.closed') is exists else 'empty.yml' }}\"\n  - LOG 1\n  always:\n  - LOG always",
            "always 1 always",
            "1 always",
        ),
    ] {
        let project = project("a b", "a", tasks);
        project.write("empty.yml", "{}");
        start(&project).exits(2);
        open(&project);
        resume(&project).exits(0);
        assert_eq!([log(&project, "a"), log(&project, "b")], [of_a, of_b], "{tasks}");
    }
}

const EDITED: &str = "
- include_vars: vars.yml
- name: First
  LOG {{ early }}{{ hostvars.b.colour }}{{ optional | default('') }}
- name: Render
  template: {src: page.j2, dest: '{{ inventory_hostname }}.page'}
- name: Gate
  GATE
- name: Last
  LOG {{ late }}";

fn project_to_edit() -> Project {
    let project = project("a b", "a", EDITED);
    project.write("vars.yml", "early: 1\nlate: 2\n").write("page.j2", "one").write("host_vars/b.yml", "colour: red");
    start(&project).exits(2);
    open(&project);
    project
}

#[test]
fn a_change_before_the_failure_is_refused_by_name() {
    for (file, old, new, message) in [
        ("play.yml", "{{ early }}", "{{ early }}!", "the task 'First' has changed since "),
        ("play.yml", "  tasks:", "  environment: {A: b}\n  tasks:", "the task 'First' has changed"),
        ("play.yml", "- name: Render", "- {name: New, debug: }\n    - name: Render", "the task 'New' is new"),
        ("play.yml", "- name: Render\n      template", "#", "the task 'Render', which "),
        ("vars.yml", "early: 1", "early: 3", "the variable 'early' has changed"),
        ("vars.yml", "late", "optional: 1\nlate", "the variable 'optional' has changed"),
        ("host_vars/b.yml", "red", "blue", "the variable 'colour' of b has changed"),
        ("page.j2", "one", "two", "page.j2 has changed"),
        ("inventory", "b ", "c\nb ", "the play 'all' now also has c"),
        ("inventory", "a ansible_connection=local", "a ansible_connection=ssh", "'ansible_connection' has changed"),
    ] {
        let project = project_to_edit();
        let journal = project.read("journal");
        edit(&project, file, old, new);
        resume(&project).exits(1).complains(message);
        assert_eq!([log(&project, "a"), project.read("journal")], ["1red".into(), journal]);
    }
    let project = project_to_edit();
    project.play("--resume journal -e early=3").exits(1).complains("the variable 'early'");
    project.play("--resume journal --check").exits(1).complains("--check was 'off' and is now 'on'");
    project.play("--resume journal --limit a").exits(1).complains("no longer has b");
    project.play("--resume journal --diff -v").exits(0);
}

#[test]
fn the_failed_task_and_all_after_it_may_be_mended() {
    for (file, old, new, of_a, warning) in [
        ("play.yml", "GATE", "LOG mended", "1red mended 2", "The task 'Gate' has changed. It did not run for b"),
        ("play.yml", "- name: Gate", "- name: New\n      LOG new\n    - name: Gate", "1red new 2", "'New' is new."),
        ("play.yml", "- name: Last", "- LOG new\n    - name: Last", "1red new 2", "'shell' is new."),
        ("play.yml", "name: Last", "name: Renamed", "1red 2", "'Last' has changed."),
        ("play.yml", "- name: Gate\n      GATE", "", "1red 2", ""),
        ("play.yml", "- name: First", "# A comment.\n\n    - name: 'First'", "1red 2", ""),
        ("vars.yml", "late: 2", "late: 3", "1red 3", "'Last' reads the variable 'late', which has changed."),
    ] {
        let project = project_to_edit();
        edit(&project, file, old, new);
        for _ in 0..2 {
            resume(&project).exits(0).complains(warning);
            assert_eq!([log(&project, "a"), log(&project, "b")], [of_a, "1red 2"], "{new}");
        }
    }
}

#[test]
fn cached_facts_do_not_get_in_the_way() {
    let project = project("a", "a", "- LOG {{ ansible_facts.system | length > 0 }}\n- GATE");
    edit(&project, "play.yml", "gather_facts: false", "gather_subset: [min]");
    project.write(
        "ansible.cfg",
        "[defaults]\ngathering = smart\nfact_caching = jsonfile\nfact_caching_connection = cache",
    );
    start(&project).exits(2);
    open(&project);
    resume(&project).exits(0);
    assert_eq!(log(&project, "a"), "True");
}

#[test]
fn facts_that_hold_a_password_are_gathered_again() {
    let project =
        project("a", "a", "- setup: {gather_subset: min}\n- LOG {{ ansible_facts.system | length > 0 }}\n- GATE");
    let play = |flag| {
        let line = "churten playbook -i inventory play.yml --become-password-file password";
        project.write("password", "letmein").run(&format!("SAME=letmein {line} {flag} journal"))
    };
    play("--journal").exits(2);
    assert!(!project.read("journal").contains("letmein"));
    open(&project);
    play("--resume").exits(0).complains("no vault key: 'setup' on a");
    assert_eq!(log(&project, "a"), "True");
}

#[test]
fn the_same_answer_to_a_prompt_gets_the_same_hash() {
    let project = project(
        "a",
        "a",
        "- copy: {content: '{{ word }}', dest: one}\n- GATE\n- copy: {content: '{{ word }}', dest: two}",
    );
    edit(&project, "play.yml", "  tasks:", "  vars_prompt: [{name: word, encrypt: sha512_crypt}]\n  tasks:");
    let play = |flag, typed| {
        let terminal = Terminal::start(&project, &format!("churten playbook -i inventory play.yml {flag} journal"));
        terminal.expect("word: ").press(typed).finish()
    };
    play("--journal", "hunter2\r").exits(2);
    open(&project);
    play("--resume", "another\r").exits(1).prints("the variable 'word' has changed");
    play("--resume", "hunter2\r").exits(0);
    assert_eq!(project.read("one"), project.read("two"));
    assert!(!project.read("journal").contains("hunter2"));
}

#[test]
fn over_ssh_a_task_that_the_debugger_redid_counts_as_finished() {
    let project = project(
        "a",
        "a",
        "- LOG {{ word }}; test {{ word }} = good\n  vars: {word: bad}\n  debugger: on_failed\n- GATE",
    );
    let Some(sshd) = Sshd::start("the debugger", &project, Duration::ZERO) else { return };
    project.write("inventory", sshd.host("a"));
    let mut terminal = Terminal::start(&project, "churten playbook -i inventory play.yml --journal journal");
    for line in ["task_vars['word'] = 'good'\r", "redo\r"] {
        terminal = terminal.expect("(debug)> ").press(line).expect("\n");
    }
    terminal.finish().exits(2);
    open(&project);
    resume(&project).exits(0);
    assert_eq!(log(&project, "a"), "bad good");
}

const SECRETS: &str = "
- name: Hidden
  LOG hidden; true hunter2
  no_log: true
  notify: Restart
- name: Registered
  shell: echo registered >>a.log; cat secret
  no_log: true
  register: said
- LOG {{ said.stdout | length }}
- set_fact: {made: \"{{ lookup('password', 'password.txt') }}\"}
  no_log: true
- add_host: {name: extra, ansible_password: letmein}
- GATE
- assert: {that: said.stdout == 'swordfish'}";

#[test]
fn without_a_key_a_secret_result_is_left_out() {
    let project = project("a", "a", SECRETS);
    project.write("secret", "swordfish");
    start(&project).exits(2).complains("'Registered' is secret");
    let journal = project.read("journal");
    for secret in ["hunter2", "swordfish", "letmein", project.read("password.txt").trim()] {
        assert!(!journal.contains(secret), "{secret} is in {journal}");
    }
    open(&project);
    project.write("secret", "another");
    resume(&project).exits(1).complains("the variable 'said' has changed");
    project.write("secret", "swordfish");
    resume(&project).exits(0).complains("no vault key: 'Registered' on a; 'set_fact' on a; 'add_host' on a.");
    assert_eq!(log(&project, "a"), "hidden registered 9 registered registered restart");
}

#[test]
fn with_a_key_the_journal_is_encrypted() {
    let project = project("a", "a", &format!("- debug: {{msg: '{{{{ vaulted }}}}'}}{SECRETS}"));
    project.write("secret", "swordfish").write("key", "first-key").write("other", "other-key");
    project.run("churten vault encrypt_string --vault-id key -n vaulted tiger >vars.yml").exits(0);
    project.play("--journal journal --vault-id key -e @vars.yml").exits(2).omits("is secret");
    let journal = project.read("journal");
    assert!(["swordfish", "tiger", "Registered", "stdout"].iter().all(|word| !journal.contains(word)), "{journal}");
    open(&project);
    for key in ["", "--vault-id other"] {
        project.play(&format!("--resume journal -e @vars.yml {key}")).exits(1).complains("cannot be decrypted");
    }
    project.play("--resume journal --vault-id key -e @vars.yml -vvv").exits(0).omits("tiger").omits("swordfish\"");
    assert_eq!(log(&project, "a"), "hidden registered 9 restart");
}

#[test]
fn a_file_that_is_not_fit_is_refused_and_kept() {
    let project = project("a", "a", "- LOG one\n- GATE");
    project.play("--journal play.yml").exits(1).complains("is not a journal, so it is not replaced");
    project.play("--journal /dev/null").exits(1).complains("not a regular file");
    project.play("--journal absent/journal").exits(1).complains("Could not write the journal");
    project.play("--resume play.yml").exits(1).complains("is not a journal");
    resume(&project).exits(1).complains("Could not read the journal");
    start(&project).exits(2);
    start(&project).exits(1).complains("a run that did not finish");
    open(&project);
    let journal = project.read("journal");
    project.write("copy", journal.replacen(":1,", ":2,", 1)).play("--resume copy").exits(1).complains("has format 2");
    project
        .write("copy", journal.replacen("\"item\"", "", 1))
        .play("--resume copy")
        .exits(1)
        .complains("damaged at copy:");
    for saved in [journal.replace('\n', "\r\n"), format!("\u{feff}{}", journal.trim_end()), format!("{journal}{{\"ho")]
    {
        project.write("copy", saved).play("--resume copy").exits(0);
    }
    project.play("--resume journal --journal new").exits(0);
    assert_eq!([log(&project, "a"), project.read("journal")], ["one".into(), journal]);
    project.play("--journal new").exits(0);
}

/// The task waits until the test has struck.
const SLOW: &str = "- LOG one\n- name: Slow\n  LOG slow; while test -e {{ playbook_dir }}/a.closed; do sleep 0.05; done\n  \
    changed_when: 1 > 2\n  notify: Restart\n- LOG two";

fn run_until_slow(project: &Project) -> std::process::Child {
    let mut command = project.command("exec churten playbook -i inventory play.yml --journal journal");
    let child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    wait_until("the slow task runs", || project.path("a.log").exists() && log(project, "a") == "one slow");
    child
}

#[test]
fn after_a_kill_a_person_is_asked_about_the_task_that_may_have_run() {
    for signal in ["KILL", "INT"] {
        let project = project("a", "a", SLOW);
        let mut child = run_until_slow(&project);
        resume(&project).exits(1).complains("Another run is using the journal");
        project.run(&format!("kill -{signal} {}", child.id())).exits(0);
        child.wait().unwrap();
        open(&project);
        let ask = || {
            Terminal::start(&project, "churten playbook -i inventory play.yml --resume journal").expect("'Slow' on a")
        };
        ask().expect("(y/N) ").press("\r").finish().exits(1).omits("PLAY");
        ask().expect("(y/N) ").press("y\r").finish().exits(0);
        assert_eq!(log(&project, "a"), "one slow slow two restart");
    }
}

#[test]
fn over_ssh_a_lost_link_needs_a_flag_and_a_host_never_reached_does_not() {
    let project = project("a", "a", SLOW);
    let Some(sshd) = Sshd::start("resuming", &project, Duration::ZERO) else { return };
    project.write("inventory", sshd.host("a"));
    project.play("--journal never -e ansible_ssh_executable=false").exits(4);
    let mut child = run_until_slow(&project);
    sshd.cut();
    assert_eq!(child.wait().unwrap().code(), Some(4));
    open(&project);
    resume(&project).exits(1).complains("may have run: 'Slow' on a").complains("--rerun-unanswered");
    project.play("--resume journal --rerun-unanswered").exits(0);
    assert_eq!(log(&project, "a"), "one slow slow two restart");
    let logins = sshd.logins();
    resume(&project).exits(0);
    assert_eq!(sshd.logins(), logins);
    project.play("--resume never").exits(0);
}

#[test]
fn a_password_that_no_login_has_needed_is_not_in_the_journal() {
    let project = Project::with_tasks("a", "- command: echo {{ ansible_become_password }}");
    project.write("group_vars/all.yml", "ansible_become_password: opensesame").play("--journal journal").exits(0);
    assert!(!String::from_utf8_lossy(&std::fs::read(project.path("journal")).unwrap()).contains("opensesame"));
}
