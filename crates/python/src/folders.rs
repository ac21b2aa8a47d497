//! The user's folders of plugins, and the files of filters, tests and lookups in them.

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
    /// For each kind. A list only grows.
    template_files: RwLock<[Vec<PathBuf>; 3]>,
    has_template_files: AtomicBool,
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
        let names =
            ["ssh", "local", "docker", "podman", "kubectl", "lxd", "incus", "chroot", "sudo", "su", "doas"].into_iter();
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

    pub fn template_files(&self, kind: Kind) -> Vec<PathBuf> {
        self.template_files.read()[kind as usize].clone()
    }

    pub fn template_file_count(&self, kind: Kind) -> usize {
        if self.has_template_files.load(Ordering::Relaxed) {
            self.template_files.read()[kind as usize].len()
        } else {
            0
        }
    }

    fn read(&self, kind: Kind, folder: &Path, depth: usize) {
        for path in self.entries(folder) {
            if path.extension().is_some_and(|extension| extension == "py") {
                self.add_template_file(kind, path);
            } else if depth > 0 {
                self.read(kind, &path, depth - 1);
            }
        }
    }

    fn add_template_file(&self, kind: Kind, path: PathBuf) {
        match fs::File::open(&path) {
            // An editor's lock file is a link to nothing.
            Err(error) if error.kind() == io::ErrorKind::NotFound => return,
            // A lookup's name is its file's, so an unreadable one fails only where it is used.
            Err(error) if kind != Kind::Lookup => return self.note_unreadable(&path, &error),
            _ if path.ends_with("__init__.py") => return,
            _ => {}
        }
        self.template_files.write()[kind as usize].push(path);
        self.has_template_files.store(true, Ordering::Relaxed);
    }
}
