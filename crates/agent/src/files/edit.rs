//! What the modules that edit a text file share: reading it, writing it back, and the shape of their results.

use std::io::Write;
use std::path::Path;

use churten_value::regex::{Flags, Regex};
use churten_value::{Map, Value, map, path, stray_bytes};

use super::attributes::Attributes;
use super::diff::{self, Changes};
use super::lookup;
use super::paths::folder_of;
use super::replace::{Replacement, Writing};
use crate::module_utils::{Context, ModuleCall, ModuleResult, decline, fail, text};

/// A byte order mark is no part of the first line, and stays where it is.
const MARK: &str = "\u{feff}";

pub(crate) struct TextFile<'a> {
    path: &'a Path,
    /// `None` if there is no file.
    pub(crate) content: Option<String>,
    mark: &'static str,
}

/// What became of an edit.
pub(crate) struct Edited {
    /// With `changed`, `msg` and `diff`.
    pub(crate) result: Map,
    pub(crate) backup: Option<String>,
}

pub(crate) fn pattern(argument: &str, pattern: &str) -> ModuleResult<Regex> {
    compile(pattern, Flags::default(), &format!("'{argument}' is not a valid regular expression"))
}

/// A pattern for the lines of a file that is being edited.
pub(crate) fn line_pattern(call: &ModuleCall<'_>, argument: &str, pattern: &str) -> ModuleResult<Regex> {
    let flags = Flags { ascii: call.rules().files_are_edited_as_bytes, ..Flags::default() };
    compile(pattern, flags, &format!("'{argument}' is not a valid regular expression"))
}

/// Declines a pattern whose meaning depends on the release of the host's Python.
pub(crate) fn compile(pattern: &str, flags: Flags, complaint: &str) -> ModuleResult<Regex> {
    match Regex::new(pattern, flags) {
        Err(error) if error.is_declined() => {
            Err(decline(format!("The regular expression '{pattern}', which depends on the release of Python,")))
        }
        compiled => compiled.context(|| complaint.into()),
    }
}

/// A file's text for a diff, in which a byte that is not UTF-8 is a question mark.
pub(crate) fn printable(content: &str) -> String {
    content.replace(|character| stray_bytes::byte_of(character).is_some(), "?")
}

/// Python reads every kind of line end in a text file as a newline, and so an edit leaves the whole file with newlines.
pub(crate) fn with_line_ends_as_read(call: &ModuleCall<'_>, content: &str) -> String {
    if call.rules().files_are_edited_as_bytes {
        content.into()
    } else {
        content.replace("\r\n", "\n").replace('\r', "\n")
    }
}

impl<'a> TextFile<'a> {
    pub(crate) fn read(call: &ModuleCall<'_>, path: &'a Path, encoding: &str) -> ModuleResult<Self> {
        if !["utf-8", "utf8", "utf_8"].contains(&encoding.to_ascii_lowercase().as_str()) {
            return Err(decline(format!("The encoding '{encoding}'")));
        }
        if path.is_dir() {
            return Err(fail(format!("Path {} is a directory !", path.display())).with("rc", 256));
        }
        // Reading a pipe or a device takes data from it.
        if call.is_probe && path.metadata().is_ok_and(|about| !about.is_file()) {
            crate::host::probing::stop_if_probing()?;
        }
        let content = if call.rules().files_are_edited_as_bytes {
            lookup::if_found(std::fs::read(path), path)?.map(|bytes| stray_bytes::decode(&bytes))
        } else {
            lookup::if_found(std::fs::read_to_string(path), path)?
        };
        Ok(match content.as_deref().and_then(|content| content.strip_prefix(MARK)) {
            Some(rest) => Self { path, content: Some(rest.into()), mark: MARK },
            None => Self { path, content, mark: "" },
        })
    }

    /// Writes `edit`'s text if there is one, then sets the attributes. Its other half is the result's message.
    pub(crate) fn save(
        &self,
        call: &ModuleCall<'_>,
        writing: &Writing,
        edit: Option<(String, String)>,
    ) -> ModuleResult<Edited> {
        let before = self.content.as_deref().unwrap_or_default();
        let after = edit.as_ref().map_or(before, |(after, _)| after);
        let shown = |content| if call.diff { printable(&format!("{}{content}", self.mark)) } else { String::new() };
        let mut content_diff = map! { "before" => shown(before), "after" => shown(after) };
        content_diff.update(&diff::headers(self.path, "content"));

        let real = path::real(self.path);
        let mut changes = Changes::default();
        let mut backup = None;
        // The content goes through a link, and the attributes go on the link itself.
        let is_link = self.path.is_symlink();
        let is_written = edit.is_some() && !call.check_mode;
        if is_written {
            if self.content.is_none() {
                std::fs::create_dir_all(folder_of(self.path)).cannot("create", folder_of(self.path))?;
            }
            let staged = if is_link { writing.with_attributes(Attributes::default()) } else { writing.clone() };
            let mut replacement = Replacement::begin(call, &staged, &real)?;
            let whole = [self.mark, after].concat();
            let bytes =
                if call.rules().files_are_edited_as_bytes { stray_bytes::encode(&whole) } else { whole.into_bytes() };
            replacement.file.write_all(&bytes).cannot("write", self.path)?;
            replacement.validate(|ran| fail(format!("failed to validate: rc:{} error:{}", ran.rc, ran.stderr)))?;
            backup = replacement.finish(&mut changes)?.map(text);
        }
        let mut messages: Vec<_> = edit.iter().map(|(_, message)| message.as_str()).collect();
        let diff = if self.content.is_none() && (call.check_mode || edit.is_none()) {
            Value::from(content_diff)
        } else {
            let is_set = is_written && !is_link;
            if !changes.after.is_empty() | (!is_set && writing.attributes.apply(call, self.path, &mut changes)?) {
                messages.push("ownership, perms or SE linux context changed");
            }
            let mut attribute_diff = changes.into_map();
            attribute_diff.update(&diff::headers(self.path, "file attributes"));
            vec![content_diff, attribute_diff].into()
        };
        Ok(Edited {
            result: map! { "changed" => !messages.is_empty(), "msg" => messages.join(" and "), "diff" => diff },
            backup,
        })
    }
}
