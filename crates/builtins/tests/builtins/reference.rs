//! Keeps `docs/reference` current, and compares the registries with the names that `ansible-doc -l` lists.

use std::fs;

use churten_builtins::{Kind, lookup_options};
use churten_value::regex::{self, Flags, Regex};

use crate::probes;
use crate::support::crate_path;

const KINDS: [Kind; 3] = [Kind::Filter, Kind::Test, Kind::Lookup];

#[test]
fn every_plugin_of_ansible_core_is_native() {
    let listed = fs::read_to_string(crate_path("tests/ansible-plugins.txt")).unwrap();
    for kind in KINDS {
        let theirs: Vec<&str> =
            listed.lines().filter_map(|line| line.strip_prefix(kind.word())).map(str::trim).collect();
        // `ansible-doc` leaves out the tests that are named by a symbol.
        let ours: Vec<&str> = kind.names().into_iter().filter(|name| !name.contains(['.', '=', '<', '>'])).collect();
        assert_eq!(ours, theirs);
    }
}

#[test]
fn every_plugin_has_a_recorded_result() {
    let probes: String =
        probes::all().into_iter().filter(|(_, result)| result != "error").map(|(probe, _)| probe + "\n").collect();
    let mut missing = Vec::new();
    for kind in KINDS {
        let before = match kind {
            Kind::Filter => r"(\| |map\(')",
            Kind::Test => r"(is |select\(')",
            Kind::Lookup => r"(lookup|query)\('",
        };
        // The case `loop-inventory-hostnames` has the inventory that this lookup needs.
        for name in kind.names().into_iter().filter(|name| *name != "inventory_hostnames") {
            let pattern = Regex::new(&format!(r"{before}{}\W", regex::escape(name)), Flags::default()).unwrap();
            if !pattern.is_match(&probes).unwrap() {
                missing.push((kind, name));
            }
        }
    }
    assert_eq!(missing, []);
}

fn page(kind: Kind) -> String {
    let word = kind.word();
    let mut page = format!(
        "# {}{}s\n\n<!-- Generated from the registry: UPDATE_DOCS=1 cargo test -p churten-builtins -->\n\n\
         These {word}s need no Python. They include every one that ansible-core 2.22 has, with the arguments that\n\
         `ansible-doc -t {word} NAME` describes. Any other {word} runs through the installed ansible-core.\n\
         [Compatibility](../compatibility.md) lists the differences.\n\n\
         One that reads the controller makes a [pipelined loop](../loops.md) wait for its items in flight.\n",
        word[..1].to_uppercase(),
        &word[1..],
    );
    let mut names: Vec<(&str, &str, &str)> = kind
        .names()
        .into_iter()
        .map(|full| full.rsplit_once('.').map_or(("ansible.builtin", full, full), |(from, name)| (from, name, full)))
        .collect();
    names.sort_unstable();
    for group in names.chunk_by(|a, b| a.0 == b.0) {
        let (title, rule) = if kind == Kind::Lookup { (" Options |", "---|") } else { ("", "") };
        page += &format!("\n## {}\n\n| Name | Reads the controller |{title}\n|---|---|{rule}\n", group[0].0);
        for (_, name, full) in group {
            page += &format!("| `{name}` | {} |", if kind.observes(full) { "yes" } else { "" });
            if kind == Kind::Lookup {
                page += &format!(
                    " {} |",
                    lookup_options(full).iter().map(|option| format!("`{option}`")).collect::<Vec<_>>().join(", ")
                );
            }
            page.push('\n');
        }
    }
    page
}

#[test]
fn pages_are_current() {
    for kind in KINDS {
        let file = crate_path("../../docs/reference").join(format!("{}s.md", kind.word()));
        if std::env::var_os("UPDATE_DOCS").is_some() {
            fs::write(&file, page(kind)).unwrap();
        }
        assert!(
            fs::read_to_string(&file).unwrap() == page(kind),
            "{} is out of date: run with UPDATE_DOCS=1",
            file.display()
        );
    }
}
