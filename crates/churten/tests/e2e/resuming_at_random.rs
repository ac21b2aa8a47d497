//! Kills random playbooks at random points and resumes them. The hosts must end as after an unbroken run, and only a
//! command that `--resume` named may have run twice. `SEEDS=FIRST..END` in the environment tries other playbooks.

use std::collections::HashMap;
use std::fs::{self, File};
use std::process::Stdio;
use std::thread;
use std::time::Duration;

use fastrand::Rng;
use serde_json::{Value, json};

use crate::support::{Project, wait_until};

const HOSTS: [&str; 3] = ["a", "b", "c"];

struct Generator {
    random: Rng,
    count: usize,
    files: Vec<(String, Value)>,
}

/// Each line of a log starts with its task's name. The token shows that a random value was not drawn again.
fn command(name: &str, log: &str) -> Value {
    let line = "{{ item | default('') }} {{ outer | default('') }} {{ total }} {{ said.stdout | default('') }}";
    let token = "test {{ token }} = $(cat {{ inventory_hostname }}.token)";
    json!({"name": name, "shell": format!("{token} && echo {name} {line} >>{log}.log && echo {name}")})
}

fn with(mut task: Value, keywords: Value) -> Value {
    task.as_object_mut().unwrap().extend(keywords.as_object().unwrap().clone());
    task
}

impl Generator {
    fn tasks(&mut self, depth: usize) -> Vec<Value> {
        let count = if depth == 0 { 7 } else { self.random.usize(1..4) };
        (0..count).map(|_| self.task(depth)).collect()
    }

    fn task(&mut self, depth: usize) -> Value {
        self.count += 1;
        let name = format!("t{}", self.count);
        let own = command(&name, "{{ inventory_hostname }}");
        let handler = format!("h{}", self.random.u8(0..2));
        let outer_loop = json!({"loop": ["x", "y"], "loop_control": {"loop_var": "outer"}});
        match self.random.u8(0..if depth < 2 { 15 } else { 9 }) {
            0 => with(own, json!({"notify": handler})),
            1 => with(own, json!({"loop": [1, 2, 2, "{{ inventory_hostname }}"]})),
            2 => with(own, json!({"register": "said"})),
            3 => with(own, json!({"when": "inventory_hostname != 'b' and total is even"})),
            4 => with(own, json!({"failed_when": true, "ignore_errors": true})),
            5 => json!({"set_fact": {"total": "{{ total + 1 }}"}}),
            6 => {
                let content = "{{ total }} {{ 1000000000 | random }}";
                let copy = json!({"content": content, "dest": "{{ inventory_hostname }}.copied"});
                json!({"name": name, "copy": copy, "notify": handler})
            }
            7 => json!({"meta": "flush_handlers"}),
            8 if depth == 0 => json!({"name": name, "shell": format!("echo {name} >>once.log"), "run_once": true}),
            8 => own,
            9 | 10 => {
                let tasks = self.tasks(depth + 1);
                self.files.push((format!("{name}.yml"), tasks.into()));
                with(json!({"include_tasks": format!("{name}.yml")}), outer_loop)
            }
            11 => with(json!({"block": self.tasks(depth + 1)}), outer_loop),
            12 => {
                let body = [self.task(depth + 1), json!({"set_fact": {"total": "{{ total + 1 }}"}})];
                json!({"block": body, "until": "total is divisibleby 2", "retries": 1, "delay": 0, "rescue": [own]})
            }
            _ => {
                let failing = with(own, json!({"failed_when": "inventory_hostname != 'c'"}));
                let body = [self.task(depth + 1), failing, self.task(depth + 1)];
                json!({"block": body, "rescue": self.tasks(depth + 1), "always": self.tasks(depth + 1)})
            }
        }
    }

    fn play(&mut self) -> Value {
        let mut tasks = self.tasks(0);
        let gate = json!({"command": "test ! -e {{ inventory_hostname }}.closed"});
        tasks.insert(self.random.usize(..tasks.len()), gate);
        let is_free = self.random.u8(0..4) == 0;
        if is_free {
            tasks.retain(|task| task.get("run_once").is_none());
        }
        json!({
            "hosts": "all",
            "gather_facts": false,
            "strategy": if is_free { "free" } else { "linear" },
            "serial": self.random.choice([0, 0, 1, 2]),
            "pre_tasks": [
                {"set_fact": {"token": "{{ 1000000000 | random }}", "total": 0}},
                {"name": "token", "copy": {"content": "{{ token }}", "dest": "{{ inventory_hostname }}.token"}},
            ],
            "tasks": tasks,
            "handlers": [command("h0", "{{ inventory_hostname }}"), command("h1", "{{ inventory_hostname }}")],
        })
    }
}

fn project_of(seed: u64) -> Project {
    let mut generator = Generator { random: Rng::with_seed(seed), count: 0, files: Vec::new() };
    let project = Project::with_tasks(&HOSTS.join(" "), "");
    project.write("play.yml", json!([generator.play(), generator.play()]).to_string());
    for (name, tasks) in generator.files {
        project.write(&name, tasks.to_string());
    }
    project
}

fn size_of_journal(project: &Project) -> u64 {
    project.path("journal").metadata().map_or(0, |status| status.len())
}

/// Runs until the journal has `size` bytes or the run has ended, and gives the exit status and standard error.
fn run_until(project: &Project, size: u64) -> (Option<i32>, String) {
    let flags = if size_of_journal(project) > 0 { "--rerun-unanswered --resume" } else { "--journal" };
    let mut command = project.command(&format!("exec churten playbook -i inventory play.yml {flags} journal"));
    let mut child =
        command.stdout(Stdio::null()).stderr(File::create(project.path("errors")).unwrap()).spawn().unwrap();
    while child.try_wait().unwrap().is_none() && size_of_journal(project) < size {
        thread::sleep(Duration::from_micros(500));
    }
    child.kill().unwrap();
    let status = child.wait().unwrap().code();
    let works_there =
        |process: fs::DirEntry| fs::read_link(process.path().join("cwd")).is_ok_and(|at| at == project.folder());
    wait_until("the hosts are idle", || !fs::read_dir("/proc").unwrap().flatten().any(works_there));
    (status, project.read("errors"))
}

fn lines(project: &Project, log: &str) -> Vec<String> {
    fs::read_to_string(project.path(&format!("{log}.log"))).unwrap_or_default().lines().map(String::from).collect()
}

/// Gives how many times the run was killed.
fn check(seed: u64) -> usize {
    let unbroken = project_of(seed);
    let (status, errors) = run_until(&unbroken, u64::MAX);
    assert_eq!(status, Some(0), "seed {seed}: {errors}");
    let mut random = Rng::with_seed(seed);
    let project = project_of(seed);
    let gate = format!("{}.closed", random.choice(HOSTS).unwrap());
    project.write(&gate, "");
    // How often each task of each log was named as one that may have run.
    let mut named = HashMap::<(String, String), usize>::new();
    let mut kills = 0;
    loop {
        let (status, errors) =
            run_until(&project, size_of_journal(&project) + random.u64(1..size_of_journal(&unbroken) / 3));
        let listed = errors.lines().find_map(|line| line.split_once("may have run: ")).map(|(_, tasks)| tasks);
        for (task, hosts) in listed.unwrap_or_default().split("; ").filter_map(|entry| entry.split_once(" on ")) {
            for log in hosts.trim_end_matches('.').split(", ").chain(["once"]) {
                *named.entry((log.into(), task.trim_matches('\'').into())).or_default() += 1;
            }
        }
        match status {
            None => kills += 1,
            Some(0) => break,
            Some(2) if project.path(&gate).exists() => fs::remove_file(project.path(&gate)).unwrap(),
            Some(status) => panic!("seed {seed}: the status is {status}\n{errors}\n{}", project.read("play.yml")),
        }
    }
    for log in HOSTS.into_iter().chain(["once"]) {
        let [mut expected, mut actual] = [&unbroken, &project].map(|project| lines(project, log));
        if log == "once" {
            expected.sort();
            actual.sort();
        }
        let mut kept: Vec<String> = Vec::new();
        for line in actual {
            let task = line.split(' ').next().unwrap().to_owned();
            let allowance = named.entry((log.into(), task)).or_default();
            if expected.get(kept.len()) != Some(&line) && kept.last() == Some(&line) && *allowance > 0 {
                *allowance -= 1;
            } else {
                kept.push(line);
            }
        }
        assert_eq!(kept, expected, "seed {seed}, log {log}\n{}", project.read("play.yml"));
    }
    kills
}

#[test]
fn a_killed_run_ends_as_an_unbroken_one() {
    let seeds = std::env::var("SEEDS").unwrap_or("0..6".into());
    let (first, end) = seeds.split_once("..").unwrap();
    let seeds = first.parse().unwrap()..end.parse().unwrap();
    let kills: usize = seeds.clone().map(check).sum();
    eprintln!("{kills} kills");
    assert!(kills >= seeds.count(), "only {kills} runs were killed");
}
