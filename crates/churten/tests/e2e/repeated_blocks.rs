//! Blocks with a loop, and blocks and includes with retries.

use std::time::{Duration, Instant};

use crate::support::{Project, Ran, Sshd, reference};

/// `LOG x` in the tasks stands for a command that adds a line to the host's log, and `COUNT` for that log's length.
fn expand(tasks: &str) -> String {
    tasks
        .replace("LOG ", "shell: exec >>{{ inventory_hostname }}.log; echo ")
        .replace("COUNT", "$(wc -l <{{ inventory_hostname }}.log)")
}

fn project(hosts: &str, tasks: &str) -> Project {
    Project::with_tasks(hosts, &expand(tasks))
}

fn log(project: &Project, host: &str) -> String {
    project.read(&format!("{host}.log")).split_whitespace().collect::<Vec<_>>().join(" ")
}

fn recap(ran: &Ran, host: &str) -> String {
    let line = ran.stdout.lines().rfind(|line| line.starts_with(&format!("{host} "))).unwrap();
    line.split_whitespace().filter(|word| word.contains('=') && !word.ends_with("=0")).collect::<Vec<_>>().join(" ")
}

#[test]
fn a_looped_block_does_what_a_looped_include_does() {
    let block = "
  block:
    - LOG {{ index }}{{ name }}{{ ansible_loop.last }}
    - fail:
      when: name == 'y'
    - LOG end
  rescue:
    - LOG rescue-{{ name }}
    - fail:
      when: inventory_hostname == 'b'
  always:
    - LOG always-{{ name }}";
    let looping = "
- name: Each
  with_items: \"{{ ['w', 'x', 'y', inventory_hostname] }}\"
  when: name != 'w'
  loop_control: {loop_var: name, index_var: index, extended: true}";
    for strategy in ["linear", "free"] {
        let of_block = project("a b", &format!("{looping}{block}"));
        let of_include = project("a b", &format!("{looping}\n  include_tasks: inner.yml"));
        of_include.write("inner.yml", expand(&format!("-{block}")));
        let line = format!("ANSIBLE_STRATEGY={strategy} churten playbook -i inventory play.yml");
        let [block_ran, include_ran] = [&of_block, &of_include].map(|project| project.run(&line).exits(2));
        assert_eq!(log(&of_block, "b"), "1xFalse end always-x 2yFalse rescue-y always-y");
        for host in ["a", "b"] {
            assert_eq!(log(&of_block, host), log(&of_include, host));
            assert_eq!(recap(&block_ran, host), recap(&include_ran, host));
        }
    }
}

#[test]
fn each_host_keeps_the_order_of_its_items() {
    let tasks = "- loop: \"{{ [1, 2] if inventory_hostname == 'a' else [2, 1] }}\"\n  block:\n    - LOG {{ item }}";
    let project = project("a b", tasks);
    project.play("").exits(0);
    assert_eq!([log(&project, "a"), log(&project, "b")], ["1 2", "2 1"]);
}

#[test]
fn keywords_reach_the_tasks_and_loops_nest() {
    let tasks = "
- vars: {letters: [p, q]}
  loop: '{{ letters }}'
  environment: {LETTER: '{{ item }}{{ suffix }}'}
  block:
    - {set_fact: {suffix: '-'}, environment: {}, vars: {suffix: ''}}
    - loop: [1, 2]
      loop_control: {loop_var: number}
      block:
        - LOG ${LETTER}{{ number }}
          tags: inner
- LOG {{ item | default('none') }}";
    let project = project("a", tasks);
    project.play("").exits(0);
    assert_eq!(log(&project, "a"), "p-1 p-2 q-1 q-2 none");
    project.run("rm a.log").exits(0);
    project.play("--tags inner -e suffix=+").exits(0);
    assert_eq!(log(&project, "a"), "p+1 p+2 q+1 q+2");
    project.play("--tags other").exits(0).omits("included");
    project.play("--list-tasks").exits(0).prints("shell\tTAGS: [inner]");
}

#[test]
fn break_when_and_pause_come_between_the_items() {
    let tasks = "
- loop: [1, 2, 3]
  loop_control: {pause: 0.3, break_when: \"said.stdout == ('1' if inventory_hostname == 'a' else '2')\"}
  block:
    - LOG {{ item }}
    - {command: 'echo {{ item }}', register: said}";
    let project = project("a b", tasks);
    let start = Instant::now();
    project.play("").exits(0);
    assert!(start.elapsed() >= Duration::from_millis(300));
    assert_eq!([log(&project, "a"), log(&project, "b")], ["1", "1 2"]);
}

const FLAKY: &str = "
    - LOG try
    - shell: test COUNT -ge {{ dict(a=1, b=3, c=9)[inventory_hostname] }}";

#[test]
fn each_host_retries_on_its_own_and_only_the_last_attempt_counts() {
    let retries = "- name: Flaky\n  retries: 2\n  delay: 0\n  ";
    let bodies = [format!("block:{FLAKY}"), "include_tasks: flaky.yml".into(), "include_role: {name: flaky}".into()];
    for (body, strategy) in bodies.iter().flat_map(|body| [(body, "linear"), (body, "free")]) {
        let project = project("a b c", &format!("{retries}{body}\n- LOG after"));
        project.write("flaky.yml", expand(FLAKY)).write("roles/flaky/tasks/main.yml", expand(FLAKY));
        let line = format!("ANSIBLE_STRATEGY={strategy} churten playbook -i inventory play.yml --events events");
        let ran = project.run(&line).exits(2).prints("FAILED - RETRYING: [b]: Flaky (1 retries left).");
        assert_eq!(["a", "b", "c"].map(|host| log(&project, host)), ["try after", "try try try after", "try try try"]);
        assert!(!recap(&ran, "b").contains("failed") && !recap(&ran, "b").contains("rescued"), "{}", ran.stdout);
        assert!(recap(&ran, "c").ends_with(" failed=1"), "{}", ran.stdout);
        let events: Vec<serde_json::Value> =
            project.read("events").lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        let counts = |event: &serde_json::Value| event["status"] == "failed" && event["ignored"] == false;
        let failures: Vec<_> = events.iter().filter(|event| event["event"] == "result" && counts(event)).collect();
        assert!(matches!(failures[..], [only] if only["host"] == "c"), "{failures:?}");
        assert_eq!(events.iter().filter(|event| event["event"] == "retry").count(), 4);
    }
}

#[test]
fn rescue_and_always_follow_the_last_attempt_of_each_item() {
    let tasks = "
- loop: [x, y]
  until: item == 'y'
  retries: \"{{ 1 if inventory_hostname == 'a' else 0 }}\"
  delay: 0
  block:
    - LOG {{ item }}
  rescue:
    - LOG {{ ansible_failed_result.msg.split()[-2] }}
  always:
    - LOG always";
    let project = project("a b", tasks);
    project.play("").exits(0).prints("rescued=1");
    assert_eq!([log(&project, "a"), log(&project, "b")], ["x x 1 always y always", "x 0 always y always"]);
}

#[test]
fn an_early_failure_is_not_fatal_to_other_hosts() {
    let project =
        project("a b", &format!("- any_errors_fatal: true\n  retries: 2\n  delay: 0\n  block:{FLAKY}\n- LOG after"));
    project.play("").exits(0);
    assert_eq!([log(&project, "a"), log(&project, "b")], ["try after", "try try try after"]);
    project.run("rm *.log; echo c ansible_connection=local >>inventory").exits(0);
    project.play("").exits(2);
    assert_eq!([log(&project, "a"), log(&project, "c")], ["try", "try try try"]);
}

#[test]
fn no_host_passes_a_task_that_failed_for_all() {
    let tasks = "- retries: 2\n  delay: 0\n  block:\n    - LOG try\n    - {shell: 'test COUNT = 2', run_once: true}\n    - LOG past";
    let project = project("a b", tasks);
    project.play("").exits(0);
    assert_eq!([log(&project, "a"), log(&project, "b")], ["try try past", "try try past"]);
}

#[test]
fn a_handler_that_failed_in_an_attempt_runs_in_the_next() {
    let tasks = "- retries: 1\n  delay: 0\n  block:\n    - {copy: {content: x, dest: file}, notify: Restart}\n    - meta: flush_handlers";
    let project = project("a", tasks);
    let handlers = expand("  handlers:\n    - name: Restart\n      LOG restart; test COUNT = 2\n");
    project.write("play.yml", project.read("play.yml") + &handlers);
    project.play("").exits(0);
    assert_eq!(log(&project, "a"), "restart restart");
}

#[test]
fn a_block_that_is_skipped_is_not_retried() {
    let tasks = "- {when: false, until: absent.rc == 0, block: [{command: 'true', register: absent}]}\n\
        - {until: other.rc == 0, block: [{command: 'true', register: other, tags: never}]}";
    project("a", tasks).play("").exits(0).omits("RETRYING");
}

#[test]
fn mistakes_are_named() {
    for (tasks, status, message) in [
        ("- {until: absent, block: [debug: ]}", 2, "'absent' is undefined"),
        ("- {retries: many, block: [debug: ]}", 2, "keyword 'retries'"),
        ("- {loop: text, block: [debug: ]}", 2, "must resolve to a 'list'"),
        ("- {loop: , block: [debug: ]}", 4, "has no value"),
        ("- {with_itemz: [1], block: [debug: ]}", 4, "no lookup named 'itemz'"),
        ("- {delay: 1, block: [debug: ]}", 4, "'delay' is not a valid attribute for a Block"),
        ("- {delay: 1, include_tasks: a.yml}", 4, "'delay' is not a valid attribute for a TaskInclude"),
        ("- {vars: {item: a}, loop: [b], block: [import_tasks: '{{ item }}.yml']}", 4, "not known when its imports"),
    ] {
        let ran = project("a", tasks).run("churten playbook -i inventory play.yml 2>&1");
        ran.exits(status).prints(message).omits("RETRYING");
    }
    let project = Project::new();
    project.write("play.yml", "- {hosts: localhost, handlers: [{loop: [1], block: [debug: ]}]}");
    project.run("churten playbook play.yml").exits(4).complains("A block of handlers cannot have a loop");
}

#[test]
fn a_run_starts_at_such_a_block_but_not_inside_it() {
    for keyword in ["loop: [1]", "retries: 1"] {
        let project =
            project("a", &format!("- fail:\n- {{name: Outer, {keyword}, block: [{{name: Inner, debug: }}]}}"));
        project.play("--start-at-task Outer").exits(0).prints("Hello world");
        project.play("--start-at-task Inner").complains("No matching task").omits("Hello world");
    }
}

#[test]
fn where_ansible_ignores_the_retries_of_an_include_so_do_we() {
    let project = project("a", "- {include_tasks: inner.yml, until: false, delay: 0}");
    project.write("inner.yml", "- debug:");
    let ran = project.run("ANSIBLE_INVALID_TASK_ATTRIBUTE_FAILED=false churten playbook -i inventory play.yml");
    ran.exits(0).complains("Ignoring invalid attribute: until").omits("RETRYING");
}

#[test]
fn check_lists_each_use_and_looks_inside() {
    let tasks = "- {loop: [1], block: [{debug: {msg: '{{ item | absent }}'}}]}\n\
        - {until: 'broken(', block: [debug: ]}\n- {include_tasks: inner.yml, retries: 1}";
    let project = project("a", tasks);
    project.write("inner.yml", "- debug:");
    let ran = project.run("churten check -i inventory play.yml").prints("No filter named 'absent'");
    let ran = ran.prints("A block has a loop. Ansible refuses that.\n    play.yml:4");
    let ran = ran.prints("A block is retried. Ansible refuses that.\n    play.yml:5");
    ran.prints("An include is retried. Ansible refuses that.\n    play.yml:6").prints("Fails if it is reached");
}

#[test]
fn ansibles_own_callback_shows_the_retries() {
    let Some(bin) = reference("a callback for retried blocks") else { return };
    let project = project("a", "- {name: Flaky, loop: [x], retries: 2, delay: 0, block: [fail: ]}");
    project.write(
        "callback_plugins/mine.py",
        "from ansible.plugins.callback import default\nDOCUMENTATION = default.DOCUMENTATION\n\
         class CallbackModule(default.CallbackModule):\n    CALLBACK_NAME = 'mine'\n",
    );
    let settings = format!("CHURTEN_PYTHON={}/python ANSIBLE_STDOUT_CALLBACK=mine", bin.display());
    let ran = project.run(&format!("{settings} churten playbook -i inventory play.yml")).exits(2);
    ran.prints("Flaky (2 retries left)").prints("Flaky (1 retries left)").omits("WARNING");
}

#[test]
fn items_are_retried_over_ssh() {
    let tasks = "- loop: [x, y]\n  retries: 1\n  delay: 0\n  block:\n    - LOG {{ item }}\n    - shell: test $((COUNT % 2)) = 0";
    let project = project("a", tasks);
    let Some(sshd) = Sshd::start("repeated blocks", &project, Duration::ZERO) else { return };
    project.write("inventory", sshd.host("a"));
    let tasks = project.read("play.yml").replace("{{ inventory_hostname }}.log", "{{ playbook_dir }}/a.log");
    project.write("play.yml", tasks).play("").exits(0);
    assert_eq!(log(&project, "a"), "x x y y");
}
