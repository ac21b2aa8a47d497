//! Runs each folder of `tests/cases`, and compares the outline of its output with `expected`.

use std::fs;

use crate::support::{Project, Ran, check_each, difference, reference};

const KEPT: [&str; 10] = [
    "PLAY",
    "TASK [",
    "RUNNING HANDLER",
    "NO MORE HOSTS",
    "ok: ",
    "changed: ",
    "skipping: ",
    "included: ",
    "...ignoring",
    "FAILED - RETRYING",
];

/// Banners, status lines, what `debug` shows and the recap. The wording of errors and warnings is left out.
fn outline(stdout: &str) -> String {
    let (mut kept, mut in_body) = (String::new(), false);
    for line in stdout.lines() {
        let is_tally =
            line.split_once(' ').is_some_and(|(host, rest)| !host.is_empty() && rest.trim_start().starts_with(": ok="));
        if in_body {
            kept.extend([line, "\n"]);
            in_body = line != "}";
        } else if let Some(heading) = failure_heading(line) {
            kept.extend([heading, "\n"]);
        } else if is_tally || KEPT.iter().any(|start| line.starts_with(start)) {
            kept.extend([line.trim_end_matches(['*', ' ']), "\n"]);
            in_body = line.ends_with("=> {");
        }
    }
    kept
}

fn failure_heading(line: &str) -> Option<&str> {
    let (_, end) = [("fatal: ", '!'), ("failed: ", ')')].into_iter().find(|(start, _)| line.starts_with(start))?;
    line.match_indices(" => ").map(|(at, _)| &line[..at]).chain([line]).find(|heading| heading.ends_with(end))
}

#[test]
fn every_case_gives_its_expected_output() {
    check_each("tests/cases", |case, name| {
        let read = |file: &str| fs::read_to_string(case.join(file)).unwrap_or_default();
        let project = Project::copy_of(case);
        let mut command =
            project.command(&format!("exec timeout 120 churten playbook -i inventory play.yml -f 1 {}", read("args")));
        command.env("ANSIBLE_PYTHON_INTERPRETER", "/usr/bin/python3");
        command.envs(read("env").lines().filter_map(|line| line.split_once('=')));
        if name.starts_with("python-") {
            command.env("CHURTEN_PYTHON", reference(name)?.join("python"));
        }
        let Ran { status, stdout, stderr } = Ran::of(&mut command);
        let actual = outline(&stdout.replace(project.folder().to_str().unwrap(), "CASE")) + &format!("exit {status}\n");
        difference(&read("expected"), &actual).map(|difference| difference + &stderr)
    });
}
