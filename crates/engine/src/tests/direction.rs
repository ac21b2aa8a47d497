//! Each part of the engine imports only the parts before it.

use std::fs;
use std::path::Path;

const PARTS: [&str; 17] = [
    "keywords",
    "context",
    "inherit",
    "plan",
    "host",
    "vars",
    "load",
    "render",
    "connection",
    "result",
    "journal",
    "actions",
    "executor",
    "debugger",
    "strategy",
    "playbook",
    "check",
];

/// What follows each `crate::` in some code, and each `super::` that climbs out of the file's part.
/// `depth` is how many modules lie between the crate's root and the file, with the file's own.
fn imported_parts(source: &str, depth: usize) -> Vec<String> {
    let code = source.split("#[cfg(test)]").next().unwrap_or_default();
    let to_root = "super::".repeat(depth);
    let mut parts = Vec::new();
    for line in code.lines().filter(|line| !line.trim_start().starts_with("//")) {
        for rest in line.split("crate::").skip(1).chain(line.split(&to_root).skip(1)) {
            parts.push(rest.chars().take_while(|c| c.is_alphanumeric() || *c == '_').collect());
        }
    }
    parts
}

#[test]
fn imports_go_in_one_direction() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut faults = Vec::new();
    let mut import_count = 0;
    for entry in
        walkdir::WalkDir::new(&root).into_iter().map(Result::unwrap).filter(|entry| entry.file_type().is_file())
    {
        let file = entry.path().strip_prefix(&root).unwrap().with_extension("");
        let modules: Vec<&str> = file.iter().map(|name| name.to_str().unwrap()).filter(|name| *name != "mod").collect();
        if matches!(modules[0], "lib" | "tests") {
            continue;
        }
        let position = PARTS.iter().position(|part| *part == modules[0]).expect("every part has a place in the order");
        for imported in imported_parts(&fs::read_to_string(entry.path()).unwrap(), modules.len()) {
            import_count += 1;
            if !PARTS[..=position].contains(&imported.as_str()) {
                faults.push(format!("{}.rs imports crate::{imported}", file.display()));
            }
        }
    }
    assert!(import_count > 100, "only {import_count} imports were found");
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn every_way_to_name_a_part_is_seen() {
    let source = "use crate::plan::Task;\nuse super::super::host::Host;\nuse super::frame;\nuse crate::{Run};";
    assert_eq!(imported_parts(source, 2), ["plan", "host", ""]);
}
