//! Lookups that read, list or render the files on a task's search path.

use std::path::{Path, PathBuf};

use churten_jinja::methods::text::is_space;
use churten_jinja::{Joining, access, encoding};
use churten_value::{Error, ErrorKind, Result, Value, path};

use super::lookup::LookupCall;
use crate::FileOptions;
use crate::filters::paths::{files_matching, split};

fn on_the_controller(error: Error) -> Error {
    Error::failed(error.to_string()).with_help("Lookups read files on the controller, not on the host.")
}

impl LookupCall<'_> {
    pub(super) fn find(&self, folder: &str, name: &str) -> Result<PathBuf> {
        self.templar.find_file(folder, name).map_err(on_the_controller)
    }

    /// The text of a file under `files/`, decrypted if it is vaulted.
    pub(super) fn read(&self, name: &str, encoding: &str) -> Result<String> {
        let read = || {
            let path = match self.templar.find_file("files", name) {
                Err(error) if error.kind() == ErrorKind::NotFound => Err(error.context("No such file or directory.")),
                found => found,
            };
            encoding::decode(&self.templar.runtime().loader.read(&path.map_err(on_the_controller)?)?, encoding)
        };
        read().map_err(|error| error.context(format!("Unable to access the file '{name}'.")))
    }
}

pub(super) fn file(query: LookupCall<'_>) -> Result<Vec<Value>> {
    let left = query.options.flag_or("lstrip", false)?;
    let right = query.options.flag_or("rstrip", true)?;
    let trim = |text: String| {
        text.trim_start_matches(|c| left && is_space(c)).trim_end_matches(|c| right && is_space(c)).into()
    };
    query.texts()?.iter().map(|name| query.read(name, "utf-8").map(trim)).collect()
}

pub(super) fn unvault(query: LookupCall<'_>) -> Result<Vec<Value>> {
    let read = |name: &str| query.read(name, "utf-8").inspect(|text| churten_vault::secrets::register(text));
    query.texts()?.iter().map(|name| read(name).map(Value::from)).collect()
}

/// Each pattern gives the files of the first folder in which it finds any.
pub(super) fn fileglob(query: LookupCall<'_>) -> Result<Vec<Value>> {
    let mut found = Vec::new();
    for term in query.texts()? {
        let folders = match split(&term) {
            ("", _) => {
                query.templar.scope().search_path().into_iter().flat_map(|base| [base.join("files"), base]).collect()
            }
            (folder, _) => Vec::from_iter(query.templar.find_optional_file("files", folder)?),
        };
        if folders.is_empty() {
            let folder = split(&term).0;
            query.templar.warn(format!("Unable to find '{folder}' in expected paths (use -vvvvv to see paths)"));
        }
        for folder in folders {
            check_listable(&folder, split(&term).1)?;
            let files = files_matching(&folder.join(split(&term).1).to_string_lossy());
            if !files.is_empty() {
                found.extend(files);
                break;
            }
        }
    }
    Ok(found)
}

/// A folder that is closed must not pass for one in which nothing matches.
fn check_listable(folder: &Path, pattern: &str) -> Result<()> {
    path::status(&folder.join(pattern))?;
    if pattern.contains(['*', '?', '[']) && folder.is_dir() {
        folder.read_dir().map_err(|error| Error::failed(format!("Could not list {}: {error}.", folder.display())))?;
    }
    Ok(())
}

pub(super) const TEMPLATE_OPTIONS: &[&str] = &[
    "template_vars",
    "trim_blocks",
    "variable_start_string",
    "variable_end_string",
    "comment_start_string",
    "comment_end_string",
    "convert_data",
    "jinja2_native",
];

pub(super) fn template(query: LookupCall<'_>) -> Result<Vec<Value>> {
    for retired in ["convert_data", "jinja2_native"].into_iter().filter(|name| query.options.raw(name).is_some()) {
        query.templar.deprecate(&format!("The template lookup's option '{retired}' is no longer used."), None);
    }
    let mut options =
        FileOptions { variables: query.options.map("template_vars")?, is_lookup: true, ..FileOptions::default() };
    options.syntax.trim_blocks =
        query.options.flag_or("trim_blocks", true)? || query.templar.rules().template_lookup_always_trims_blocks;
    for name in TEMPLATE_OPTIONS.iter().filter(|name| name.ends_with("_string")) {
        query.options.text(name)?.map_or(Ok(()), |text| options.syntax.set(name, &text.into()))?;
    }
    let is_native = query.templar.0.dialect.joining == Joining::AnyLiteral;
    let wants_native = query.options.flag_or("jinja2_native", false)?;
    let converts = query.options.flag_or("convert_data", true)?;
    options.joining = match (is_native && wants_native, converts) {
        (true, _) => Some(Joining::AnyLiteral),
        (false, true) => Some(Joining::TextOrCollection),
        (false, false) => None,
    };
    let stays_text = query.templar.rules().lookup_terms_are_templates && (is_native && !wants_native || !converts);
    let render = |name: &churten_value::Str| {
        let options = FileOptions { source: Some(name.to_string().into()), ..options.clone() };
        let rendered = query.templar.render_file_lazily(&query.find("templates", name)?, &options)?;
        Ok(if stays_text { access::text(&rendered)?.staying_text().into() } else { rendered })
    };
    query.texts()?.iter().map(render).collect()
}
