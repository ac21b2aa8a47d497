//! The user's files, parsed once each, and the folders in which their plugins and collections are looked for.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use churten_config::{Config, settings};
use churten_value::{Error, ErrorKind, Map, Notices, Origin, Result, Str, Value};
use churten_vault::Loader;
use parking_lot::Mutex;

use crate::actions::Resolved;
use crate::block::{Steps, parse_steps};
use crate::play::Entry;
use crate::role::{EntryPoints, Role, RoleLocation};
use crate::rules::ParseRules;

/// An action's name as written, and the collections in which it is looked for.
type ActionKey = (Str, Vec<Str>);

/// Whatever runs the plugins that are not native.
pub trait PluginHost: Send + Sync {
    /// Hears of a playbook's or a role's folder.
    fn add_folder(&self, _folder: &Path) {}

    /// Fails if a plugin in one of those folders cannot be read.
    fn check_folders(&self) -> Result<()> {
        Ok(())
    }

    /// Where else collections may be installed.
    fn collection_roots(&self) -> Vec<PathBuf> {
        Vec::new()
    }
}

pub struct Project {
    pub(crate) config: Arc<Config>,
    pub(crate) loader: Arc<Loader>,
    pub(crate) notices: Arc<dyn Notices>,
    pub(crate) plugins: Arc<dyn PluginHost>,
    task_files: Mutex<HashMap<(PathBuf, bool), Steps>>,
    pub(crate) roles: Mutex<HashMap<(RoleLocation, EntryPoints), Arc<Role>>>,
    pub(crate) actions: Mutex<HashMap<ActionKey, Arc<Resolved>>>,
    /// The folders of playbooks and roles, which may hold `library/` and `*_plugins/`.
    plugin_roots: Mutex<Vec<PathBuf>>,
    pub(crate) playbook_folders: Mutex<Vec<PathBuf>>,
    pub(crate) routing: Mutex<HashMap<PathBuf, Map>>,
}

impl Project {
    pub fn new(
        config: Arc<Config>,
        loader: Arc<Loader>,
        notices: Arc<dyn Notices>,
        plugins: Arc<dyn PluginHost>,
    ) -> Self {
        Self {
            config,
            loader,
            notices,
            plugins,
            task_files: Mutex::default(),
            roles: Mutex::default(),
            actions: Mutex::default(),
            plugin_roots: Mutex::default(),
            playbook_folders: Mutex::default(),
            routing: Mutex::default(),
        }
    }

    pub fn playbook(&self, path: &Path) -> Result<Vec<Entry>> {
        let file = Origin::new(path, 0, 0);
        let entries = match self.loader.load(path)? {
            Value::List(entries) if !entries.is_empty() => entries,
            Value::None | Value::List(_) => {
                return Err(Error::parse(format!("Empty playbook, nothing to do: {}", path.display())).at(&file));
            }
            other => {
                let message = format!("A playbook must be a list of plays, got a {} instead.", other.type_name());
                return Err(Error::parse(message).at(other.origin()).at(&file));
            }
        };
        entries.iter().map(|entry| Entry::parse(entry, &self.rules(false)).map_err(|error| error.at(&file))).collect()
    }

    /// A play that is in no file.
    pub fn entry(&self, play: &Value) -> Result<Entry> {
        Entry::parse(play, &self.rules(false))
    }

    /// A file of tasks or of handlers.
    pub fn tasks(&self, path: &Path, handlers: bool) -> Result<Steps> {
        let key = (path.to_owned(), handlers);
        if let Some(steps) = self.task_files.lock().get(&key) {
            return Ok(steps.clone());
        }
        let steps = parse_steps(&self.loader.load(path)?, "An included task file", &self.rules(handlers))
            .map_err(|error| error.at(&Origin::new(path, 0, 0)))?;
        self.task_files.lock().insert(key, steps.clone());
        Ok(steps)
    }

    /// As [`Self::tasks`], for an include. A file that is no list fails only the hosts that include it, as in Ansible.
    pub fn included_tasks(&self, path: &Path, handlers: bool) -> Result<Steps> {
        self.tasks(path, handlers).map_err(|error| match self.loader.load(path) {
            Ok(content) if content.as_list().is_none() => error.with_kind(ErrorKind::Failed),
            _ => error,
        })
    }

    /// A file that holds one mapping, read afresh.
    pub fn variables(&self, path: &Path) -> Result<Map> {
        match self.loader.load(path)? {
            Value::Map(variables) => Ok(variables),
            empty if !empty.is_truthy() => Ok(Map::new()),
            other => {
                let message = format!("'{}' must contain a dictionary, not a {}.", path.display(), other.type_name());
                Err(Error::parse(message).at(other.origin()))
            }
        }
    }

    pub fn add_playbook_folder(&self, folder: &Path) {
        let mut folders = self.playbook_folders.lock();
        if !folders.iter().any(|known| known == folder) {
            folders.push(folder.to_owned());
        }
        drop(folders);
        self.add_plugin_root(folder);
    }

    pub(crate) fn add_plugin_root(&self, folder: &Path) {
        let mut roots = self.plugin_roots.lock();
        if !roots.iter().any(|known| known == folder) {
            roots.push(folder.to_owned());
            drop(roots);
            self.plugins.add_folder(folder);
            if ["library", "action_plugins"].iter().any(|kind| folder.join(kind).is_dir()) {
                self.actions.lock().clear();
            }
        }
    }

    pub fn plugin_roots(&self) -> Vec<PathBuf> {
        self.plugin_roots.lock().clone()
    }

    fn rules(&self, handler: bool) -> ParseRules<'_> {
        ParseRules {
            handler,
            strict: self.config.flag(settings::INVALID_TASK_ATTRIBUTE_FAILED),
            release: self.config.rules(),
            notices: &*self.notices,
        }
    }
}
