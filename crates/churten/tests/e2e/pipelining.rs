//! Items are sent ahead of their turn, and nobody can tell except by the clock.

use std::time::Duration;

use fastrand::Rng;

use crate::support::{Project, Sshd};

fn playbook(hosts: &str, tasks: &str) -> String {
    let tasks: String = tasks.lines().map(|line| format!("    {line}\n")).collect();
    format!(
        "- hosts: {hosts}\n  gather_facts: false\n  vars: {{made: '{{{{ playbook_dir }}}}/made'}}\n  tasks:\n{tasks}"
    )
}

#[test]
fn ordinary_loops_take_one_round_trip() {
    let project = Project::new();
    let Some(sshd) = Sshd::start("round trips", &project, Duration::from_millis(60)) else { return };
    project
        .write("inventory", sshd.host("far"))
        .write("note.j2", "{{ item }} on {{ ansible_facts.system }}")
        .write("made/note", "");
    let count = |settings: &str, tasks: &str| {
        project
            .write("play.yml", playbook("far", &format!("- setup: {{gather_subset: '!all,!min,platform'}}\n{tasks}")));
        sshd.round_trips(|| {
            project.run(&format!("{settings} churten playbook -i inventory play.yml")).exits(0);
        })
    };
    count("", "");
    let login = count("", "");
    let judged =
        "loop: '{{ range(30) | list }}', register: done, when: item != 7, changed_when: done.changed and item > 3";
    let actions = [
        "template: {src: note.j2, dest: '{{ made }}/t{{ item }}'}",
        "copy: {src: note.j2, dest: '{{ made }}/c{{ item }}'}",
        "command: 'echo {{ ansible_facts.system }} {{ item }}'",
    ];
    // A busy machine can only add to the count, so the least of a few tries is the true one.
    for action in actions {
        let is_pipelined = (0..3).any(|_| count("", &format!("- {{{action}, {judged}}}")) <= login + 3);
        assert!(is_pipelined, "{action}");
    }
    assert!(count("CHURTEN_LOOP_WINDOW=1", &format!("- {{{}, {judged}}}", actions[2])) >= login + 25);
    assert!(count("", &format!("- {{{}, {judged}, vars: {{churten_loop_window: 1}}}}", actions[2])) >= login + 25);
    let tasks = "- copy: {src: note.j2, dest: '{{ made }}/one'}\n- template: {src: note.j2, dest: '{{ made }}/one'}\n  vars: {item: 1}\n";
    assert!((0..3).any(|_| count("", &tasks.repeat(5)) <= login + 11), "a task is one round trip");
}

/// A looped task, with `LOG` for a file of its own, whose items depend on each other in one way.
fn hazard(kind: usize, random: &mut Rng) -> String {
    let mut one_of = |ways: &[&str]| random.choice(ways).unwrap().to_string();
    let earlier =
        one_of(&["done.stdout | default('')", "_task.result.stdout | default('')", "vars.done.stdout | default('')"]);
    let outside = one_of(&[
        "lookup('file', 'LOG', errors='ignore') | string | length",
        "query('fileglob', 'LOG.*') | length",
        "('LOG.' ~ (item - 1)) is exists",
        "['LOG.' ~ (item - 1)] | select('exists') | length",
        "'LOG.*' | fileglob | length",
        "lookup('pipe', 'cat LOG 2>&1 | wc -c')",
    ]);
    let through = one_of(&["direct", "indirect", "nested.inner[0]"]);
    let reading = |expression: &str| {
        let variables = format!(
            "{{direct: \"{{{{ {expression} }}}}\", indirect: '{{{{ direct }}}}', nested: {{inner: ['{{{{ indirect }}}}']}}}}"
        );
        format!("  vars: {variables}\n")
    };
    let writes = "sleep 0.01; echo {{ item }} >> LOG; touch LOG.{{ item }}";
    match kind {
        0 => format!("- shell: echo {{{{ item }}}}{{{{ {through} }}}}\n{}", reading(&earlier)),
        1 => format!("- shell: {writes}; echo {{{{ {through} }}}}\n{}", reading(&outside)),
        2 => format!("- template: {{src: direct.j2, dest: 'LOG.{{{{ item }}}}'}}\n{}", reading("query('fileglob', 'LOG.*') | length")),
        3 => "- copy: {src: \"{{ 'LOG.' ~ (item - 1) if item else 'small' }}\", dest: 'LOG.{{ item }}'}\n  delegate_to: localhost\n".into(),
        4 => "- meta: clear_facts\n- setup: {gather_subset: '!all,!min,platform', filter: \"{{ 'system' if ansible_machine is defined else 'machine' }}\"}\n".into(),
        5 => "- copy: {src: \"{{ ['large', 'small'][item % 2] }}\", dest: LOG}\n".into(),
        6 => {
            let keyword = one_of(&["changed_when", "failed_when"]);
            format!("- shell: echo {{{{ item }}}} >> LOG\n  {keyword}: {through} == item + 1\n{}", reading("query('lines', 'cat LOG') | length"))
        }
        7 => "- shell: echo {{ item }} >> LOG; grep -c {{ item }} LOG\n  until: done.stdout == '2'\n  delay: 0\n".into(),
        8 => format!("- shell: {writes}\n  loop_control: {{break_when: item == 1}}\n"),
        9 => "- shell: now=$(date +%s%N); [ $((now - $(cat LOG.time || echo 0))) -gt 40000000 ] && echo rested; sleep 0.06; date +%s%N > LOG.time\n  loop_control: {pause: 0.05}\n".into(),
        10 => "- shell: '[ {{ item }} = 1 ] && kill -9 $PPID || echo {{ item }} >> LOG'\n  ignore_unreachable: true\n".into(),
        _ => "- shell: echo {{ item }} >> LOG\n  delegate_to: \"{{ ['far', 'localhost'][item % 2] }}\"\n".into(),
    }
}

const HAZARDS: usize = 12;

#[test]
fn pipelining_changes_no_result_and_no_file() {
    let project = Project::new();
    let Some(sshd) = Sshd::start("pipelining", &project, Duration::from_millis(10)) else { return };
    project
        .write("inventory", sshd.host("far"))
        .write("direct.j2", "{{ direct }}")
        .write("small", "small")
        .write("large", "large".repeat(60_000));
    let shown = "- debug: {msg: \"{{ done.results | map('dict2items') | map('selectattr', 'key', 'in', kept) | map('items2dict') }}\"}\n  \
                 vars: {kept: [changed, failed, skipped, unreachable, stdout, attempts, checksum, ansible_facts]}\n";
    for seed in 0..4 {
        let mut random = Rng::with_seed(seed);
        let mut kinds = Vec::from_iter(0..HAZARDS);
        random.shuffle(&mut kinds);
        let mut task = |kind: usize| {
            let task = hazard(kind, &mut random).replace("LOG", &format!("{}/{kind}", project.path("made").display()));
            let condition =
                if kind == 3 || random.bool() { "true".into() } else { format!("item != {}", random.usize(2..5)) };
            format!(
                "{task}  loop: {:?}\n  when: {condition}\n  register: done\n  ignore_errors: true\n{shown}",
                Vec::from_iter(0..random.usize(4..7))
            )
        };
        project.write("play.yml", playbook("far", &kinds.into_iter().map(&mut task).collect::<String>()));
        let [ahead, in_turn] = [64, 1].map(|window| {
            let run = format!("CHURTEN_LOOP_WINDOW={window} churten playbook -i inventory play.yml");
            let ran =
                project.run(&format!("rm -rf made; mkdir made; {run} && rm made/*.time && cksum made/*")).exits(0);
            let lines = ran.stdout.lines().filter(|line| !line.starts_with("[ERROR]"));
            lines.map(|line| format!("{}\n", line.split(" => {\"").next().unwrap())).collect::<String>()
        });
        if let Some(difference) = crate::support::difference(&in_turn, &ahead) {
            panic!("seed {seed}\n{difference}");
        }
    }
}

#[test]
fn a_lost_link_drops_the_queue_and_names_what_may_have_run() {
    let project = Project::new();
    let Some(sshd) = Sshd::start("lost link", &project, Duration::ZERO) else { return };
    let task = "- shell: touch {{ made }}/begun{{ item }}; sleep {{ item }}; touch {{ made }}/ended{{ item }}\n  loop: [0, 1, 2, 3]";
    project.write("inventory", sshd.host("far")).write("play.yml", playbook("far", task)).write("made/note", "");
    std::thread::scope(|scope| {
        let run = scope.spawn(|| project.play(""));
        crate::support::wait_until("the second item runs", || project.path("made/begun1").exists());
        sshd.cut();
        run.join()
            .unwrap()
            .exits(4)
            .prints("changed: [far] => (item=0)")
            .prints("It may have run")
            .prints("unreachable=1");
    });
    crate::support::wait_until("the running item ends", || project.path("made/ended1").exists());
    std::thread::sleep(Duration::from_millis(300));
    assert!(!project.path("made/begun2").exists());
    // A second login only asks whether the request had arrived.
    assert!(sshd.logins() <= 2);
}

#[test]
fn loop_forks_runs_items_at_once_and_keeps_their_order() {
    let waits = "touch {{ item }}; until [ -e 1 -a -e 2 -a -e 3 ]; do sleep 0.01; done; sleep 0.$((3 - {{ item }})); echo {{ item }}";
    let tasks = format!(
        "- shell: {waits}\n  loop: [1, 2, 3]\n  timeout: 30\n  register: done\n  vars: {{churten_loop_forks: 3}}\n\
         - debug: msg={{{{ done.results | map(attribute='stdout') | join }}}}\n\
         - command: echo {{{{ last | default('') }}}}\n  loop: [1, 2]\n  register: last\n  vars: {{churten_loop_forks: 2}}"
    );
    Project::with_tasks("alpha", &tasks)
        .play("")
        .exits(2)
        .prints("\"msg\": \"123\"")
        .prints("An item reads the results of the others");
}
