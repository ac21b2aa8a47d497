//! `blockinfile`: keeps a block of lines between two markers.
//!
//! Declined: encodings other than UTF-8.

use std::path::PathBuf;

use churten_value::map;

use crate::files::edit::{Edited, TextFile, line_pattern};
use crate::files::replace::Writing;
use crate::module_utils::{ModuleCall, ModuleResult, arguments, choices, default, fail, optional, required, shared};

choices!(
    enum State {
        Absent = "absent",
        Present = "present",
    }
);

arguments! {
    struct Args {
        path: PathBuf = required().aliases(&["dest", "destfile", "name"]),
        state: State = default("present"),
        marker: String = default("# {mark} ANSIBLE MANAGED BLOCK"),
        marker_begin: String = default("BEGIN"),
        marker_end: String = default("END"),
        block: String = default("").aliases(&["content"]),
        insertafter: Option<String> = optional(),
        insertbefore: Option<String> = optional(),
        create: bool = default(false),
        append_newline: bool = default(false),
        prepend_newline: bool = default(false),
        encoding: String = default("utf-8"),
        writing: Writing = shared(),
    }
    exclusive(&["insertbefore", "insertafter"]);
}

pub(super) fn run(call: &ModuleCall<'_>) -> ModuleResult {
    let args: Args = call.arguments()?;
    let file = TextFile::read(call, &args.path, &args.encoding)?;
    if file.content.is_none() && !args.create {
        return Err(fail(format!("Path {} does not exist !", args.path.display())).with("rc", 257));
    }
    if file.content.is_none() && args.state == State::Absent {
        return Ok(map! { "changed" => false, "msg" => format!("File {} not present", args.path.display()) });
    }
    let after = with_block(call, &args, file.content.as_deref().unwrap_or_default())?;
    let message = match &file.content {
        Some(before) if *before == after => None,
        None => Some("File created"),
        _ if args.state == State::Absent || args.block.is_empty() => Some("Block removed"),
        _ => Some("Block inserted"),
    };
    let Edited { mut result, backup } =
        file.save(call, &args.writing, message.map(|message| (after, message.into())))?;
    backup.map(|backup| result.insert("backup_file", backup));
    Ok(result)
}

fn with_block(call: &ModuleCall<'_>, args: &Args, content: &str) -> ModuleResult<String> {
    let lines: Vec<_> = content.split_inclusive('\n').collect();
    let [begin, end] = [&args.marker_begin, &args.marker_end].map(|mark| args.marker.replace("{mark}", mark));
    let find = |marker: &str| lines.iter().rposition(|line| line.trim_end_matches(['\r', '\n']) == marker);
    let (from, to) = match (find(&begin), find(&end)) {
        (Some(one), Some(other)) => (one.min(other), one.max(other) + 1),
        _ => place(call, args, content, &lines).map(|at| (at.min(lines.len()), at.min(lines.len())))?,
    };
    let is_present = args.state == State::Present;
    let mut text = lines[..from].concat();
    if from > 0 && !text.ends_with('\n') {
        text.push('\n');
    }
    if is_present && args.prepend_newline && from > 0 && lines[from - 1] != "\n" {
        text.push('\n');
    }
    if is_present && !args.block.is_empty() {
        text += &format!("{begin}\n{}\n{end}\n", args.block.strip_suffix('\n').unwrap_or(&args.block));
    }
    if is_present && args.append_newline && lines.get(to).is_some_and(|next| *next != "\n") {
        text.push('\n');
    }
    Ok(text + &lines[to..].concat())
}

/// The line before which a new block goes.
fn place(call: &ModuleCall<'_>, args: &Args, content: &str, lines: &[&str]) -> ModuleResult<usize> {
    let (name, anchor) = match (args.insertafter.as_deref(), args.insertbefore.as_deref()) {
        (None, Some("BOF")) => return Ok(0),
        (None, Some(before)) => ("insertbefore", before),
        (None | Some("EOF"), _) => return Ok(lines.len()),
        (Some(after), _) => ("insertafter", after),
    };
    let regex = line_pattern(call, name, anchor)?;
    let is_after = args.insertafter.is_some();
    let flags = anchor.strip_prefix("(?").and_then(|rest| rest.split_once(')')).map_or("", |(flags, _)| flags);
    let mut found = None;
    // Ansible searches the whole text when the pattern opens with the multiline flag.
    if flags.contains('m') && flags.chars().all(|flag| flag.is_ascii_alphabetic()) {
        let edge = regex.search(content)?.map(|found| if is_after { found.range().end } else { found.range().start });
        found = edge.map(|edge| content[..edge].matches('\n').count());
    } else {
        for (at, line) in lines.iter().enumerate() {
            found = regex.is_match(line)?.then_some(at).or(found);
        }
    }
    Ok(found.map_or(lines.len(), |at| at + usize::from(is_after)))
}
