//! The user's folders of plugins, and the names that their filters, tests and lookups could have.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::{fs, io};

use churten_builtins::Kind;
use churten_config::{Config, Key, settings, types};
use churten_value::{Error, Result};
use parking_lot::RwLock;

const KINDS: [Kind; 3] = [Kind::Filter, Kind::Test, Kind::Lookup];

#[derive(Default)]
pub(crate) struct Folders {
    all: RwLock<Vec<PathBuf>>,
    names: RwLock<[HashSet<String>; 3]>,
    has_names: AtomicBool,
    /// The files and folders of plugins that are there but cannot be read, each with the reason.
    unreadable: RwLock<Vec<String>>,
    /// The connection and become plugins that have a native one's name.
    replaced: RwLock<Vec<&'static str>>,
}

impl Folders {
    pub fn new(config: &Config) -> Self {
        let folders = Self::default();
        for kind in KINDS {
            let configured = config.paths(match kind {
                Kind::Filter => settings::DEFAULT_FILTER_PLUGIN_PATH,
                Kind::Test => settings::DEFAULT_TEST_PLUGIN_PATH,
                Kind::Lookup => settings::DEFAULT_LOOKUP_PLUGIN_PATH,
            });
            configured.iter().for_each(|folder| folders.read(kind, folder, 2));
        }
        let configured = [settings::DEFAULT_CONNECTION_PLUGIN_PATH, settings::BECOME_PLUGIN_PATH]
            .map(|setting| config.paths(setting));
        configured.iter().flatten().for_each(|folder| folders.read_replacements(folder));
        folders
    }

    fn read_replacements(&self, folder: &Path) {
        let files = self.entries(folder);
        let names = ["ssh", "local", "sudo", "su", "doas"].into_iter();
        self.replaced.write().extend(names.filter(|name| files.contains(&folder.join(format!("{name}.py")))));
    }

    /// A plugin that cannot be read could have any name, and replace a native one.
    pub fn check_readable(&self) -> Result<()> {
        match self.unreadable.read().first() {
            Some(reason) => Err(Error::failed(format!("Could not read the plugins in {reason}."))),
            None => Ok(()),
        }
    }

    fn note_unreadable(&self, path: &Path, error: &io::Error) {
        self.unreadable.write().push(format!("{}: {error}", path.display()));
    }

    /// Nothing, if there is no such folder. One inside a closed folder, such as another user's home, is none of ours.
    fn entries(&self, folder: &Path) -> Vec<PathBuf> {
        if !folder.is_dir() {
            return Vec::new();
        }
        let listing = fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
        listing.inspect_err(|error| self.note_unreadable(folder, error)).unwrap_or_default()
    }

    pub fn replaces(&self, name: &str) -> bool {
        self.replaced.read().contains(&name)
    }

    pub fn add(&self, folder: &Path) {
        let mut all = self.all.write();
        if !all.iter().any(|known| known == folder) {
            all.push(folder.to_owned());
            self.entries(&folder.join("vars_plugins"));
            ["connection_plugins", "become_plugins"]
                .into_iter()
                .for_each(|kind| self.read_replacements(&folder.join(kind)));
            KINDS.into_iter().for_each(|kind| self.read(kind, &folder.join(format!("{}_plugins", kind.word())), 0));
        }
    }

    pub fn all(&self) -> Vec<PathBuf> {
        self.all.read().clone()
    }

    pub fn count(&self) -> usize {
        self.all.read().len()
    }

    /// The user's plugins of a kind such as `vars`, in the configured folders and those of playbooks and roles.
    pub fn files(&self, config: &Config, kind: &str, search_path: Key<types::List>) -> Vec<PathBuf> {
        let entries = |folder: &PathBuf| self.entries(folder);
        let mut folders = config.paths(search_path);
        folders.extend(folders.iter().flat_map(entries).filter(|entry| entry.is_dir()).collect::<Vec<_>>());
        folders.extend(self.all().iter().map(|folder| folder.join(format!("{kind}_plugins"))));
        let is_plugin = |file: &PathBuf| {
            file.extension().is_some_and(|extension| extension == "py") && !file.ends_with("__init__.py")
        };
        let mut files: Vec<_> = folders.iter().flat_map(entries).filter(is_plugin).collect();
        files.sort_by(|a, b| a.file_name().cmp(&b.file_name()));
        files
    }

    /// Certain for a lookup, whose name is its file's. Only Python can confirm a filter or a test.
    pub fn may_define(&self, kind: Kind, name: &str) -> bool {
        self.has_names.load(Ordering::Relaxed) && self.names.read()[kind as usize].contains(name)
    }

    fn read(&self, kind: Kind, folder: &Path, depth: usize) {
        for path in self.entries(folder) {
            if path.extension().is_some_and(|extension| extension == "py") {
                let names = match kind {
                    Kind::Lookup => {
                        path.file_stem().map(|stem| stem.to_string_lossy().into_owned()).into_iter().collect()
                    }
                    _ => match fs::read(&path) {
                        Ok(source) => declared_names(&String::from_utf8_lossy(&source)),
                        Err(error) => {
                            // An editor's lock file is a link to nothing.
                            if error.kind() == io::ErrorKind::PermissionDenied {
                                self.note_unreadable(&path, &error);
                            }
                            Vec::new()
                        }
                    },
                };
                self.names.write()[kind as usize].extend(names);
                self.has_names.store(true, Ordering::Relaxed);
            } else if depth > 0 {
                self.read(kind, &path, depth - 1);
            }
        }
    }
}

/// Each word that is quoted, names a function, or is given a value.
fn declared_names(source: &str) -> Vec<String> {
    let is_letter = |c: char| c.is_alphanumeric() || c == '_';
    let mut start = 0;
    let mut declared = |piece: &str| {
        let (before, word) = (&source[..start], piece.trim_end_matches(|c| !is_letter(c)));
        start += piece.len();
        let is_quoted = before.ends_with(['"', '\'']) && piece.ends_with(['"', '\'']);
        (!word.is_empty() && (is_quoted || before.ends_with("def ") || piece.ends_with('='))).then(|| word.to_owned())
    };
    source.split_inclusive(|c| !is_letter(c)).filter_map(&mut declared).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn names_are_found_however_they_are_declared() {
        let source = "def flip(text): return list(text)\nFILTERS = {'quote': flip, **dict(upper=flip)}";
        assert_eq!(super::declared_names(source), ["flip", "quote", "upper"]);
    }
}
