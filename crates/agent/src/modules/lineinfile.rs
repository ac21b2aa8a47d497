//! `lineinfile`: makes sure that one line is in a file, or that matching lines are not.
//!
//! Declined: encodings other than UTF-8.

use std::path::PathBuf;

use churten_value::map;
use churten_value::regex::{Regex, Replacement};

use crate::files::edit::{Edited, TextFile, line_pattern, with_line_ends_as_read};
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
        regexp: Option<String> = optional().aliases(&["regex"]),
        search_string: Option<String> = optional(),
        line: Option<String> = optional().aliases(&["value"]),
        encoding: String = default("utf-8"),
        insertafter: Option<String> = optional(),
        insertbefore: Option<String> = optional(),
        backrefs: bool = default(false),
        create: bool = default(false),
        firstmatch: bool = default(false),
        writing: Writing = shared(),
    }
    exclusive(&["insertbefore", "insertafter"]);
    exclusive(&["regexp", "search_string"]);
    exclusive(&["backrefs", "search_string"]);
}

enum Search<'a> {
    Pattern(Regex),
    Text(&'a str),
}

impl Search<'_> {
    fn finds(&self, line: &str) -> ModuleResult<bool> {
        match self {
            Self::Pattern(pattern) => Ok(pattern.is_match(line)?),
            Self::Text(text) => Ok(line.contains(text)),
        }
    }

    /// The first line that matches, or the last.
    fn position(&self, lines: &[&str], first: bool) -> ModuleResult<Option<usize>> {
        for step in 0..lines.len() {
            let at = if first { step } else { lines.len() - 1 - step };
            if self.finds(lines[at])? {
                return Ok(Some(at));
            }
        }
        Ok(None)
    }
}

pub(super) fn run(call: &ModuleCall<'_>) -> ModuleResult {
    let args: Args = call.arguments()?;
    for (given, name) in [(&args.regexp, "regular expression"), (&args.search_string, "search string")] {
        if given.as_deref() == Some("") {
            call.warn(format!("The {name} is an empty string, which will match every line in the file."));
        }
    }
    let mut file = TextFile::read(call, &args.path, &args.encoding)?;
    file.content = file.content.map(|content| with_line_ends_as_read(call, &content));
    let lines: Vec<_> = file.content.as_deref().unwrap_or_default().split_inclusive('\n').collect();
    let search = match &args.regexp {
        Some(regexp) => Some(Search::Pattern(line_pattern(call, "regexp", regexp)?)),
        None => args.search_string.as_deref().map(Search::Text),
    };
    let (edit, mut extra) = match (args.state, &args.line) {
        (State::Present, _) if args.backrefs && args.regexp.is_none() => {
            return Err(fail("regexp is required with backrefs=true"));
        }
        (State::Present, None) => return Err(fail("line is required with state=present")),
        (State::Present, _) if file.content.is_none() && !args.create => {
            return Err(fail(format!("Destination {} does not exist !", args.path.display())).with("rc", 257));
        }
        (State::Present, Some(line)) => (with_line(call, &args, &lines, line, search.as_ref())?, map! {}),
        (State::Absent, None) if search.is_none() => {
            return Err(fail("one of line, search_string, or regexp is required with state=absent"));
        }
        (State::Absent, _) if file.content.is_none() => {
            return Ok(map! { "changed" => false, "msg" => "file not present" });
        }
        (State::Absent, line) => {
            let mut kept = Vec::new();
            for candidate in &lines {
                if !search
                    .as_ref()
                    .map_or(Ok(line.as_deref() == Some(bare(candidate))), |search| search.finds(candidate))?
                {
                    kept.push(*candidate);
                }
            }
            let found = lines.len() - kept.len();
            ((found > 0).then(|| (kept.concat(), format!("{found} line(s) removed"))), map! { "found" => found })
        }
    };
    let Edited { mut result, backup } = file.save(call, &args.writing, edit)?;
    extra.insert("backup", backup.unwrap_or_default());
    result.update(&extra);
    Ok(result)
}

fn bare(line: &str) -> &str {
    line.trim_end_matches(['\r', '\n'])
}

/// The new text and what was done, if anything needs doing.
fn with_line(
    call: &ModuleCall<'_>,
    args: &Args,
    lines: &[&str],
    line: &str,
    search: Option<&Search<'_>>,
) -> ModuleResult<Option<(String, String)>> {
    let replace = |at: usize, new: &str| {
        let new = format!("{new}{}", if new.ends_with('\n') { "" } else { "\n" });
        (lines[at] != new)
            .then(|| ([lines[..at].concat(), new, lines[at + 1..].concat()].concat(), "line replaced".into()))
    };
    if let Some(search) = search
        && let Some(at) = search.position(lines, args.firstmatch)?
    {
        if let (Search::Pattern(pattern), true) = (search, args.backrefs)
            && let Some(found) = pattern.search(lines[at])?
        {
            return Ok(replace(at, &Replacement::new(pattern, line)?.expand(&found)));
        }
        return Ok(replace(at, line));
    }

    let after = args.insertafter.as_deref();
    let before = args.insertbefore.as_deref();
    let anchor = match (after, before) {
        (Some(after), _) if !matches!(after, "" | "BOF" | "EOF") => Some(line_pattern(call, "insertafter", after)?),
        (_, Some(before)) if !matches!(before, "" | "BOF") => Some(line_pattern(call, "insertbefore", before)?),
        _ => None,
    };
    let others: Vec<_> = lines.iter().copied().enumerate().filter(|(_, other)| bare(other) != line).collect();
    let candidates: Vec<_> = others.iter().map(|(_, other)| *other).collect();
    let anchor = anchor
        .map_or(Ok(None), |anchor| Search::Pattern(anchor).position(&candidates, args.firstmatch))?
        .map(|at| others[at].0);
    // With `firstmatch`, Ansible looks for the line itself only as far as the anchor, and just past it.
    let searched = anchor
        .filter(|_| args.firstmatch)
        .map_or(lines.len(), |at| lines.len().min(at + 2 * usize::from(after.is_some())));
    if let Some(at) = lines[..searched].iter().rposition(|other| bare(other) == line) {
        return Ok(replace(at, line));
    }
    if args.backrefs {
        return Ok(None);
    }
    let at = if after.or(before) == Some("BOF") {
        0
    } else {
        anchor.map_or(lines.len(), |at| at + usize::from(after.is_some()))
    };
    let head = lines[..at].concat();
    let joint = if head.is_empty() || head.ends_with(['\r', '\n']) { "" } else { "\n" };
    Ok(Some((format!("{head}{joint}{line}\n{}", lines[at..].concat()), "line added".into())))
}
