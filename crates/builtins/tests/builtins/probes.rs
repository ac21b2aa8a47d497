//! Runs `tests/probes/*.txt`. Add an expression to one, and record its result with `tests/record.py`.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use churten_config::Config;
use churten_release::Version;
use churten_value::{Error, ErrorKind, json};

use crate::support::{Bench, crate_path};

/// Starts a line, written by hand under the recorded one, that pins a deliberate difference.
const OWN: &str = "  churten: ";

/// Each probe with its recorded result.
pub fn all() -> Vec<(String, String)> {
    let files = fs::read_dir(crate_path("tests/probes")).unwrap().map(|entry| entry.unwrap().path());
    files.filter(|path| path.is_file()).flat_map(|file| in_file(&file)).collect()
}

fn in_file(file: &Path) -> Vec<(String, String)> {
    let mut probes = Vec::new();
    let text = fs::read_to_string(file).unwrap();
    let mut lines = text.lines().filter(|line| !line.is_empty() && !line.starts_with("# ")).peekable();
    while let Some(probe) = lines.next() {
        let result =
            lines.next().and_then(|line| line.strip_prefix("  => ")).unwrap_or_else(|| panic!("not recorded: {probe}"));
        let own = lines.next_if(|line| line.starts_with(OWN)).and_then(|line| line.strip_prefix(OWN));
        assert_ne!(own, Some(result), "no difference: {probe}");
        probes.push((probe.to_owned(), own.unwrap_or(result).to_owned()));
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
    let failures = check(&Bench::new(), &all(), "2.22", str::to_owned);
    assert!(failures.is_empty(), "{failures}");
}

/// Each file in `older` has the probes whose result differs from that of the release before it in this list.
#[test]
fn give_what_older_releases_give() {
    let mut probes = all();
    let mut failures = String::new();
    for release in ["2.18", "2.16", "2.14"] {
        let older: HashMap<_, _> =
            in_file(&crate_path(&format!("tests/probes/older/{release}.txt"))).into_iter().collect();
        for (probe, result) in &mut probes {
            *result = older.get(probe).unwrap_or(result).clone();
        }
        let mut config = Config::default();
        config.follow(Version::parse(release).unwrap());
        let bench = Bench::with_config(config);
        let placeholder = bench.templar.omit_placeholder().unwrap();
        failures += &check(&bench, &probes, release, |result| {
            if result.starts_with("error") { "error".into() } else { result.replace(placeholder.as_str(), "OMIT") }
        });
    }
    assert!(failures.is_empty(), "{failures}");
}

/// The probes that differ.
fn check(bench: &Bench, probes: &[(String, String)], release: &str, view: impl Fn(&str) -> String) -> String {
    let style = json::Style { ensure_ascii: false, ..json::Style::default() };
    let mut differences = Vec::new();
    for (probe, expected) in probes {
        let result = bench.run(probe).and_then(|value| json::to_string(&value, &style));
        let found = match &result {
            Ok(text) => text.replace(bench.project.folder.to_str().unwrap(), "PROJECT"),
            Err(error) => kind_of(error),
        };
        if view(&found) != view(expected) {
            let cause = result.err().map(|error| format!("  because: {error}\n")).unwrap_or_default();
            differences.push(format!("{probe}\n  {release}: {expected}\n  churten: {}\n{cause}", view(&found)));
        }
    }
    differences.concat()
}
