//! Input past a limit is refused, with the limit and the place, within 2 GB of address space.

use crate::support::Project;

const CAPPED: &str = "ulimit -v 2000000; churten playbook -i inventory play.yml";

#[test]
fn each_limit_is_named_with_its_place() {
    let aliases: String = (1..30).map(|n| format!("a{n}: &a{n} [*a{0}, *a{0}, *a{0}]\n", n - 1)).collect();
    for (tasks, limit) in [
        ("- include_tasks: including.yml", "limit of 1000"),
        ("- import_tasks: importing.yml", "limit of 100"),
        ("- import_role: {name: circle}", "limit of 100"),
        ("- include_vars: aliases.yml", "limit of 5000000"),
        ("- include_vars: deep.yml", "limit of 256"),
        ("- include_vars: /dev/zero", "limit of 134217728"),
        ("- {debug: , with_sequence: count=99999999999}", "limit of 5000000"),
        ("- debug: {msg: \"{{ 'x' * 10 ** 10 }}\"}", "limit of 134217728"),
        ("- debug: {msg: '{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}'}", "200 levels"),
        ("- {debug: {msg: '{{ a }}'}, vars: {a: '{{ b }}', b: '{{ a }}'}}", "a -> b -> a"),
        ("- command: cat /dev/zero", "limit of 100 MiB"),
    ] {
        let project = Project::with_tasks("alpha", tasks);
        project
            .write("including.yml", "- include_tasks: including.yml")
            .write("importing.yml", "- import_tasks: importing.yml");
        project.write("roles/circle/meta/main.yml", "dependencies: [circle]");
        project.write("aliases.yml", format!("a0: &a0 [1]\n{aliases}")).write("deep.yml", "[".repeat(100_000));
        let ran = project.run(CAPPED);
        let said = ran.stdout + &ran.stderr;
        let said = &said[said.find("[ERROR]").unwrap_or(0)..];
        assert!(
            (1..=4).contains(&ran.status) && said.contains(limit) && said.contains("Origin: "),
            "{tasks}\n{said:.600}"
        );
    }
}

#[test]
fn many_hosts_at_once_fit_in_the_same_space() {
    let hosts: Vec<String> = (0..60).map(|n| format!("host{n}")).collect();
    let project = Project::with_tasks(&hosts.join(" "), "- command: sleep 0.1");
    project.run(&format!("{CAPPED} -f 60")).exits(0);
}
