//! Whether a filter, test or lookup of some name is one of the user's own.

use std::fs;
use std::path::PathBuf;

use churten_builtins::Kind;
use churten_value::{Value, map};

use crate::{CallError, Python};

impl Python {
    /// Python is asked once for each name, and only if the user has files of filters or tests.
    pub(crate) fn is_own(&self, kind: Kind, name: &str) -> bool {
        let file_count = self.folders.template_file_count(kind);
        // Jinja's tests include `==` and `<`, which are no names for a plugin.
        let is_operator = !name.contains(char::is_alphanumeric);
        if file_count == 0 || is_operator {
            return false;
        }
        if let Some(&(is_own, counted)) = self.own_names.read()[kind as usize].get(name)
            && counted == file_count
        {
            return is_own;
        }
        let files = self.folders.template_files(kind);
        // If Python cannot say, the call goes to it and fails by name, which is better than the wrong filter.
        let Ok(is_own) = self.is_defined_in(&files, kind, name) else { return true };
        self.own_names.write()[kind as usize].insert(name.to_owned(), (is_own, files.len()));
        is_own
    }

    fn is_defined_in(&self, files: &[PathBuf], kind: Kind, name: &str) -> Result<bool, CallError> {
        if kind == Kind::Lookup {
            return Ok(files.iter().any(|file| file.file_stem().is_some_and(|stem| stem == name)));
        }
        let paths: Value = files.iter().map(PathBuf::as_path).collect();
        match self.remembered("templates.is_own", map! { "kind" => kind.word(), "name" => name, "files" => paths }) {
            Err(CallError::NoPython(_)) => Ok(files.iter().any(|file| {
                fs::read(file).map_or(true, |source| may_declare(&String::from_utf8_lossy(&source), name))
            })),
            answer => Ok(answer?.is_truthy()),
        }
    }
}

/// Decides only what to refuse when there is no Python to ask: a name that is quoted, names a function, or is given a value.
fn may_declare(source: &str, name: &str) -> bool {
    let is_letter = |c: char| c.is_alphanumeric() || c == '_';
    source.match_indices(name).any(|(start, _)| {
        let before = &source[..start];
        let after = &source[start + name.len()..];
        let is_word = !before.ends_with(is_letter) && !after.starts_with(is_letter);
        let is_quoted = before.ends_with(['"', '\'']) && after.starts_with(['"', '\'']);
        is_word && (is_quoted || before.ends_with("def ") || after.starts_with('='))
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn without_python_a_name_is_suspected_however_it_is_declared() {
        let source = "def flip(text): return list(text)\nFILTERS = {'quote': flip, **dict(to_upper=flip)}";
        let names = ["flip", "quote", "to_upper", "upper", "list", "dict"];
        assert_eq!(names.map(|name| super::may_declare(source, name)), [true, true, true, false, false, false]);
    }
}
