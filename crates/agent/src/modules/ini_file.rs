//! `ini_file`: keeps an option, or a section, in an INI file.
//!
//! Declined: `section_has_values`.

use std::path::PathBuf;

use churten_release::Rules;
use churten_value::{Value, map, path};

use crate::files::attributes::Attributes;
use crate::files::diff::{self, Changes};
use crate::files::paths::folder_of;
use crate::files::replace::Writing;
use crate::files::{lookup, settings};
use crate::module_utils::{
    Context, ModuleCall, ModuleResult, arguments, choices, decline, default, fail, optional, required, shared, text,
};

choices!(
    enum State {
        Absent = "absent",
        Present = "present",
    }
);

arguments! {
    struct Args {
        path: PathBuf = required().aliases(&["dest"]),
        section: String = optional(),
        section_has_values: Value = optional(),
        option: String = optional(),
        value: Option<String> = optional(),
        values: Vec<String> = optional(),
        state: State = default("present"),
        exclusive: bool = default(true),
        no_extra_spaces: bool = default(false),
        ignore_spaces: bool = default(false),
        allow_no_value: bool = default(false),
        modify_inactive_option: bool = default(true),
        create: bool = default(true),
        follow: bool = default(false),
        backup: bool = default(false),
        attributes: Attributes = shared(),
    }
    exclusive(&["value", "values"]);
}

/// A line about the task's option.
#[derive(Clone, Copy)]
struct OptionLine<'a> {
    is_active: bool,
    /// `None` where there is no equals sign.
    value: Option<&'a str>,
}

impl Args {
    fn mention<'a>(&self, line: &'a str, rules: &Rules) -> Option<OptionLine<'a>> {
        let line = if rules.ini_file_overlooks_indented_comments { line } else { line.trim_start_matches([' ', '\t']) };
        let read = |line: &'a str, is_active| {
            let rest = line.trim_start_matches([' ', '\t']).strip_prefix(&self.option)?.trim_start_matches([' ', '\t']);
            let value = rest.strip_prefix('=').map(|value| value.trim_start_matches([' ', '\t']));
            (value.is_some() || rest.is_empty()).then_some(OptionLine { is_active, value })
        };
        let may_be_inactive = self.modify_inactive_option && self.state == State::Present;
        read(line, true).or_else(|| read(line.strip_prefix(['#', ';']).filter(|_| may_be_inactive)?, false))
    }

    fn line(&self, value: Option<&str>) -> String {
        value.map_or_else(
            || self.option.clone(),
            |value| format!("{}{}{value}", self.option, if self.no_extra_spaces { "=" } else { " = " }),
        )
    }

    fn rewrite(&self, line: &mut String, value: Option<&str>, rules: &Rules) {
        let is_as_good = |old: OptionLine<'_>| {
            self.ignore_spaces
                && old.is_active
                && old.value.unwrap_or_default() == value.unwrap_or_default().trim_start()
        };
        if !self.mention(line, rules).is_some_and(is_as_good) {
            *line = self.line(value);
        }
    }
}

pub(super) fn run(call: &ModuleCall<'_>) -> ModuleResult {
    let args: Args = call.arguments()?;
    if args.section_has_values.is_truthy() {
        return Err(decline("'section_has_values'"));
    }
    let mut values: Vec<&str> = Vec::new();
    for value in args.value.iter().chain(&args.values) {
        if !values.contains(&value.as_str()) {
            values.push(value);
        }
    }
    if args.state == State::Present && values.is_empty() && !args.allow_no_value {
        return Err(fail("Parameter 'value(s)' must be defined if state=present and allow_no_value=False."));
    }
    let file = if args.follow { path::real(&args.path) } else { args.path.clone() };
    let before = settings::read(&file)?.or(args.create.then(String::new));
    let before =
        before.ok_or_else(|| fail(format!("Destination {} does not exist!", file.display())).with("rc", 257))?;
    let mut lines: Vec<_> =
        if before.is_empty() { vec![String::new()] } else { before.lines().map(String::from).collect() };
    let message = edit(&args, &mut lines, values, call.rules());
    let mut is_changed = message != "OK" || !before.is_empty() && !before.ends_with('\n');
    let after = settings::join(lines);
    let mut result = map! { "msg" => message, "path" => text(&args.path) };
    if is_changed && !call.check_mode {
        std::fs::create_dir_all(folder_of(&file)).cannot("create", folder_of(&file))?;
        let attributes = if file == args.path { args.attributes.clone() } else { Attributes::default() };
        let backup = settings::replace(call, &Writing::plain(attributes).with_backup(args.backup), &file, &after)?;
        backup.map(|backup| result.insert("backup_file", text(backup)));
    }
    let has_attributes = is_changed && file == args.path;
    if !call.check_mode && !has_attributes && lookup::exists(&args.path)? {
        is_changed |=
            args.attributes.apply(call, if args.follow { &file } else { &args.path }, &mut Changes::default())?;
    }
    let mut diff = if call.diff {
        map! { "before" => before, "after" => after }
    } else {
        map! { "before" => "", "after" => "" }
    };
    diff.update(&diff::headers(&args.path, "content"));
    result.update(&map! { "changed" => is_changed, "diff" => diff });
    Ok(result)
}

/// Gives the result's message, which is `OK` for no change.
fn edit(args: &Args, lines: &mut Vec<String>, values: Vec<&str>, rules: &Rules) -> &'static str {
    let is_header = |line: &String| {
        if rules.ini_file_needs_exact_headers {
            return line.starts_with(&format!("[{}]", args.section));
        }
        line.strip_prefix('[')
            .and_then(|rest| rest.trim_start().strip_prefix(args.section.trim()))
            .is_some_and(|rest| rest.trim_start().starts_with(']'))
    };
    let header = lines.iter().position(is_header).filter(|_| !args.section.is_empty());
    let Some(start) = (if args.section.is_empty() { Some(0) } else { header.map(|header| header + 1) }) else {
        if args.state == State::Absent {
            return "OK";
        }
        lines.push(format!("[{}]", args.section));
        let count = lines.len();
        if !args.option.is_empty() {
            lines.extend(
                values.iter().map(|value| args.line(Some(value))).chain(values.is_empty().then(|| args.line(None))),
            );
        }
        return if lines.len() > count { "section and option added" } else { "only section added" };
    };
    let end = (start..lines.len()).find(|place| lines[*place].starts_with('[')).unwrap_or(lines.len());
    let mut body = lines[start..end].to_vec();
    let is_added = match args.state {
        State::Absent if args.option.is_empty() => {
            return if lines.drain(header.unwrap_or(0)..end).count() > 0 { "section removed" } else { "OK" };
        }
        State::Absent => {
            body.retain(|line| {
                !args
                    .mention(line, rules)
                    .is_some_and(|found| args.exclusive || values.contains(&found.value.unwrap_or_default()))
            });
            false
        }
        State::Present => !args.option.is_empty() && set(args, &mut body, values, rules),
    };
    let message = if is_added {
        "option added"
    } else if body == lines[start..end] {
        "OK"
    } else {
        "option changed"
    };
    lines.splice(start..end, body);
    message
}

/// Lines that have a wanted value stay, other mentions take the values that are left, and the rest go after the
/// section's last setting. Tells whether any line was added.
fn set(args: &Args, body: &mut Vec<String>, mut values: Vec<&str>, rules: &Rules) -> bool {
    let mut lacks_bare_line = values.is_empty();
    let mut is_settled = vec![false; body.len()];
    for (line, is_settled) in body.iter_mut().zip(&mut is_settled) {
        let Some(found) = args.mention(line, rules).map(|found| found.value.unwrap_or_default()) else { continue };
        let wanted = values.iter().position(|value| *value == found).map(|place| values.remove(place));
        if wanted.is_some() || lacks_bare_line {
            args.rewrite(line, wanted.filter(|value| !value.is_empty() || !args.allow_no_value), rules);
            *is_settled = true;
            lacks_bare_line = false;
        }
    }
    if args.exclusive && !args.allow_no_value {
        let mut is_settled = is_settled.into_iter();
        body.retain_mut(|line| {
            let is_spare = is_settled.next() == Some(false)
                && args.mention(line, rules).is_some_and(|found| {
                    found.is_active || found.value.is_some() || rules.ini_file_reuses_bare_comments
                });
            let is_reused = is_spare && !values.is_empty();
            if is_reused {
                args.rewrite(line, Some(values.remove(0)), rules);
            }
            is_reused || !is_spare
        });
    }
    let is_setting =
        |line: &String| line.trim_start_matches([' ', '\t']).starts_with(|first| !matches!(first, '#' | ';'));
    let place = body.iter().rposition(is_setting).map_or(0, |last| last + 1);
    body.splice(
        place..place,
        values.iter().map(|value| args.line(Some(value))).chain(lacks_bare_line.then(|| args.line(None))),
    );
    lacks_bare_line || !values.is_empty()
}
