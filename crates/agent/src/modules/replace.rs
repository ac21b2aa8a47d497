//! `replace`: replaces every match of a pattern in a file, or in the part of it between two others.
//!
//! Declined: encodings other than UTF-8, and patterns that only some releases of Python accept.

use std::ops::Range;
use std::path::PathBuf;

use churten_value::map;
use churten_value::regex::Flags;

use crate::files::edit::{Edited, TextFile, compile, printable, with_line_ends_as_read};
use crate::files::replace::Writing;
use crate::module_utils::{
    Context, ModuleCall, ModuleResult, arguments, default, fail, optional, required, shared, text,
};

arguments! {
    struct Args {
        path: PathBuf = required().aliases(&["dest", "destfile", "name"]),
        regexp: String = required(),
        replace: String = default(""),
        after: String = optional(),
        before: String = optional(),
        encoding: String = default("utf-8"),
        writing: Writing = shared(),
    }
}

pub(super) fn run(call: &ModuleCall<'_>) -> ModuleResult {
    let args: Args = call.arguments()?;
    let file = TextFile::read(call, &args.path, &args.encoding)?;
    let content = file
        .content
        .as_ref()
        .ok_or_else(|| fail(format!("Path {} does not exist !", args.path.display())).with("rc", 257))?;
    let before = with_line_ends_as_read(call, content);
    let bounds = format!(
        "{}(?P<subsection>.*{}){}",
        args.after,
        if args.after.is_empty() || args.before.is_empty() { "" } else { "?" },
        args.before
    );
    let is_bounded = !args.after.is_empty() || !args.before.is_empty();
    let Some(part) = (if is_bounded { section(&bounds, &before)? } else { Some(0..before.len()) }) else {
        return Ok(
            map! { "changed" => false, "rc" => 0, "msg" => format!("Pattern for before/after params did not match the given file: {bounds}") },
        );
    };
    let regex = compile(
        &args.regexp,
        Flags { multiline: true, ..Flags::default() },
        "'regexp' is not a valid regular expression",
    )?;
    let (replaced, count) = regex
        .replace(&before[part.clone()], &args.replace, 0)
        .context(|| "Unable to process replace due to error".into())?;
    let after = [&before[..part.start], &replaced, &before[part.end..]].concat();
    let edit = (after != before).then(|| (after.clone(), format!("{count} replacements made")));
    let Edited { mut result, backup } = file.save(call, &args.writing, edit)?;
    result.remove("diff");
    result.insert("rc", 0);
    if call.diff && after != before {
        result.insert("diff", map! { "before_header" => text(&args.path), "after_header" => text(&args.path), "before" => printable(&before), "after" => printable(&after) });
    }
    backup.map(|backup| result.insert("backup_file", backup));
    Ok(result)
}

fn section(bounds: &str, content: &str) -> ModuleResult<Option<Range<usize>>> {
    let regex = compile(
        bounds,
        Flags { dot_all: true, ..Flags::default() },
        "'after' or 'before' is not a valid regular expression",
    )?;
    let found = regex.search(content)?;
    let Some(part) = found.zip(regex.group_index("subsection")).and_then(|(found, index)| found.group(index)) else {
        return Ok(None);
    };
    let start = part.as_ptr().addr() - content.as_ptr().addr();
    Ok(Some(start..start + part.len()))
}
