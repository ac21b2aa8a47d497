//! Signals, killed processes and broken links, each injected for real.

use std::fs;
use std::process::{Child, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};

use crate::support::{Project, Sshd, wait_until};

/// The processes that run one of the project's files or have its folder in their command line or as their home.
fn processes(project: &Project) -> Vec<(Pid, String)> {
    let folder = project.folder().parent().unwrap().display().to_string();
    let describe = |entry: fs::DirEntry| {
        let pid = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)?;
        let [line, environment] =
            ["cmdline", "environ"].map(|name| fs::read(entry.path().join(name)).unwrap_or_default());
        let line = String::from_utf8_lossy(&line).replace('\0', " ");
        (line.contains(&folder) || String::from_utf8_lossy(&environment).contains(&folder)).then_some((pid, line))
    };
    fs::read_dir("/proc").unwrap().flatten().filter_map(describe).collect()
}

fn start(project: &Project) -> Child {
    let mut command = project.command("exec churten playbook -i inventory play.yml > out 2>&1");
    command.stdout(Stdio::null()).spawn().unwrap()
}

fn signal(child: &Child, signal: Signal) {
    kill_process(Pid::from_child(child), signal).unwrap();
}

#[test]
fn a_signal_ends_commands_and_their_children_and_shows_the_recap() {
    for (sent, status) in [(Signal::INT, 99), (Signal::TERM, 143)] {
        let tasks = "- ping:\n- shell: trap '' TERM; sleep 600 & touch begun{{ item }}; wait\n  loop: [1, 2]\n- command: touch later";
        let project = Project::with_tasks("alpha", tasks);
        let mut run = start(&project);
        wait_until("the command runs", || project.path("begun1").exists());
        let since = Instant::now();
        signal(&run, sent);
        assert_eq!(run.wait().unwrap().code(), Some(status));
        assert!(since.elapsed() < Duration::from_secs(2));
        assert!(project.read("out").contains("PLAY RECAP"), "{}", project.read("out"));
        wait_until("every process has ended", || processes(&project).is_empty());
        assert!(!project.path("begun2").exists() && !project.path("later").exists());
    }
}

#[test]
fn an_interrupt_leaves_a_package_manager_to_finish_and_says_so() {
    let project = Project::with_tasks("alpha", "- shell: ./dpkg; true");
    project.write("dpkg", "#!/bin/sh\ntouch begun; until [ -e go ]; do sleep 0.05; done; touch ended\n");
    let mut run = start(&project);
    wait_until("it runs", || project.path("begun").exists());
    signal(&run, Signal::INT);
    assert_eq!(run.wait().unwrap().code(), Some(99));
    project.write("go", "");
    assert!(project.read("out").contains("is left to finish"), "{}", project.read("out"));
    wait_until("it has finished", || project.path("ended").exists());
    wait_until("the agent has gone", || processes(&project).is_empty());
}

/// Stands in for `ssh`. A host named `FAULT-N` has that fault after N bytes.
const FAULTY_LINK: &str = r#"#!/bin/bash
host=${@: -2:1} remote=${@: -1}
pass="dd bs=1 count=${host#*-} status=none"
echo "its own reason" >&2
exec 3<&0
case $host in
drop-*) exec $pass < <(sh -c "$remote" <&3 2>&-) ;;
stall-*) exec < <(sh -c "$remote" <&3 2>&-); $pass; exec cat 4>&1 >/dev/null ;;
garbage-*) exec < <(sh -c "$remote" <&3 2>&-); $pass; printf '\377\000junk'; exec cat ;;
deaf-*) exec sh -c "$remote" < <($pass <&3) ;;
flood-*) exec < <(sh -c "$remote" <&3 2>&-); $pass; exec yes ;;
*) exec sh -c "$remote" ;;
esac
"#;

#[test]
fn a_link_that_breaks_at_any_byte_loses_one_host_and_repeats_nothing() {
    let project = Project::with_tasks("unused", "- shell: echo ran >> {{ playbook_dir }}/ran/{{ inventory_hostname }}");
    project.write("link", FAULTY_LINK).write("ran/none", "");
    let run = |hosts: &[String]| {
        let variables = "[all:vars]\nansible_ssh_executable=./link\nansible_ssh_args=\nansible_ssh_timeout=3";
        project.write("inventory", format!("{}\nsound\n{variables}\n", hosts.join("\n")));
        project.play("-f 40")
    };
    run(&[]).exits(0);
    // The greeting is under 60 bytes, the request over 100 and the reply over 150.
    let places = |fault: &'static str, end, step| (0..end).step_by(step).map(move |at| format!("{fault}-{at}"));
    let faults = [("stall", 150, 8), ("drop", 150, 1), ("garbage", 150, 1), ("deaf", 100, 5), ("flood", 150, 50)];
    let hosts: Vec<String> = faults.into_iter().flat_map(|(fault, end, step)| places(fault, end, step)).collect();
    let ran = run(&hosts).exits(4).prints("changed: [sound]").prints("its own reason");
    for host in &hosts {
        let runs = fs::read_to_string(project.path(&format!("ran/{host}"))).unwrap_or_default().lines().count();
        // What comes before the greeting is taken for a login's noise.
        let is_noise = host == "garbage-0" && ran.stdout.contains("changed: [garbage-0]");
        let said = ran.stdout.lines().find(|line| line.contains(&format!("[{host}]"))).unwrap();
        assert!(runs <= 1 && (is_noise || said.contains("UNREACHABLE!")), "{said}");
    }
    wait_until("every agent has gone", || processes(&project).is_empty());
}

#[test]
fn a_link_that_died_while_idle_is_opened_again() {
    let waits = "- shell: touch idle; until [ -e cut ]; do sleep 0.02; done; sleep 0.2\n  delegate_to: localhost";
    let project = Project::with_tasks("unused", &format!("- ping:\n{waits}\n- ping:"));
    let Some(sshd) = Sshd::start("idle link", &project, Duration::ZERO) else { return };
    project.write("inventory", sshd.host("far"));
    let mut run = start(&project);
    wait_until("the link is idle", || project.path("idle").exists());
    sshd.cut();
    project.write("cut", "");
    assert!(run.wait().unwrap().success(), "{}", project.read("out"));
    assert_eq!(sshd.logins(), 2);
}

const COUNTED_ITEMS: &str =
    "- shell: echo {{ item }} >> {{ playbook_dir }}/log; sleep 1\n  loop: [1, 2, 3, 4, 5, 6, 7, 8, 9]";

#[test]
fn a_host_that_hears_nothing_holds_its_queue_and_goes_on_when_it_hears_again() {
    let project = Project::with_tasks("unused", COUNTED_ITEMS);
    let Some(sshd) = Sshd::start("silent link", &project, Duration::ZERO) else { return };
    project.write("inventory", sshd.host("far")).write("log", "");
    let mut run = start(&project);
    wait_until("the queue has started", || project.read("log").contains('2'));
    sshd.stall();
    let before = project.read("log").lines().count();
    sleep(Duration::from_secs(7));
    assert!(project.read("log").lines().count() <= before + 3, "{}", project.read("log"));
    sshd.resume();
    assert!(run.wait().unwrap().success(), "{}", project.read("out"));
    assert_eq!(project.read("log"), "1\n2\n3\n4\n5\n6\n7\n8\n9\n");
}

#[test]
fn a_request_that_was_held_up_is_sent_again_and_never_starts_on_its_first_link() {
    let waits = "- shell: touch idle; until [ -e stalled ]; do sleep 0.01; done\n  delegate_to: localhost";
    let tasks = format!(
        "- {{ping: , delegate_to: localhost}}\n- ping:\n{waits}\n- shell: echo ran >> {{{{ playbook_dir }}}}/log"
    );
    let project = Project::with_tasks("unused", &tasks);
    let Some(sshd) = Sshd::start("held up request", &project, Duration::ZERO) else { return };
    project.write("inventory", sshd.host("far"));
    let mut run = start(&project);
    wait_until("the link is idle", || project.path("idle").exists());
    sshd.stall();
    project.write("stalled", "");
    // By now the request is on its way, and only then does ssh learn that its connection has gone.
    sleep(Duration::from_secs(1));
    for (pid, _) in processes(&project).iter().filter(|(_, line)| line.starts_with("ssh -")) {
        kill_process(*pid, Signal::KILL).unwrap();
    }
    assert!(run.wait().unwrap().success(), "{}", project.read("out"));
    sshd.resume();
    wait_until("both agents have gone", || processes(&project).is_empty());
    assert_eq!(project.read("log"), "ran\n");
}

#[test]
fn a_request_that_arrived_is_not_sent_again() {
    let project = Project::with_tasks("unused", "- shell: echo ran >> {{ playbook_dir }}/log; kill -9 $PPID");
    let Some(sshd) = Sshd::start("request that arrived", &project, Duration::ZERO) else { return };
    project.write("inventory", sshd.host("far")).play("").exits(4);
    assert_eq!(project.read("log"), "ran\n");
}

#[test]
fn killing_any_process_at_any_moment_tears_no_file_and_repeats_no_item() {
    std::thread::scope(|scope| {
        for half in [0..100, 100..200] {
            scope.spawn(|| kill_at_random(half));
        }
    });
}

fn kill_at_random(seeds: std::ops::Range<u64>) {
    let tasks = "- copy: {src: '{{ item }}', dest: '{{ playbook_dir }}/made/file'}\n  loop: [large, small, large]\n\
                 - lineinfile: {path: '{{ playbook_dir }}/made/lines', line: '{{ item }}'}\n  loop: [a, b, c]\n\
                 - shell: echo {{ item }} >> {{ playbook_dir }}/made/log\n  loop: [1, 2, 3, 4, 5, 6]";
    let project = Project::with_tasks("unused", tasks);
    let Some(sshd) = Sshd::start("kills", &project, Duration::ZERO) else { return };
    let large = "large\n".repeat(100_000);
    let old = "old\n".repeat(2_000);
    project.write("inventory", sshd.host("far")).write("large", &large).write("small", "small");
    let reset = || _ = project.write("made/file", &old).write("made/lines", &old).write("made/log", "");
    reset();
    project.play("").exits(0);
    let mut interrupted = 0;
    for seed in seeds {
        let mut random = fastrand::Rng::with_seed(seed);
        reset();
        let mut run = start(&project);
        // The moment is counted from a stage of the run, so that a slow machine still meets every stage.
        let stage = random.usize(..4);
        let reached = || {
            [
                true,
                project.read("made/file") != old,
                project.read("made/lines") != old,
                !project.read("made/log").is_empty(),
            ][stage]
        };
        while !reached() && run.try_wait().unwrap().is_none() {
            sleep(Duration::from_micros(200));
        }
        sleep(Duration::from_micros(random.u64(..[150_000, 20_000, 2_000, 5_000][stage])));
        let victim = ["churten playbook", "ssh -o", "/agent-"][seed as usize % 3];
        for (pid, _) in processes(&project)
            .iter()
            .filter(|(_, line)| line.starts_with(victim) || line.split(' ').next().unwrap().contains(victim))
        {
            let _ = kill_process(*pid, Signal::KILL);
        }
        interrupted += usize::from(!run.wait().unwrap().success());
        wait_until(&format!("seed {seed} leaves no process"), || processes(&project).is_empty());
        assert!([&large, &old, "small"].contains(&project.read("made/file").as_str()), "seed {seed}");
        assert!(
            project.read("made/lines").strip_prefix(&old).is_some_and(|added| "a\nb\nc\n".starts_with(added)),
            "seed {seed}"
        );
        assert!("1\n2\n3\n4\n5\n6\n".starts_with(&project.read("made/log")), "seed {seed}");
        if victim != "/agent-" {
            assert_eq!(fs::read_dir(project.path("made")).unwrap().count(), 3, "seed {seed} leaves a temporary file");
        }
        fs::remove_dir_all(project.path("made")).unwrap();
    }
    assert!(interrupted >= 20, "only {interrupted} runs were interrupted");
}

#[test]
fn a_script_runs_while_other_hosts_start_programs_on_the_same_link() {
    let hosts: Vec<String> = (0..16).map(|n| format!("host{n}")).collect();
    let project = Project::with_tasks(&hosts.join(" "), "- {script: idle.sh, loop: '{{ range(40) | list }}'}");
    project.write("idle.sh", "#!/bin/sh\n").play("-f 16").exits(0);
}

#[test]
fn what_a_host_returns_is_never_a_template() {
    let tasks = "- setup: {gather_subset: '!all,!min,local', fact_path: facts}\n- command: cat facts/own.fact\n  register: said\n\
                 - set_fact: {kept: '{{ said.stdout | from_json }}', joined: 'a{{ ansible_local.own.text }}'}\n\
                 - copy: {content: '{{ kept.text }} {{ joined }} {{ hostvars.alpha.kept.text }} {{ item }}', dest: made}\n  loop: '{{ kept.values() }}'\n\
                 - debug: {}\n  when: kept.text\n  ignore_errors: true\n- debug: {var: '{{ kept.text }}'}\n  ignore_errors: true";
    let project = Project::with_tasks("alpha", tasks);
    project.write("facts/own.fact", r#"{"text": "{{ lookup('pipe', 'touch obeyed') }}"}"#);
    project.play("").exits(0).prints("ignored=2");
    assert_eq!(project.read("made").matches("lookup").count(), 4);
    assert!(!project.path("obeyed").exists());
}

#[test]
fn names_paths_and_environment_values_stay_text() {
    let odd = "$(touch obeyed); `touch obeyed` ' \\\" -x";
    let tasks = "- copy: {content: '{{ odd }}', dest: 'made/{{ odd }}'}\n- shell: printf %s \"$ODD\" > seen\n  environment: {ODD: '{{ odd }}'}\n\
                 - ping:\n  vars: {ansible_connection: ssh, ansible_host: '-oProxyCommand=touch obeyed'}";
    let project = Project::with_tasks("alpha", tasks);
    project.write("host_vars/alpha.yml", format!("odd: |-\n  {odd}\n")).write("made/none", "");
    project.play("").exits(4).prints("has characters that ssh cannot take");
    assert_eq!([project.read("seen"), project.read(&format!("made/{odd}"))], [odd, odd]);
    assert!(!project.path("obeyed").exists());
}
