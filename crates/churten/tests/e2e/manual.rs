//! Follows pages of the manual as a reader would: it saves their files, and runs their commands on a terminal.

use std::fs;

use crate::support::{Project, Terminal, repository};

/// How a question ends. What follows it on a line of the manual is typed.
const QUESTION_ENDS: [&str; 2] = ["(q)uit? ", "(y/N) "];

/// Gives how many commands were run.
fn follow(page: &str) -> usize {
    let text = fs::read_to_string(repository(page)).unwrap();
    let project = Project::new();
    let mut count = 0;
    for block in text.split("```").skip(1).step_by(2) {
        let (language, code) = block.split_once('\n').unwrap();
        if language == "console" {
            for session in format!("\n{code}").split("\n$ ").skip(1) {
                run(&project, session);
                count += 1;
            }
        } else if let Some(name) = code.lines().next().and_then(|line| line.strip_prefix("# ")) {
            project.write(name, code);
        }
    }
    count
}

fn run(project: &Project, session: &str) {
    let mut lines = session.lines();
    project.write("../command.sh", lines.next().unwrap());
    let mut terminal = Terminal::start(project, "ANSIBLE_NOCOLOR=1 PAGER=cat sh ../command.sh");
    for line in lines {
        let question = QUESTION_ENDS.iter().find_map(|end| Some(line.split_at(line.find(end)? + end.len())));
        let (shown, typed) = question.unwrap_or((line, ""));
        for part in shown.split("...") {
            terminal = terminal.expect(part);
        }
        if !typed.is_empty() {
            terminal = terminal.press(&format!("{typed}\r"));
        }
    }
    let has_failure = session.contains("FAILED!") || session.contains("[ERROR]");
    let ran = terminal.finish();
    assert_eq!(ran.status != 0, has_failure, "{session}\n{}", ran.stdout);
}

#[test]
fn the_examples_of_blocks_work() {
    assert_eq!(follow("docs/blocks.md"), 3);
}

#[test]
fn the_examples_of_resuming_work() {
    assert_eq!(follow("docs/resume.md"), 4);
}

#[test]
fn the_examples_of_vaulted_values_work() {
    assert_eq!(follow("docs/vault.md"), 9);
}

#[test]
fn the_example_of_confirming_works() {
    assert_eq!(follow("docs/confirm.md"), 2);
}
