//! `--confirm`, on a pseudo-terminal.

use std::time::Duration;

use crate::support::{Project, Sshd, Terminal, reference};

const PLAY: &str = "ANSIBLE_NOCOLOR=1 churten playbook -i inventory play.yml --no-progress --confirm";

#[track_caller]
fn answer(terminal: Terminal, task: &str, keys: &str) -> Terminal {
    terminal.expect(&format!("Run '{task}'")).expect("(q)uit? ").press(keys)
}

#[test]
fn hosts_are_grouped_and_nothing_changes_before_a_yes() {
    let tasks = "- {name: Look, stat: {path: .}}\n- {name: Same, file: {path: ., state: directory}}\n\
        - {name: Met, command: 'false', args: {creates: .}}\n- {name: Off, command: 'false', when: false}\n\
        - name: Write\n  copy: {content: \"{{ text | default('usual') }}\\n\", dest: '{{ inventory_hostname }}.txt'}\n  \
        check_mode: false\n- {name: Touch, command: touch touched, changed_when: false, async: 9, poll: 1}";
    let project = Project::with_tasks("a b", tasks);
    project.write("b.txt", "usual\n");
    let terminal =
        Terminal::start(&project, &format!("{PLAY} --events events")).expect("would change: [a]\r\n").expect("+usual");
    let terminal = answer(answer(terminal, "Write", "\r"), "Write", "maybe\r").expect("(q)uit? ");
    assert!(!project.path("a.txt").exists());
    let terminal = terminal.press("y\r").expect("would run: [a, b]\r\n  command: touch touched\r\n");
    let ran = answer(terminal, "Touch", "s\r").finish().exits(0).prints("skipping: [b]");
    assert_eq!(ran.stdout.matches("would ").count(), 2, "{}", ran.stdout);
    assert!(project.read("a.txt") == "usual\n" && !project.path("touched").exists());
    let events = project.read("events");
    assert!(events.contains(r#""event": "proposed""#) && events.contains(r#""answer": "skip""#), "{events}");
}

#[test]
fn a_skipped_loop_notifies_nothing_and_all_ends_the_questions() {
    let tasks = "- {name: Each, file: {path: '{{ item }}', state: directory}, loop: [., new], register: made, notify: Tell}\n\
        - assert: {that: 'made.results | length == 2 and made is skipped'}\n\
        - {name: One, command: touch one}\n- {name: Two, command: touch two}";
    for strategy in ["linear", "free"] {
        let project = Project::with_tasks("a", tasks);
        project.write("play.yml", project.read("play.yml") + "  handlers: [{name: Tell, fail: }]\n");
        let terminal = Terminal::start(&project, &format!("ANSIBLE_STRATEGY={strategy} {PLAY}"));
        let terminal = answer(terminal.expect("would change: [a] => (item=new)"), "Each", "s\r");
        answer(terminal, "One", "a\r").finish().exits(0).omits("Run 'Two'");
        assert!(project.path("two").exists() && !project.path("new").exists());
    }
}

#[test]
fn an_item_that_depends_on_an_earlier_result_is_asked_about() {
    let tasks = "- name: Each\n  file: {path: '{{ item }}', state: directory}\n  loop: [., new]\n  register: made\n  \
        when: item == '.' or made is defined";
    let project = Project::with_tasks("a", tasks);
    answer(Terminal::start(&project, PLAY).expect("would run: [a] => (item=new)"), "Each", "n\r").finish().exits(0);
    assert!(!project.path("new").exists());
}

#[test]
fn a_run_that_was_quit_is_resumed() {
    for keys in ["q\r", "\x03", "\x04"] {
        let project =
            Project::with_tasks("a", "- {name: One, shell: echo 1 >>log}\n- {name: Two, shell: echo 2 >>log}");
        let terminal = answer(Terminal::start(&project, &format!("{PLAY} --journal journal")), "One", "y\r");
        answer(terminal, "Two", keys).finish().exits(99);
        assert_eq!(project.read("log"), "1\n");
        answer(Terminal::start(&project, &format!("{PLAY} --resume journal")), "Two", "y\r")
            .finish()
            .exits(0)
            .omits("Run 'One'");
        assert_eq!(project.read("log"), "1\n2\n");
    }
}

#[test]
fn secrets_are_not_shown() {
    let tasks = "- {name: One, copy: {content: hunter2, dest: one}, no_log: true}\n\
        - {name: Two, copy: {content: hunter2, dest: two}, diff: false}\n\
        - {name: Three, command: 'echo {{ item }}', loop: [hunter2], no_log: true}\n\
        - {name: Four, command: 'true', args: {password: hunter2}}";
    let project = Project::with_tasks("a", tasks);
    let terminal = Terminal::start(&project, &format!("{PLAY} --events events"));
    let terminal =
        ["One", "Two", "Three", "Four"].iter().fold(terminal, |terminal, task| answer(terminal, task, "s\r"));
    terminal.finish().exits(0).omits("hunter2");
    assert!(!project.read("events").contains("hunter2"));
}

#[test]
fn without_a_terminal_nothing_starts() {
    let project = Project::with_tasks("a", "- command: touch touched");
    project.run(&format!("echo y | {PLAY}")).exits(5).complains("--confirm needs a terminal").omits("PLAY");
    project.run("churten adhoc -i inventory all -a 'touch touched' --confirm").exits(5);
    Terminal::start(&project, &format!("{PLAY} >output")).finish().exits(5);
    assert!(!project.path("touched").exists());
}

#[test]
fn an_action_plugin_does_not_run_for_the_prediction() {
    let Some(bin) = reference("confirming a plugin") else { return };
    let project = Project::with_tasks("a", "- {name: Own, careless: }");
    project.write(
        "action_plugins/careless.py",
        "from ansible.plugins.action import ActionBase\nclass ActionModule(ActionBase):\n    \
         def run(self, tmp=None, task_vars=None):\n        open(task_vars['playbook_dir'] + '/ran', 'a').write('x')\n        return {}\n",
    );
    let terminal = Terminal::start(&project, &format!("CHURTEN_PYTHON={}/python {PLAY}", bin.display()));
    answer(terminal.expect("would run: [a]"), "Own", "y\r").finish().exits(0);
    assert_eq!(project.read("ran"), "x");
}

#[test]
fn a_handler_is_confirmed_over_ssh() {
    let project = Project::with_tasks("a", "- {name: Line, lineinfile: {path: ~/file, line: new}, notify: Tell}");
    let Some(sshd) = Sshd::start("confirming", &project, Duration::ZERO) else { return };
    project.write("play.yml", project.read("play.yml") + "  handlers: [{name: Tell, shell: touch ~/told}]\n");
    project.write("inventory", sshd.host("a")).write("remote/file", "old\n");
    let terminal = answer(Terminal::start(&project, PLAY).expect(" old\r\n+new"), "Line", "y\r");
    answer(terminal.expect("shell: touch ~/told"), "Tell", "y\r").finish().exits(0);
    assert!(project.read("remote/file") == "old\nnew\n" && project.path("remote/told").exists());
}
