//! Runs `tests/probes/*.txt`. Add an expression to one, and record its result with `tests/record.py`.

use std::fs;

use churten_value::{Error, ErrorKind, json};

use crate::support::{Bench, crate_path};

/// Starts a line, written by hand under the recorded one, that pins a deliberate difference.
const OWN: &str = "  churten: ";

/// Each probe with its recorded result.
pub fn all() -> Vec<(String, String)> {
    let mut probes = Vec::new();
    for file in fs::read_dir(crate_path("tests/probes"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.is_file())
    {
        let text = fs::read_to_string(file).unwrap();
        let mut lines = text.lines().filter(|line| !line.is_empty() && !line.starts_with("# ")).peekable();
        while let Some(probe) = lines.next() {
            let result = lines
                .next()
                .and_then(|line| line.strip_prefix("  => "))
                .unwrap_or_else(|| panic!("not recorded: {probe}"));
            let own = lines.next_if(|line| line.starts_with(OWN)).and_then(|line| line.strip_prefix(OWN));
            assert_ne!(own, Some(result), "no difference: {probe}");
            probes.push((probe.to_owned(), own.unwrap_or(result).to_owned()));
        }
    }
    probes
}

/// The kind of an error, in the words of `record.py`. A call that is not native has no Python to go to here.
fn kind_of(error: &Error) -> String {
    if error.kind() == ErrorKind::Undefined {
        return "undefined".to_owned();
    }
    let message = error.to_string();
    if message.contains("It needs Python") {
        return "left to Python".to_owned();
    }
    if message.starts_with("Syntax error in ") {
        return "error in the syntax".to_owned();
    }
    for kind in ["filter", "test", "lookup"] {
        let rest = message.strip_prefix(&format!("The {kind} plugin '"));
        if let Some((name, _)) = rest.and_then(|rest| rest.split_once("' failed")) {
            return format!("error in the {kind} {}", name.rsplit('.').next().unwrap());
        }
    }
    "error in an operation".to_owned()
}

#[test]
fn give_what_ansible_gives() {
    let bench = Bench::new();
    let probes = all();
    let style = json::Style { ensure_ascii: false, ..json::Style::default() };
    let mut differences = Vec::new();
    for (probe, expected) in &probes {
        let result = bench.run(probe).and_then(|value| json::to_string(&value, &style));
        let found = match &result {
            Ok(text) => text.replace(bench.project.folder.to_str().unwrap(), "PROJECT"),
            Err(error) => kind_of(error),
        };
        if found != *expected {
            let cause = result.err().map(|error| format!(": {error}")).unwrap_or_default();
            differences.push(format!("{probe}\n  ansible: {expected}\n  churten: {found}{cause}"));
        }
    }
    assert!(
        differences.is_empty(),
        "{}\n{} of {} probes differ",
        differences.join("\n"),
        differences.len(),
        probes.len()
    );
}
