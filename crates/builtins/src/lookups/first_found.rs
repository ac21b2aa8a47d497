//! The first of several files that exists. In a loop, a candidate whose name is undefined is passed over.

use std::path::{Path, PathBuf};

use churten_jinja::{Marker, shallow};
use churten_value::{Error, Result, Str, Value, check_depth, path};

use super::lookup::LookupCall;
use super::options::Options;

pub(super) const OPTIONS: &[&str] = &["files", "paths", "skip"];

struct Search<'a> {
    query: &'a LookupCall<'a>,
    /// A mapping among the terms replaces these, for the terms after it too.
    options: Options,
    candidates: Vec<PathBuf>,
}

pub(super) fn run(query: LookupCall<'_>) -> Result<Vec<Value>> {
    let mut search = Search { query: &query, options: query.options.clone(), candidates: Vec::new() };
    let mut terms = search.defined(&query.terms.clone().into(), 0)?;
    if !terms.is_truthy() {
        terms = query.options.texts("files")?.unwrap_or_default().into();
    }
    search.add(&terms)?;
    let action = query.templar.scope().action().unwrap_or_default();
    let folder = format!("{}s", ["template", "var"].into_iter().find(|word| action.contains(word)).unwrap_or("file"));
    let names: Vec<_> = search.candidates.iter().map(|name| name.to_string_lossy()).collect();
    for name in &names {
        if let Some(found) = query.templar.find_optional_file(&folder, name)? {
            let found = if query.templar.rules().first_found_keeps_spelling {
                path::absolute(Path::new(".")).join(found)
            } else {
                path::absolute(&found)
            };
            return Ok(vec![found.as_path().into()]);
        }
    }
    if search.options.flag_or("skip", false)? {
        return Ok(Vec::new());
    }
    Err(Error::failed("No file was found when using first_found.")
        .with_help(format!("It looked for: {}.", names.join(", "))))
}

impl Search<'_> {
    fn defined(&self, value: &Value, depth: usize) -> Result<Value> {
        check_depth(depth)?;
        let is_kept = |value: &Value| !(self.query.is_loop && Marker::is_undefined(value));
        match shallow(value)? {
            Value::List(items) | Value::Tuple(items) => {
                items.iter().filter(|item| is_kept(item)).map(|item| self.defined(item, depth + 1)).collect()
            }
            Value::Map(entries) => {
                let kept = entries.iter().filter(|(_, value)| is_kept(value));
                kept.map(|(key, value)| Ok((key, self.defined(value, depth + 1)?)))
                    .collect::<Result<_>>()
                    .map(Value::Map)
            }
            other => Ok(other),
        }
    }

    fn add(&mut self, term: &Value) -> Result<()> {
        let files = match term {
            Value::List(terms) => return terms.iter().try_for_each(|term| self.add(term)),
            Value::Str(name) => vec![name.clone()],
            Value::Map(options) => {
                self.options.given = options.clone();
                self.options.texts("files")?.unwrap_or_default()
            }
            other => {
                let found = other.type_name();
                return Err(Error::failed(format!(
                    "Invalid term supplied. A string, dict or list is required, not '{found}'."
                )));
            }
        };
        let files = self.split(&files, &[',', ';']);
        let mut folders = self.split(&self.options.texts("paths")?.unwrap_or_default(), &[',', ':', ';']);
        if folders.is_empty() {
            folders.push(String::new());
        }
        self.candidates
            .extend(folders.iter().flat_map(|folder| files.iter().map(move |file| Path::new(folder).join(file))));
        Ok(())
    }

    fn split(&self, names: &[Str], separators: &[char]) -> Vec<String> {
        for name in names.iter().filter(|name| name.contains(separators)) {
            self.query.templar.deprecate(
                "Automatic splitting of first_found's files and paths is deprecated: give a list.",
                name.origin(),
            );
        }
        names.iter().flat_map(|name| name.split(separators)).map(str::to_owned).collect()
    }
}
