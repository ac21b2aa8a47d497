//! Follows pages of the manual as a reader would: it saves their files, and runs their commands on a terminal.

use std::fs;

use crate::support::{Project, Terminal, repository};

/// How a question ends. What follows it on a line of the manual is typed.
const QUESTION_ENDS: [&str; 2] = ["(q)uit? ", "(y/N) "];

fn with_example() -> Project {
    let project = Project::new();
    let copy = format!(
        "mkdir examples && cp -R '{}' examples && rm -rf examples/fleet/scratch",
        repository("examples/fleet").display()
    );
    project.run(&copy).exits(0);
    project
}

/// Gives how many commands were run.
fn follow(page: &str) -> usize {
    let text = fs::read_to_string(repository(page)).unwrap();
    let project = with_example();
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

#[test]
fn the_example_of_the_readme_works() {
    assert_eq!(follow("README.md"), 1);
}

/// The files that the manual's commands take for granted.
fn readers_project() -> Project {
    let project = with_example();
    let play = "- hosts: all\n  gather_facts: false\n  vars: {port: 80}\n  tasks:\n    - debug: {var: port}\n";
    project
        .write("inventory", "[web]\nweb1 ansible_connection=local\n")
        .write("site.yml", play)
        .write("source/local.yml", play);
    let commit = "git -c user.name=Reader -c user.email=reader@example.invalid commit -q -m first";
    project.run(&format!("cd source && git init -q && git add . && {commit}")).exits(0);
    project
}

/// A block that cannot run here has a comment on the line before it, which says why.
#[test]
fn every_block_of_shell_commands_runs() {
    let pages = fs::read_dir(repository("docs")).unwrap().map(|entry| entry.unwrap().path());
    let mut count = 0;
    for page in
        pages.filter(|path| path.extension().is_some_and(|ending| ending == "md")).chain([repository("README.md")])
    {
        let text = fs::read_to_string(&page).unwrap();
        for (start, opening) in text.match_indices("```sh\n") {
            if text[..start].lines().last().unwrap().starts_with("<!-- Not run by the tests: ") {
                continue;
            }
            let commands = text[start + opening.len()..].split("```").next().unwrap();
            readers_project().run(&format!("set -ex\nREPOSITORY=file://$PWD/source\n{commands}")).exits(0);
            count += 1;
        }
    }
    assert!(count >= 15, "{count}");
}

#[test]
fn every_link_between_pages_leads_somewhere() {
    let anchor_of = |heading: &str| -> String {
        let kept = heading.trim_start_matches('#').trim().chars().filter(|c| c.is_alphanumeric() || " -_".contains(*c));
        kept.collect::<String>().to_lowercase().replace(' ', "-")
    };
    let manual = ["docs", "docs/reference"].map(|folder| fs::read_dir(repository(folder)).unwrap());
    let others = ["README.md", "ARCHITECTURE.md", "CHANGELOG.md", "tests/README.md"].map(repository);
    let mut broken = Vec::new();
    for page in manual.into_iter().flatten().map(|entry| entry.unwrap().path()).chain(others) {
        let Ok(text) = fs::read_to_string(&page) else { continue };
        for link in text
            .split("](")
            .skip(1)
            .filter_map(|rest| Some(rest.split_once(')')?.0))
            .filter(|link| !link.contains("://"))
        {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let has_anchor = || {
                fs::read_to_string(&target)
                    .unwrap()
                    .lines()
                    .any(|line| line.starts_with('#') && anchor_of(line) == anchor)
            };
            if !target.exists() || !anchor.is_empty() && !has_anchor() {
                broken.push(format!("{}: {link}", page.display()));
            }
        }
    }
    assert_eq!(broken, Vec::<String>::new());
}
