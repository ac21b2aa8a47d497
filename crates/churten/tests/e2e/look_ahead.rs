//! Hosts are asked about their next tasks before their turn, and nobody can tell except by the clock.

use std::time::Duration;

use fastrand::Rng;

use crate::support::{Project, Sshd, difference};

/// One task on a few files, which the hosts share or have to themselves.
fn random_task(random: &mut Rng) -> String {
    let mut one_of = |ways: &[&str]| random.choice(ways).unwrap().to_string();
    let file = one_of(&["made/a", "made/a", "made/b", "made/{{ inventory_hostname }}", "made/link", "made/{{ item }}"]);
    let text = one_of(&["one", "one", "one", "two", "{{ last.changed | default(false) }}", "{{ inventory_hostname }}"]);
    let mode = one_of(&["'0644'", "'0644'", "'0644'", "'0600'"]);
    let action = one_of(&[
        "copy: {content: \"TEXT\\n\", dest: 'FILE', mode: MODE}",
        "copy: {content: \"TEXT\\n\", dest: 'FILE'}",
        "copy: {src: made/b, dest: 'FILE'}",
        "template: {src: note.j2, dest: 'FILE', mode: MODE}",
        "lineinfile: {path: 'FILE', line: 'TEXT', create: true}",
        "lineinfile: {path: 'FILE', line: 'TEXT', state: absent}",
        "blockinfile: {path: 'FILE', block: 'TEXT', state: absent}",
        "replace: {path: 'FILE', regexp: two, replace: one}",
        "file: {path: 'FILE', mode: MODE}",
        "file: {path: made/link, src: a, state: link, force: true}",
        "file: {path: made/folder, state: directory}",
        "file: {path: made/b, state: absent}",
        "stat: {path: 'FILE', get_mime: false}",
        "stat: {path: 'FILE', get_mime: false}",
        "stat: {path: 'FILE', get_mime: false}",
        "shell: 'echo TEXT > FILE'\n  changed_when: false",
        "shell: 'echo three >> made/a'",
        "shell: {cmd: 'echo four > made/b', creates: made/b}",
        "shell: {cmd: 'echo five >> made/a', removes: made/c}",
        "debug: {msg: \"{{ lookup('pipe', 'echo two > made/a') }}\"}",
    ]);
    let keywords = one_of(&[
        "",
        "",
        "",
        "changed_when: false",
        "when: inventory_hostname == 'second'",
        "when: last.stat.exists | default(true)",
        "check_mode: true",
        "diff: true",
    ]);
    let action = action.replace("FILE", &file).replace("TEXT", &text).replace("MODE", &mode);
    let items = if action.contains("item") { "loop: [a, b, a]" } else { "" };
    format!("- {action}\n  {keywords}\n  {items}\n  register: last\n  ignore_errors: true\n- debug: {{var: shown}}\n")
}

/// Leaves an answer behind: a task is probed and then skipped. After some other task comes the same one, or one like it.
fn skipped_and_repeated(random: &mut Rng) -> String {
    let look = |file: &str| format!("- stat: {{path: made/{file}, get_mime: false}}\n  register: last\n");
    let between = random_task(random);
    let (first, second) = (look("a"), look(if random.bool() { "a" } else { "c" }));
    format!("{}{first}  when: last.never | default(false)\n{between}{second}- debug: {{var: shown}}\n", look("d"))
}

/// Each result without what differs from run to run.
const SHOWN: &str = r#"shown: >-
  {% for result in last.results | default([last]) %}
  {{ result | dict2items | rejectattr('key', 'in', ['stat', 'start', 'end', 'delta', 'src', 'diff']) | items2dict | to_json(sort_keys=true) }}
  {{ result.stat.checksum | default('') }} {{ result.stat.mode | default('') }}
  {% endfor %}"#;

#[test]
fn random_playbooks_do_the_same_with_and_without_it() {
    for seed in 0..40 {
        let mut random = Rng::with_seed(seed);
        let tasks: String = (0..10)
            .map(|_| if random.u8(..4) == 0 { skipped_and_repeated(&mut random) } else { random_task(&mut random) })
            .collect();
        let project = Project::with_tasks("first second", &tasks);
        project.write("note.j2", "one\n").write("group_vars/all.yml", SHOWN);
        let run = |setting: &str| {
            let start = "rm -rf made; mkdir made; for name in a b first second; do echo one > made/$name; done; ln -s a made/link";
            let play = format!("CHURTEN_LOOKAHEAD={setting} churten playbook -i inventory play.yml -f 1 2>&1");
            let line = format!(
                "umask 022; {start}; {play} | grep -v '^fatal\\|^failed'; stat -c '%n %a' made/*; grep -rs '' made | sort"
            );
            project.run(&line).prints("PLAY RECAP").stdout
        };
        assert_eq!(difference(&run("0"), &run("1")), None, "seed {seed}:\n{tasks}");
    }
}

#[test]
fn converged_tasks_share_one_round_trip_until_a_command_runs() {
    let project = Project::new();
    let Some(sshd) = Sshd::start("looking ahead", &project, Duration::from_millis(60)) else { return };
    let step = "- stat: {path: '{{ made }}/{{ item }}.flag'}
  register: flag
- template: {src: note.j2, dest: '{{ made }}/{{ item }}'}
  when: not flag.stat.exists
- lineinfile: {path: '{{ made }}/lines', line: '{{ line }}', create: true}
  loop: [one, two]
  loop_control: {loop_var: line}";
    project
        .write("inventory", sshd.host("far"))
        .write("note.j2", "{{ item }}")
        .write("made/lines", "")
        .write("step.yml", step);
    let count = |settings: &str, tasks: &str| {
        let variables = "{made: '{{ playbook_dir }}/made'}";
        project.write(
            "play.yml",
            format!("- {{hosts: far, gather_facts: false, vars: {variables}, tasks: [ping: , {tasks}]}}"),
        );
        sshd.round_trips(|| {
            project.run(&format!("{settings} churten playbook -i inventory play.yml")).exits(0);
        })
    };
    let include = "{include_tasks: step.yml, loop: [a, b, c, d, e]}";
    count("", include);
    let login = count("", "");
    // A busy machine can only add to the count, so the least of a few tries is the true one.
    assert!((0..3).any(|_| count("", include) <= login + 2));
    assert!((0..3).any(|_| count("", &format!("{include}, command: 'true', {include}")) <= login + 4));
    let long_loop = "{stat: {path: '{{ made }}/{{ item }}.flag'}, loop: '{{ range(100) | list }}'}";
    assert!(
        (0..3).any(|_| count("", &[long_loop; 3].join(", ").replacen("flag", "mark", 1).replacen("flag", "sign", 1))
            <= login + 2)
    );
    assert!(count("CHURTEN_LOOKAHEAD=0", include) >= login + 13);
}

#[test]
fn nothing_that_is_rendered_ahead_calls_a_lookup_or_warns() {
    let tasks = r#"- {stat: {path: inventory}, register: found}
- copy: {content: "{{ lookup('pipe', 'touch called') }}", dest: one}
  when: not found.stat.exists
- file: {path: "{{ lookup('list', '{{ item }}') }}", state: absent}
  loop: [two]
  vars: {item: hidden}
  when: not found.stat.exists"#;
    let project = Project::with_tasks("a", tasks);
    let without = project.run("CHURTEN_LOOKAHEAD=0 churten playbook -i inventory play.yml").exits(0);
    let with = project.play("").exits(0);
    assert_eq!((with.stdout, with.stderr), (without.stdout, without.stderr));
    assert!(!project.path("called").exists());
}

#[test]
fn a_probe_reads_no_pipe_and_moves_no_time_that_stat_reports() {
    let tasks = "- {stat: {path: inventory}, register: found}
- {template: {src: pipe, dest: written}, when: not found.stat.exists}
- {stat: {path: old}, when: not found.stat.exists}
- {stat: {path: inventory}, changed_when: undefined_name}
- lineinfile: {path: pipe, line: one}";
    let project = Project::with_tasks("a", tasks);
    project.run("mkfifo pipe && echo text > old && touch -a -d 2001-01-01 old").exits(0);
    let line = "exec 3<>pipe; echo kept >&3; timeout 20 churten playbook -i inventory play.yml; timeout 5 head -n 1 <&3; stat -c %x old";
    project.run(line).prints("failed=1").prints("kept\n2001-01-01");
}

#[test]
fn an_answer_is_not_used_after_a_pause() {
    let tasks = "- command: sh -c '(sleep 0.5; touch late) >/dev/null 2>&1 &'
- {stat: {path: inventory}, register: found}
- {stat: {path: late}, when: not found.stat.exists}
- pause: {seconds: 1}
- {stat: {path: late}, register: found}
- assert: {that: found.stat.exists}";
    Project::with_tasks("a", tasks).play("").exits(0);
}
