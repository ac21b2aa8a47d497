//! The user's folders of plugins, and the names that their filters, tests and lookups could have.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use churten_builtins::Kind;
use churten_config::Config;
use parking_lot::RwLock;

const KINDS: [Kind; 3] = [Kind::Filter, Kind::Test, Kind::Lookup];

#[derive(Default)]
pub(crate) struct Folders {
    all: RwLock<Vec<PathBuf>>,
    names: RwLock<[HashSet<String>; 3]>,
    has_names: AtomicBool,
    /// The connection and become plugins that have a native one's name.
    replaced: RwLock<Vec<&'static str>>,
}

impl Folders {
    pub fn new(config: &Config) -> Self {
        let folders = Self::default();
        for kind in KINDS {
            let configured = config.paths(&format!("DEFAULT_{}_PLUGIN_PATH", kind.word().to_uppercase()));
            configured.iter().for_each(|folder| folders.read(kind, folder, 2));
        }
        let configured = ["DEFAULT_CONNECTION_PLUGIN_PATH", "BECOME_PLUGIN_PATH"].map(|setting| config.paths(setting));
        configured.iter().flatten().for_each(|folder| folders.read_replacements(folder));
        folders
    }

    fn read_replacements(&self, folder: &Path) {
        let names = ["ssh", "local", "sudo", "su", "doas"].into_iter().filter(|_| folder.is_dir());
        self.replaced.write().extend(names.filter(|name| folder.join(format!("{name}.py")).is_file()));
    }

    pub fn replaces(&self, name: &str) -> bool {
        self.replaced.read().contains(&name)
    }

    pub fn add(&self, folder: &Path) {
        let mut all = self.all.write();
        if !all.iter().any(|known| known == folder) {
            all.push(folder.to_owned());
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
    pub fn files(&self, config: &Config, kind: &str) -> Vec<PathBuf> {
        let entries = |folder: &PathBuf| fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
        let mut folders = config.paths(&format!("DEFAULT_{}_PLUGIN_PATH", kind.to_uppercase()));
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
        for path in fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()) {
            if path.extension().is_some_and(|extension| extension == "py") {
                let names = match kind {
                    Kind::Lookup => {
                        path.file_stem().map(|stem| stem.to_string_lossy().into_owned()).into_iter().collect()
                    }
                    _ => declared_names(&String::from_utf8_lossy(&fs::read(&path).unwrap_or_default())),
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
