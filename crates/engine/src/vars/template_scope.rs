//! What a template may ask of a scope: a variable by name, and where its files are.

use std::path::{Path, PathBuf};

use churten_builtins::Scope as _;
use churten_value::{List, Map, Notice, Result, Str, Value};
use indexmap::IndexSet;

use super::magic;
use super::read_log::Reading;
use super::scope::Scope;

/// The variables that we provide and that follow from the inventory.
const HOST_LISTS: [&str; 4] = ["ansible_play_batch", "ansible_play_hosts", "group_names", "groups"];

impl Scope {
    /// A variable as the journal compares it. Most of those that we provide count as undefined.
    pub fn reading(&self, name: &str) -> Reading {
        if !HOST_LISTS.contains(&name) {
            return self.in_layers_with_source(name);
        }
        let list = magic::above_layers(self, name).or_else(|| magic::below_layers(self, name));
        list.map_or(Reading::Undefined, Reading::Written)
    }

    /// Every variable but `vars`, not rendered.
    pub fn all_variables(&self) -> Result<Map> {
        let mut variables = Map::new();
        for name in self.variable_names().into_iter().filter(|name| *name != "vars") {
            if let Some(value) = self.variable(&name)? {
                variables.insert(name, value);
            }
        }
        Ok(variables)
    }
}

impl churten_builtins::Scope for Scope {
    fn variable(&self, name: &str) -> Result<Option<Value>> {
        if let Some(own) = self.of_task(name)? {
            return Ok(Some(own));
        }
        self.barrier.read_variable(name)?;
        if let Some(reads) = &self.reads
            && Self::is_logged(name)
        {
            reads.note_variable(name, || self.reading(name));
        }
        let found = magic::above_layers(self, name).or_else(|| self.in_layers(name));
        // Once a template has transformed a secret, nothing could find it in the probe.
        if self.barrier.is_for_probe() && found.as_ref().is_some_and(churten_vault::secrets::is_in) {
            self.barrier.read_world()?;
        }
        Ok(found.or_else(|| magic::below_layers(self, name)))
    }

    fn variable_names(&self) -> Vec<Str> {
        // Which names are set depends on what earlier items registered. The barrier remembers that it was hit.
        let _ = self.barrier.read_results();
        let layers = self.shared.layers.iter().chain(&self.item);
        let mut names: IndexSet<Str> = layers.flat_map(|layer| layer.keys().map(Value::to_text)).collect();
        names.extend(magic::names(self));
        if let Some(progress) = &self.progress {
            names.extend(progress.names());
        }
        names.into_iter().collect()
    }

    fn holds_only_own_text(&self, name: &str) -> bool {
        matches!(self.of_task(name), Ok(None)) && magic::holds_only_own_text(self, name)
    }

    fn observe_world(&self) -> Result<()> {
        self.barrier.read_world()?;
        // A lookup or a Python plugin may run anything.
        self.run().progress.disturbances.note();
        Ok(())
    }

    fn observe_file(&self, path: &Path) -> Result<()> {
        self.reads.iter().for_each(|reads| reads.note_file(path));
        // Reading a pipe could wait for good.
        if self.barrier.is_for_probe() && path.metadata().is_ok_and(|about| !about.is_file() && !about.is_dir()) {
            return self.barrier.read_world();
        }
        self.barrier.read_file()
    }

    fn notice(&self, notice: Notice) {
        self.show_notice(notice);
    }

    fn search_path(&self) -> Vec<PathBuf> {
        let mut folders = self.shared.context.as_ref().map(|context| context.search_path()).unwrap_or_default();
        if !folders.iter().any(|folder| **folder == *self.shared.play.playbook_dir) {
            folders.push(self.base_dir());
        }
        folders
    }

    fn base_dir(&self) -> PathBuf {
        self.shared.play.playbook_dir.to_path_buf()
    }

    fn action(&self) -> Option<Str> {
        self.action.clone()
    }

    fn hosts_matching(&self, patterns: &[Str]) -> Result<List> {
        self.run().inventory.read().select_remembering(patterns)
    }
}
