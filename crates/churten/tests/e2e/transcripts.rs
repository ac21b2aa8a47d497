//! Replays each file of `tests/transcripts`: some files, then shell commands with the exact output of each.
//! With `RECORD=1` the commands run under the reference instead, and their output is written to the transcript.

use std::fs;

use crate::support::{Project, Ran, check_each, difference, reference, repository};

#[test]
fn every_transcript_replays() {
    let recorder = std::env::var_os("RECORD").map(|_| reference("recording").unwrap());
    check_each("tests/transcripts", |file, name| {
        let python = if name.starts_with("python-") { reference(name)?.join("python") } else { "none".into() };
        let expected = fs::read_to_string(file).unwrap();
        let files = &expected[..expected.find("\n$ ").expect("a transcript has a command") + 1];
        let project = Project::new();
        for section in files.split("\n--- ").skip(1) {
            let (name, content) = section.split_once('\n').unwrap_or((section, ""));
            project.write(name, format!("{}\n", content.trim_end_matches('\n')));
        }
        let mut actual = files.to_owned();
        let mut complaints = String::new();
        for line in expected.lines().filter_map(|line| line.strip_prefix("$ ")) {
            let search = recorder.as_ref().map(|bin| format!("PATH='{}':$PATH; ", bin.display())).unwrap_or_default();
            let mut command = project.command(&(search + line));
            command.env("CHURTEN_PYTHON", &python).env("TESTS", repository("tests"));
            let Ran { status, stdout, stderr } = Ran::of(command.env("ANSIBLE_PYTHON_INTERPRETER", "/usr/bin/python3"));
            actual += &format!("$ {line}\n{}", stdout.replace(project.folder().to_str().unwrap(), "PROJECT"));
            actual += if stdout.is_empty() || stdout.ends_with('\n') { "" } else { " (no line end)\n" };
            if status != 0 {
                actual.push_str(&format!("[exit {status}]\n"));
            }
            complaints += &stderr;
        }
        if recorder.is_some() && !name.contains("own-") {
            fs::write(file, actual).unwrap();
            return None;
        }
        difference(&expected, &actual).map(|difference| difference + &complaints)
    });
}
