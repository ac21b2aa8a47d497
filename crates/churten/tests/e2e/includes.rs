//! When hosts with different items go through a looped include together, and when they keep Ansible's turns.

use crate::support::{Project, Ran};

const TOGETHER: &str = "for a, b => (item=<various>)";

/// Two hosts include a file for an item of their own. `keywords` go on the play.
fn run(keywords: &str, item: &str, task: &str, merging: &str) -> Ran {
    let project = Project::new();
    project.write("inventory", "a ansible_connection=local\nb ansible_connection=local\n");
    let include = format!("{{include_tasks: shared.yml, loop: ['{item}']}}");
    project.write("play.yml", format!("- {{hosts: all, gather_facts: false, {keywords} tasks: [{include}]}}\n"));
    project.write("shared.yml", format!("- debug: msg=first\n- {{{task}}}\n- debug: msg=last\n"));
    project.write("harmless.yml", "- ping:\n");
    project.write("restart.yml", "- {name: Bounce, shell: 'true'}\n");
    project.write("library/copy_of_ours.sh", "#!/bin/sh\n");
    project.write("once.yml", "- {debug: {msg: once}, run_once: true}\n");
    project.run(&format!("CHURTEN_MERGE_INCLUDES={merging} churten playbook -v -i inventory play.yml -f 1")).exits(0)
}

const OWN: &str = "{{ inventory_hostname }}-item";

#[test]
fn harmless_tasks_are_shared_with_one_notice() {
    for task in [
        "debug: {}",
        "meta: noop",
        "stat: {path: /}",
        "copy: {content: x, dest: '{{ item }}'}",
        "user: {name: x}, when: false",
        "shell: 'true', changed_when: false",
        "include_tasks: harmless.yml",
    ] {
        let ran = run("", OWN, task, "auto").prints(TOGETHER);
        assert_eq!(ran.stderr.matches("go through this include together").count(), 1);
    }
    run("", OWN, "debug: {}", "true").prints(TOGETHER).omits("go through this include together");
    run("", OWN, "debug: {}", "false").omits(TOGETHER).prints("because churten_merge_includes is false");
    run("vars: {churten_merge_includes: false},", OWN, "debug: {}", "auto").omits(TOGETHER);
}

#[test]
fn each_caution_keeps_ansibles_turns_and_says_why() {
    let once = "a task acts once for the play";
    let restart = "a task is not known to be harmless";
    for (keywords, item, task, reason) in [
        ("", OWN, "debug: {}, run_once: true", once),
        ("", OWN, "add_host: {name: c}", once),
        ("", OWN, "pause: {seconds: 1}, when: false", once),
        ("", OWN, "meta: clear_facts", once),
        ("", OWN, "include_tasks: once.yml", once),
        ("", OWN, "block: [import_tasks: once.yml]", once),
        ("", OWN, "debug: {}, delegate_to: localhost", "a task is delegated"),
        ("", OWN, "local_action: ping", "a task is delegated"),
        ("", OWN, "reboot: {}, when: false", restart),
        ("", OWN, "shell: 'true'", restart),
        ("", OWN, "command: 'true', changed_when: \"item == ''\"", restart),
        ("", OWN, "some.collection.restart: {}, when: false", restart),
        ("", OWN, "copy_of_ours: {}, when: false", restart),
        ("", OWN, "apt: {name: x}, when: false", restart),
        ("", OWN, "include_tasks: restart.yml", restart),
        ("", OWN, "include_tasks: \"{{ 'harmless' }}.yml\"", "what a task includes is not known beforehand"),
        ("", OWN, "service: {name: x, state: restarted}, when: false", restart),
        ("", OWN, "systemd: {name: x, state: '{{ wanted }}'}, when: false", restart),
        ("", OWN, "meta: flush_handlers", "handlers are flushed"),
        ("any_errors_fatal: true,", OWN, "debug: {}", "any_errors_fatal applies"),
        ("max_fail_percentage: 10,", OWN, "debug: {}", "max_fail_percentage applies"),
        ("", "{{ inventory_hostname }}", "debug: {}", "each host's item is its own name"),
    ] {
        let ran = run(keywords, item, task, "auto").omits(TOGETHER).prints(&format!("in turn, because {reason}"));
        assert_eq!(debugged(&ran), ["a first", "a last", "b first", "b last"], "{task}");
        assert_eq!(ran.stderr.contains("`churten_merge_includes: true` would merge it"), reason != once, "{task}");
        assert_eq!(run(keywords, item, task, "true").stdout.contains(TOGETHER), reason != once, "{task}");
    }
}

#[test]
fn one_notice_names_the_task_that_keeps_the_turns() {
    let ran = run("", OWN, "include_tasks: restart.yml", "auto").complains("'Bounce' at ").complains("restart.yml:1");
    assert_eq!(ran.stderr.matches("would merge it").count(), 1);
}

#[test]
fn hosts_part_where_a_computed_include_turns_out_to_need_it() {
    let ran = run("", OWN, "include_tasks: \"{{ 'once' }}.yml\"", "true").prints(TOGETHER);
    assert_eq!(debugged(&ran), ["a first", "b first", "a last", "b last"]);
    assert_eq!(ran.stdout.matches("\"msg\": \"once\"").count(), 2);
    assert!(ran.stdout.find("\"last\"") < ran.stdout.rfind("\"once\""));
}

/// Which host showed `first` and `last`, in order.
fn debugged(ran: &Ran) -> Vec<String> {
    let shown = |part: &str| {
        let word = ["first", "last"]
            .into_iter()
            .find(|word| part[1..].starts_with(&format!("] => {{\n    \"msg\": \"{word}\"")))?;
        Some(format!("{} {word}", &part[..1]))
    };
    ran.stdout.split("ok: [").filter_map(shown).collect()
}

#[test]
fn serial_takes_hosts_through_an_include_in_turns() {
    let project =
        Project::with_tasks("a b c", "- {include_tasks: step.yml, vars: {churten_serial: 2}}\n- debug: msg=after");
    project.write("step.yml", "- debug: msg=first\n- debug: msg=last\n");
    assert_eq!(debugged(&project.play("").exits(0)), ["a first", "b first", "a last", "b last", "c first", "c last"]);
    project.write("step.yml", "- debug: msg=first\n- fail:\n");
    assert_eq!(debugged(&project.play("").exits(2)), ["a first", "b first"]);
}
