//! Runs each folder of `tests/cases`, and compares the outline of its output with `expected`.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use crate::support::{NEWEST_RELEASE, Project, Ran, check_each, difference, reference_of_release};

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
    let mut kept = String::new();
    let mut in_body = false;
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

/// Where `omit` is text, it ends in 40 random digits.
fn without_random_omit(stdout: &str) -> String {
    let mut parts = stdout.split("__omit_place_holder__");
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |text, part| text + "OMIT" + &part[40..])
}

fn failure_heading(line: &str) -> Option<&str> {
    let (_, end) = [("fatal: ", '!'), ("failed: ", ')')].into_iter().find(|(start, _)| line.starts_with(start))?;
    line.match_indices(" => ").map(|(at, _)| &line[..at]).chain([line]).find(|heading| heading.ends_with(end))
}

/// For each host, the entries of an outline that are about it, each under its banner. With many forks the hosts of a
/// task end in any order, but what happens to each is the same. The entries about no host are under the empty name.
fn by_host(outline: &str) -> String {
    let mut hosts: BTreeMap<&str, String> = BTreeMap::new();
    let mut banner = "";
    let mut lines = outline.lines();
    while let Some(line) = lines.next() {
        if ["PLAY", "TASK [", "RUNNING HANDLER"].iter().any(|start| line.starts_with(start)) {
            banner = line;
        }
        let mut entry = format!("{banner} | {line}\n");
        if line.ends_with("=> {") {
            entry.extend(lines.by_ref().take_while(|line| *line != "}").flat_map(|line| [line, "\n"]));
        }
        if let Some((file, rest)) = line.strip_prefix("included: ").and_then(|rest| rest.split_once(" for ")) {
            let (names, item) = rest.split_once(" => ").unwrap_or((rest, ""));
            for host in names.split(", ") {
                hosts.entry(host).or_default().push_str(&format!("{banner} | included: {file} {item}\n"));
            }
            continue;
        }
        hosts.entry(host_of(line)).or_default().push_str(&entry);
    }
    hosts.into_values().collect()
}

/// The host in a status line such as `ok: [web1 -> localhost]`, or nothing.
fn host_of(line: &str) -> &str {
    let Some((_, rest)) = line.split_once(": [") else { return "" };
    rest.split([']', ' ']).next().unwrap_or_default()
}

/// A case has a file such as `expected-2.14` if that release's output differs from the next one's towards its usual release.
const RELEASES: [&str; 4] = ["2.14", "2.16", "2.18", "2.22"];

fn usual_release(name: &str) -> &'static str {
    if name.starts_with("old-") { "2.16" } else { "2.22" }
}

fn expected_output(case: &Path, name: &str, release: &str) -> String {
    let usual = usual_release(name);
    let mut candidates = Vec::from(RELEASES);
    if release < usual {
        candidates.retain(|candidate| release <= *candidate && *candidate < usual);
    } else {
        candidates.retain(|candidate| usual < *candidate && *candidate <= release);
        candidates.reverse();
    }
    let files = candidates.into_iter().map(|candidate| format!("expected-{candidate}"));
    files.chain(["expected".into()]).find_map(|file| fs::read_to_string(case.join(file)).ok()).unwrap()
}

/// Runs every case, and compares what `view` makes of the expected and the actual outline.
fn check_cases(other_release: Option<&str>, forks: usize, view: fn(&str) -> String) {
    check_each("tests/cases", |case, name| {
        let read = |file: &str| fs::read_to_string(case.join(file)).unwrap_or_default();
        let release = other_release.unwrap_or(usual_release(name));
        let is_known_to_differ = read("differs").lines().any(|line| line.split(':').next().unwrap().contains(release));
        if other_release.is_some() && (name.starts_with("own-") || release == usual_release(name) || is_known_to_differ)
        {
            return None;
        }
        // Only the oldest and the newest ansible-core are installed for the tests.
        if name.starts_with("python-") && ![RELEASES[0], NEWEST_RELEASE].contains(&release) {
            return None;
        }
        let project = Project::copy_of(case);
        let line = format!("exec timeout 120 churten playbook -i inventory play.yml -f {forks} {}", read("args"));
        let mut command = project.command(&line);
        command.env("ANSIBLE_PYTHON_INTERPRETER", "/usr/bin/python3").env("CHURTEN_ANSIBLE_VERSION", release);
        command.envs(read("env").lines().filter_map(|line| line.split_once('=')));
        if name.starts_with("python-") {
            command.env("CHURTEN_PYTHON", reference_of_release(name, release)?.join("python"));
        }
        let Ran { status, stdout, stderr } = Ran::of(&mut command);
        let actual = outline(&without_random_omit(&stdout.replace(project.folder().to_str().unwrap(), "CASE")))
            + &format!("exit {status}\n");
        let difference = difference(&view(&expected_output(case, name, release)), &view(&actual))?;
        Some(format!("Under {release}:\n{difference}{stderr}"))
    });
}

#[test]
fn every_case_gives_its_expected_output() {
    check_cases(None, 1, str::to_owned);
}

#[test]
fn with_many_forks_every_case_does_the_same_to_each_host() {
    check_cases(None, 50, by_host);
}

#[test]
fn every_case_gives_what_other_releases_give() {
    for release in RELEASES {
        check_cases(Some(release), 1, str::to_owned);
    }
}
