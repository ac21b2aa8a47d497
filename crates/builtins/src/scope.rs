//! What templates can see of a run. The engine implements it for a host and task; a plain mapping is a scope too.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use churten_value::{Error, List, Map, Notice, Result, Str, Value, path};

pub trait Scope: Send + Sync {
    /// The value as it was written, with its templates unrendered.
    fn variable(&self, name: &str) -> Result<Option<Value>>;

    fn variable_names(&self) -> Vec<Str>;

    /// Whether a variable is the engine's own, such as `role_path`, and holds no text that a host could have chosen.
    fn holds_only_own_text(&self, _name: &str) -> bool {
        false
    }

    /// Comes before anything that could see what a task has done, such as a lookup or a file test.
    /// No template can catch an error of kind `Abort` from this.
    fn observe_world(&self) -> Result<()> {
        Ok(())
    }

    /// Comes before a template file is read.
    fn observe_file(&self, _path: &Path) -> Result<()> {
        Ok(())
    }

    fn notice(&self, _notice: Notice) {}

    /// The folders of the task's roles and file, nearest first.
    fn search_path(&self) -> Vec<PathBuf> {
        vec![self.base_dir()]
    }

    /// The playbook's folder.
    fn base_dir(&self) -> PathBuf {
        path::absolute(Path::new("."))
    }

    /// The task's action, from which `with_first_found` knows where to look.
    fn action(&self) -> Option<Str> {
        None
    }

    fn hosts_matching(&self, _patterns: &[Str]) -> Result<List> {
        Err(Error::failed("There is no inventory to search here."))
    }
}

impl Scope for Map {
    fn variable(&self, name: &str) -> Result<Option<Value>> {
        Ok(self.get(name).cloned())
    }

    fn variable_names(&self) -> Vec<Str> {
        self.keys().map(Value::to_text).collect()
    }
}

/// Another scope with more variables on top.
pub(crate) struct Overlay<T> {
    pub top: T,
    pub below: Arc<dyn Scope>,
}

impl<T: Scope> Scope for Overlay<T> {
    fn variable(&self, name: &str) -> Result<Option<Value>> {
        self.top.variable(name)?.map_or_else(|| self.below.variable(name), |value| Ok(Some(value)))
    }

    fn variable_names(&self) -> Vec<Str> {
        let top = self.top.variable_names();
        let mut names = self.below.variable_names();
        names.retain(|name| !top.contains(name));
        names.extend(top);
        names
    }

    fn holds_only_own_text(&self, name: &str) -> bool {
        matches!(self.top.variable(name), Ok(None)) && self.below.holds_only_own_text(name)
    }

    fn observe_world(&self) -> Result<()> {
        self.below.observe_world()
    }

    fn observe_file(&self, path: &Path) -> Result<()> {
        self.below.observe_file(path)
    }

    fn notice(&self, notice: Notice) {
        self.below.notice(notice);
    }

    fn search_path(&self) -> Vec<PathBuf> {
        self.below.search_path()
    }

    fn base_dir(&self) -> PathBuf {
        self.below.base_dir()
    }

    fn action(&self) -> Option<Str> {
        self.below.action()
    }

    fn hosts_matching(&self, patterns: &[Str]) -> Result<List> {
        self.below.hosts_matching(patterns)
    }
}
