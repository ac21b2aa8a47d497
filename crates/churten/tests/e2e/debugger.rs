//! The task debugger, on a pseudo-terminal.

use crate::support::{Project, Terminal};

const PLAY: &str = "churten playbook -i inventory play.yml --no-progress";

/// Types a line once the prompt is there. What is typed earlier would reach the terminal before the editor has it.
fn enter(terminal: Terminal, line: &str) -> Terminal {
    terminal.expect("(debug)> ").press(&format!("{line}\r")).expect("\n")
}

fn project_of_the_manual() -> Project {
    let project = Project::new();
    project.write("inventory", "web1 ansible_connection=local greeting=hi\n").write(
        "play.yml",
        "- hosts: all\n  gather_facts: false\n  debugger: on_failed\n  vars:\n    greeting: helo\n  tasks:\n    \
         - name: Greet\n      command: test {{ greeting }} = hello\n",
    );
    project
}

#[test]
fn the_example_of_the_manual_works() {
    let project = project_of_the_manual();
    let terminal = Terminal::start(&project, PLAY).expect("FAILED!").expect("[web1] TASK: Greet ");
    let terminal = enter(terminal, "p result.cmd | join(' ')").expect("'test helo = hello'");
    let terminal = enter(terminal, "explain greeting").expect("greeting = \"helo\"");
    let terminal = terminal.expect("set by play vars (play.yml:5): \"helo\"").expect("beats  inventory");
    let terminal = enter(enter(terminal, "task_vars['greeting'] = 'hello'"), "redo");
    terminal.expect("changed: [web1]").finish().exits(0).prints("failed=0").prints("ok=1");
}

#[test]
fn arguments_change_for_one_host_and_the_last_result_is_registered() {
    let tasks = "- {command: {cmd: 'false', chdir: /absent}, register: ran, debugger: on_failed}\n\
        - debug: {msg: 'got {{ ran.stdout }}'}";
    let project = Project::with_tasks("a b", tasks);
    let terminal = enter(Terminal::start(&project, PLAY).expect("[a] TASK: command"), "del(task.args['chdir'])");
    let terminal = enter(terminal, "task.args['cmd'] = 'echo {{ inventory_hostname }}!'");
    let terminal = enter(terminal, "r").expect("changed: [a]").expect("[b] TASK: command");
    let terminal = enter(terminal, "p task.args").expect("{'cmd': 'false', 'chdir': '/absent'}");
    let terminal = enter(terminal, "task.args.cmd = 'true'");
    let terminal = enter(enter(terminal, "u"), "p task.args['cmd']").expect("'false'");
    enter(terminal, "c").expect("got a!").finish().exits(2).prints("failed=1");
}

#[test]
fn names_are_completed_and_mistakes_are_explained() {
    let tasks = "- set_fact: {settings: {colour: blue}}\n- {debug: , debugger: always}";
    let project = Project::with_tasks("a", tasks);
    let terminal = enter(Terminal::start(&project, PLAY), "p sett\t.col\t | upper").expect("'BLUE'");
    let terminal = enter(terminal, "\x1b[A | length").expect("4\r\n");
    let terminal =
        enter(terminal, "p task_vars['settings'], host.name, host.vars.ansible_connection, result._result.msg");
    let terminal = terminal.expect("[{'colour': 'blue'}, 'a', 'local', 'Hello world!']");
    let terminal = enter(terminal, "explain settings").expect("set by set_fact or register");
    let terminal = enter(terminal, "setings").expect("*** ").expect("Did you mean 'settings'?");
    let terminal = enter(terminal, "import os").expect("evaluates Jinja, not Python");
    let terminal = enter(terminal, "p task_vars").expect("'inventory_hostname': 'a',");
    enter(terminal, "continue").finish().exits(0);
}

#[test]
fn each_trigger_stops_where_ansible_stops() {
    let tasks = "- {name: Passes, debug: }\n\
        - {name: Skipped, debug: , when: false, debugger: on_skipped}\n\
        - {name: Ignored, fail: , ignore_errors: true}\n\
        - {name: Lost, ping: , vars: {ansible_connection: ssh, ansible_ssh_executable: 'false'}, ignore_unreachable: true}\n\
        - {block: [{name: Never, fail: , debugger: never}], rescue: [{name: Fails, fail: }]}";
    let project = Project::with_tasks("a", tasks);
    for (settings, stops) in [
        ("", &["Skipped"][..]),
        ("ANSIBLE_STRATEGY=debug", &["Skipped", "Lost", "Fails"]),
        ("ANSIBLE_ENABLE_TASK_DEBUGGER=1 ANSIBLE_STRATEGY=free", &["Skipped", "Lost", "Fails"]),
        (
            "ANSIBLE_ENABLE_TASK_DEBUGGER=1 ANSIBLE_TASK_DEBUGGER_IGNORE_ERRORS=0",
            &["Skipped", "Ignored", "Lost", "Fails"],
        ),
    ] {
        let mut terminal = Terminal::start(&project, &format!("{settings} {PLAY}"));
        for name in stops {
            terminal = enter(terminal.expect(&format!("[a] TASK: {name} ")), "c");
        }
        terminal.finish().exits(2);
    }
}

#[test]
fn quitting_ends_the_run_with_ansibles_status() {
    let project = Project::with_tasks("a", "- {debug: , debugger: always}\n- {name: Later, debug: }");
    for keys in ["q\r", "\x03", "\x04"] {
        let terminal = Terminal::start(&project, PLAY).expect("(debug)> ").press(keys);
        terminal.finish().exits(99).prints("User interrupted execution").omits("Later");
    }
}

#[test]
fn what_no_log_hides_stays_hidden() {
    let project = Project::with_tasks("a", "- {command: echo hunter2, no_log: true, debugger: always}");
    let terminal = enter(enter(Terminal::start(&project, PLAY), "p task.args"), "p result").expect("censored");
    enter(enter(enter(terminal, "u"), "p task.args"), "c").finish().exits(0).omits("hunter2");
}

#[test]
fn with_no_terminal_the_run_goes_on() {
    let project = project_of_the_manual();
    // The input never ends, since the run itself holds the pipe's other end.
    let ran = project.run(&format!("mkfifo input && {PLAY} <>input"));
    ran.exits(2).complains("standard input is not a terminal").prints("failed=1").omits("(debug)");
}

#[test]
fn a_wrong_keyword_fails_the_task() {
    let project = Project::with_tasks("a", "- {debug: , debugger: sometimes}");
    project.play("").exits(2).prints("'sometimes' is not a valid value for debugger");
}
