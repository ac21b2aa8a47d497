//! ansible-runner drives Churten through the link named `ansible-playbook`.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::support::{Project, Ran, reference, repository, wait_until};

fn runner(project: &Project, bin: &Path, arguments: &str) -> Ran {
    project.run(&format!("{} {arguments}", bin.join("ansible-runner").display()))
}

fn with_tasks(hosts: &str, tasks: &str) -> Project {
    let project = Project::with_tasks(hosts, tasks);
    project
        .run("mkdir project && mv play.yml project && mv inventory hosts && mkdir inventory && mv hosts inventory")
        .exits(0);
    project
}

fn events(project: &Project, artifacts: &str) -> Vec<Value> {
    let files = fs::read_dir(project.path(artifacts).join("job_events")).unwrap();
    let mut events: Vec<Value> =
        files.map(|file| serde_json::from_slice(&fs::read(file.unwrap().path()).unwrap()).unwrap()).collect();
    events.sort_by_key(|event| event["counter"].as_u64());
    events
}

fn stats(events: &[Value]) -> Value {
    let mut stats = events.iter().find(|event| event["event"] == "playbook_on_stats").unwrap()["event_data"].clone();
    stats.as_object_mut().unwrap().retain(|key, _| !key.contains("uuid"));
    stats
}

/// How often each kind of event comes for each task and host, and with which fields. Loose text is left out.
fn census(events: &[Value]) -> BTreeMap<String, usize> {
    let mut counts = BTreeMap::new();
    for event in events.iter().filter(|event| event["event"] != "verbose") {
        let data = &event["event_data"];
        let mut fields: Vec<_> = data.as_object().unwrap().keys().collect();
        fields.sort();
        *counts
            .entry(format!("{} {} {} {} {fields:?}", event["event"], data["role"], data["task"], data["host"]))
            .or_default() += 1;
    }
    counts
}

#[test]
fn the_example_gives_the_events_and_stats_that_ansible_gives() {
    let Some(bin) = reference("ansible-runner") else { return };
    let [ours, theirs] = ["".into(), format!("{}:", bin.display())].map(|first| {
        let project = Project::new();
        project.run(&format!("cp -R '{}' project && mkdir tmp", repository("examples/fleet").display())).exits(0);
        let settings = format!(
            "PATH={first}$PATH TMPDIR=$PWD/tmp CHURTEN_MERGE_INCLUDES=false ANSIBLE_PYTHON_INTERPRETER=/usr/bin/python3"
        );
        let flags = "-p site.yml -i job --inventory $PWD/project/inventory.yml --cmdline \"-e scratch=$PWD/tmp/fleet\"";
        project.run(&format!("{settings} {} run . {flags}", bin.join("ansible-runner").display())).exits(0);
        assert_eq!(project.read("artifacts/job/status"), "successful");
        events(&project, "artifacts/job")
    });
    let lines = |events| census(events).iter().map(|(what, count)| format!("{count} {what}\n")).collect::<String>();
    if let Some(difference) = crate::support::difference(&lines(&theirs), &lines(&ours)) {
        panic!("{difference}");
    }
    assert_eq!(stats(&ours), stats(&theirs));
}

#[test]
fn a_failure_has_its_status_its_text_and_its_parent() {
    let Some(bin) = reference("ansible-runner") else { return };
    let project = with_tasks(
        "a b",
        "- {command: echo hidden, no_log: true}\n- {name: Break, fail: {msg: broken}, when: inventory_hostname == 'b'}",
    );
    runner(&project, &bin, "run . -p play.yml -i job").exits(2);
    assert_eq!(project.read("artifacts/job/status"), "failed");
    let events = events(&project, "artifacts/job");
    let failure = events.iter().find(|event| event["event"] == "runner_on_failed").unwrap();
    let parent = events.iter().find(|event| event["uuid"] == failure["parent_uuid"]).unwrap();
    assert_eq!([&parent["event_data"]["name"], &failure["event_data"]["res"]["msg"]], ["Break", "broken"]);
    assert!(failure["stdout"].as_str().unwrap().contains("fatal: [b]: FAILED!"));
    assert!(events.iter().all(|event| !event["event_data"].to_string().contains("echo")));
    assert_eq!(stats(&events)["failures"], json!({"b": 1}));
}

#[test]
fn a_prompt_has_its_event_and_a_loop_names_its_lookup() {
    let Some(bin) = reference("ansible-runner") else { return };
    let project = with_tasks("a", "");
    let tasks = "[{debug: , with_items: [1]}, {debug: , loop: [1]}]";
    let prompts = "[{name: size, prompt: How large, private: false}]";
    project.write(
        "project/play.yml",
        format!("- {{hosts: a, gather_facts: false, vars_prompt: {prompts}, tasks: {tasks}}}"),
    );
    project.write("env/passwords", r#"{"How large:\\s*?$": "huge"}"#);
    runner(&project, &bin, "run . -p play.yml -i job").exits(0);
    let events = events(&project, "artifacts/job");
    let field = |event_name: &str, name: &str| -> Value {
        events
            .iter()
            .filter(|event| event["event"] == event_name)
            .map(|event| event["event_data"][name].clone())
            .collect()
    };
    assert_eq!(field("playbook_on_vars_prompt", "varname"), json!(["size"]));
    assert_eq!(field("runner_on_ok", "event_loop"), json!(["items", null]));
}

#[test]
fn an_ad_hoc_job_has_no_play() {
    let Some(bin) = reference("ansible-runner") else { return };
    let project = with_tasks("a", "");
    runner(&project, &bin, "run . -m ping --hosts a -i job").exits(0).prints("a | SUCCESS");
    let names: Vec<_> = events(&project, "artifacts/job").iter().map(|event| event["event"].clone()).collect();
    assert_eq!(names, ["playbook_on_start", "runner_on_start", "runner_on_ok", "playbook_on_stats"]);
}

#[test]
fn the_runner_answers_password_prompts() {
    let Some(bin) = reference("ansible-runner") else { return };
    let project = with_tasks("a", "- debug: {msg: '{{ value | length }} letters'}");
    project
        .write("password", "sesame")
        .write("project/v.yml", "value: abc")
        .run("churten vault encrypt --vault-id password project/v.yml")
        .exits(0);
    project.write("env/cmdline", "-e @v.yml --ask-vault-pass --ask-pass --ask-become-pass");
    project.write(
        "env/passwords",
        r#"{"^SSH password:\\s*?$": "login", "BECOME password.*:\\s*?$": "root", "Vault password:\\s*?$": "sesame"}"#,
    );
    runner(&project, &bin, "run . -p play.yml -i job").exits(0).prints("3 letters").omits("sesame");
}

#[test]
fn a_cancelled_job_starts_nothing_more() {
    let Some(bin) = reference("ansible-runner") else { return };
    let project = with_tasks("a", "- shell: echo $PPID > ../agent; sleep 1\n- command: touch ../reached");
    let script = "import ansible_runner, os\n\
                  print(ansible_runner.run(private_data_dir='.', playbook='play.yml', settings={'pexpect_timeout': 0.05}, cancel_callback=lambda: os.path.exists('agent')).status)";
    project
        .write("cancel.py", script)
        .run(&format!("{} cancel.py", bin.join("python").display()))
        .exits(0)
        .prints("canceled");
    let alive = format!("grep -s '^State:.[^Z]' /proc/{}/status", project.read("agent").trim());
    wait_until("the agent has left", || project.run(&alive).status != 0);
    assert!(!project.path("reached").exists());
}

#[test]
fn slices_on_two_workers_add_up_to_the_whole() {
    let Some(bin) = reference("ansible-runner") else { return };
    let project = with_tasks(
        "web[1:5]",
        "- {command: 'echo {{ item }}', loop: [1, 2]}\n- {fail: , when: inventory_hostname == 'web4'}",
    );
    runner(&project, &bin, "run . -p play.yml -i whole").exits(2);
    let mut sum = stats(&events(&project, "artifacts/whole"));
    let whole = sum.clone();
    sum.as_object_mut().unwrap().values_mut().filter_map(Value::as_object_mut).for_each(serde_json::Map::clear);
    let script = r#"n=0; for slice in 'all[0:2]' 'all[3:]'; do n=$((n + 1))
        ansible-runner transmit . -p play.yml --limit "$slice" | ansible-runner worker | ansible-runner process ../results -i slice$n &
    done; wait"#;
    project.run(&format!("mkdir ../results; PATH=$PATH:{}; {script}", bin.display())).exits(0);
    for (slice, hosts) in [("slice1", 3), ("slice2", 2)] {
        let part = stats(&events(&project, &format!("../results/artifacts/{slice}")));
        assert_eq!(part["processed"].as_object().unwrap().len(), hosts);
        for (name, counts) in sum.as_object_mut().unwrap() {
            counts
                .as_object_mut()
                .into_iter()
                .for_each(|counts| counts.extend(part[name].as_object().unwrap().clone()));
        }
    }
    assert_eq!(sum, whole);
}
