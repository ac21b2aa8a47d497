//! The ways to follow a run: the progress area, `--live`, `--events`, `--trace` and `--report`.

use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::support::{Project, Terminal, wait_until};

/// Prints a line, and then waits until the test lets it go on.
const GATED: &str = "- name: Wait at the gate\n  shell: echo early; echo aside >&2; until [ -e open ]; do sleep 0.05; done; printf late\n";

const MIXED: &str = r#"
- name: Greet
  command: echo {{ item }}
  loop: [one, two]
- name: Write <b>it</b>
  copy: {content: "<script>alert(1)</script>\n", dest: "{{ inventory_hostname }}.txt"}
  diff: true
- name: Break
  fail: {msg: "<img src=x> & more"}
  when: inventory_hostname == 'b'
"#;

fn lines(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn a_terminal_shows_who_is_waited_for_and_is_left_clean() {
    let project = Project::with_tasks("slow fast", &format!("{GATED}  when: inventory_hostname == 'slow'"));
    let terminal = Terminal::start(&project, "churten playbook -i inventory play.yml");
    let terminal = terminal.expect("1/2 hosts | Wait at the gate").expect("waiting for slow (");
    project.write("open", "");
    let screen = terminal.finish().exits(0).stdout;
    let after_last_area = screen.rsplit("waiting for").next().unwrap();
    assert!(after_last_area.find("\x1b[2F\x1b[J").unwrap() < after_last_area.find("PLAY RECAP").unwrap());
}

#[test]
fn there_is_no_progress_area_under_an_ansible_name_or_in_a_pipe() {
    let project = Project::with_tasks("a", "- command: sleep 0.4");
    for line in ["ansible-playbook -i inventory play.yml", "churten playbook -i inventory play.yml --no-progress"] {
        Terminal::start(&project, line).finish().exits(0).prints("\x1b[0;33mchanged: [a]").omits("waiting for");
    }
    project.play("--progress").exits(0).omits("\x1b");
    Terminal::start(&project, "ansible-playbook -i inventory play.yml --progress").finish().prints("waiting for a");
}

#[test]
fn live_output_comes_while_the_command_runs() {
    let project = Project::with_tasks("a", GATED);
    let terminal = Terminal::start(&project, "churten playbook -i inventory play.yml --live").expect("a | early");
    project.write("open", "");
    terminal.expect("a | late").expect("changed: [a]").finish().exits(0).prints("a ! aside");
}

#[test]
fn live_output_masks_a_secret_that_comes_in_parts_and_respects_no_log() {
    let tasks =
        "- shell: printf hunter; sleep 0.2; echo 2000 it is\n- {shell: echo private, no_log: true}\n- script: say.sh";
    let project = Project::with_tasks("a", tasks);
    project.write("password", "hunter2000").write("say.sh", "#!/bin/sh\necho scripted\n");
    let ran = project.play("--live --events events --vault-password-file password").exits(0);
    ran.prints("a | $REDACTED$ it is").prints("a | scripted").omits("hunter").omits("private");
    assert!(!project.read("events").contains("hunter2000") && !project.read("events").contains("private"));
}

#[test]
fn events_are_lines_of_json_and_leave_the_screen_alone() {
    let project = Project::with_tasks("a b", MIXED);
    let plain = project.play("-f 1 --check").exits(2);
    assert_eq!(project.play("-f 1 --check --events e --trace t --report r").stdout, plain.stdout);
    project.play("-f 1 --live --events events").exits(2);
    let events = lines(&project.read("events"));
    let on_b = events.iter().filter(|event| event["host"].is_null() || event["host"] == "b");
    let names: Vec<_> = on_b.map(|event| event["event"].as_str().unwrap()).collect();
    let expected = "run_start playbook_start play_start task_start host_start output item output item result \
                    task_start host_start diff result task_start host_start result recap run_end";
    assert_eq!(names.join(" "), expected);
    assert_eq!(events[0]["format"], 1);
    let failure = events.iter().find(|event| event["status"] == "failed").unwrap();
    let task = events.iter().find(|event| event["event"] == "task_start" && event["task"] == failure["task"]).unwrap();
    assert_eq!(
        [&task["name"], &task["origin"]["line"], &failure["result"]["msg"]],
        [&json!("Break"), &json!(11), &json!("<img src=x> & more")]
    );
    assert_eq!(events[events.len() - 2]["hosts"]["b"]["failures"], 1);
    assert_eq!(project.path("events").metadata().unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn a_trace_has_a_track_for_each_host_with_items_inside_their_task() {
    let project = Project::with_tasks("a b", MIXED);
    project.play("--trace trace.json").exits(2);
    let trace: Vec<Value> = serde_json::from_str(&project.read("trace.json")).unwrap();
    let track =
        &trace.iter().find(|entry| entry["name"] == "thread_name" && entry["args"]["name"] == "b").unwrap()["tid"];
    let spans: Vec<_> = trace.iter().filter(|entry| entry["ph"] == "X" && entry["tid"] == *track).collect();
    let names: Vec<_> = spans.iter().map(|span| span["name"].as_str().unwrap()).collect();
    assert_eq!(names, ["one", "two", "Greet", "Write <b>it</b>", "Break"]);
    let bounds = |index: usize| {
        (
            spans[index]["ts"].as_u64().unwrap(),
            spans[index]["ts"].as_u64().unwrap() + spans[index]["dur"].as_u64().unwrap(),
        )
    };
    assert!([bounds(2).0, bounds(0).0, bounds(0).1, bounds(1).0, bounds(1).1, bounds(2).1, bounds(3).0].is_sorted());
    assert_eq!(spans[4]["args"]["status"], "failed");
}

#[test]
fn a_page_has_failures_first_and_keeps_text_as_text() {
    let project = Project::with_tasks("a b", MIXED);
    project.play("--report page.html").exits(2);
    let page = project.read("page.html");
    let wanted = [
        "1 of 2 hosts failed",
        "&lt;img src=x&gt; &amp; more",
        "Hosts and tasks",
        "Slowest tasks",
        "<ins>+&lt;script&gt;",
    ];
    assert!(wanted.map(|text| page.find(text).unwrap_or_else(|| panic!("no {text} in {page}"))).is_sorted());
    for unwanted in ["<script", "<img", "<b>", "http:", "https:"] {
        assert!(!page.contains(unwanted), "{unwanted}");
    }
}

#[test]
fn a_page_shows_the_items_of_looped_includes_and_short_times() {
    let tasks = "- {include_tasks: step.yml, loop: ['<same>']}
- {include_tasks: step.yml, loop: ['{{ inventory_hostname }}-disk']}
- {include_tasks: step.yml, loop: [hunter2], no_log: true}";
    let project = Project::with_tasks("a b", tasks);
    project.write("step.yml", "- {name: Step, set_fact: {done: true}}").play("--report page.html").exits(0);
    let page = project.read("page.html");
    for wanted in ["Step (item=&lt;same&gt;)", ">a-disk</div>", ">b-disk</div>", " ms"] {
        assert!(page.contains(wanted), "no {wanted} in {page}");
    }
    assert!(!page.contains("hunter2") && !page.contains("0.00 s"), "{page}");
}

#[test]
fn on_a_wide_page_hosts_with_the_same_results_share_a_column() {
    let project = Project::with_tasks("h[01:60]", "- {fail: , when: inventory_hostname == 'h07'}");
    project.play("--report page.html").exits(2);
    let page = project.read("page.html");
    assert_eq!(page.matches("class=\"host\"").count(), 2);
    assert!(page.find("<span>h07</span>").unwrap() < page.find("<span>h01 +58</span>").unwrap());
}

#[test]
fn an_interrupted_run_still_completes_its_files() {
    let project = Project::with_tasks("a", GATED);
    let terminal =
        Terminal::start(&project, "churten playbook -i inventory play.yml --live --events e --trace t --report r");
    wait_until("the event file follows the run", || project.path("e").exists() && project.read("e").contains("early"));
    terminal.press("\x03").finish().exits(99);
    project.write("open", "");
    assert_eq!(lines(&project.read("e")).pop().unwrap()["event"], "run_end");
    let trace: Vec<Value> = serde_json::from_str(&project.read("t")).unwrap();
    assert!(trace.iter().any(|entry| entry["name"] == "Wait at the gate"));
    assert!(project.read("r").contains("stopped before its end"));
}

#[test]
fn a_file_that_cannot_be_made_stops_the_run_and_one_that_fills_up_does_not() {
    let project = Project::with_tasks("a", "- command: touch ran");
    for flag in ["--events", "--trace", "--report"] {
        project.play(&format!("{flag} missing/file")).exits(5).complains("missing/file");
    }
    assert!(!project.path("ran").exists());
    project.play("--events /dev/full").exits(0).complains("/dev/full is incomplete");
}
