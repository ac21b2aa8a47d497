//! The types of a rendering. They are declared together because they refer to each other: a templar holds the runtime,
//! the runtime holds the Python plugins, and a plugin is called with a templar.

use std::path::PathBuf;
use std::sync::Arc;

use churten_config::Config;
use churten_jinja::{Args, Expression, Syntax, Template};
use churten_value::{Error, Result, Str, Value};
use churten_vault::Loader;
use dashmap::DashMap;
use parking_lot::Mutex;

use crate::Scope;
use crate::plugin_kind::Kind;

/// Cheap to make and to clone. It remembers no value, so it always sees the scope as it is.
#[derive(Clone)]
pub struct Templar(pub(crate) Arc<Context>);

#[derive(Clone)]
pub(crate) struct Context {
    pub runtime: Arc<Runtime>,
    pub scope: Arc<dyn Scope>,
    /// Where `include` and `import` look, if not in the playbook's folder alone.
    pub folders: Option<Arc<[PathBuf]>>,
    pub leniency: Option<Arc<ToleratedFailures>>,
}

/// Failures that were replaced by a placeholder.
pub(crate) struct ToleratedFailures {
    pub only_undefined: bool,
    pub failures: Mutex<Vec<Error>>,
}

pub(crate) type Cache<K, T> = DashMap<K, Result<Arc<T>>, foldhash::fast::RandomState>;

pub struct Runtime {
    pub(crate) config: Arc<Config>,
    pub(crate) loader: Arc<Loader>,
    pub(crate) plugins: Option<Arc<dyn Plugins>>,
    pub(crate) allow_broken_conditionals: bool,
    pub(crate) allow_embedded_templates: bool,
    pub(crate) templates: Cache<Str, Template>,
    pub(crate) expressions: Cache<Str, Expression>,
    /// The key has the text, since a task may rewrite a template file.
    pub(crate) files: Cache<(PathBuf, Syntax, Str), Template>,
}

/// Filters, tests and lookups that are not native.
pub trait Plugins: Send + Sync {
    /// Whether the user's own plugin takes this short name from a built-in one. Asked at every use, so it must be cheap.
    fn shadows(&self, kind: Kind, name: &str) -> bool;

    /// Fails, with the reason, if no plugin can run at all.
    fn check_available(&self) -> Result<()> {
        Ok(())
    }

    /// Whether there is such a plugin, for a name that is not native.
    fn has(&self, kind: Kind, name: &str) -> Result<bool>;

    /// The first positional argument is a filter's or test's input; a lookup's are its terms, and it returns a list.
    /// An argument may be lazy or a [`crate::Marker`]: [`crate::resolve`] makes it ordinary.
    fn call(&self, kind: Kind, name: &str, args: Args, templar: &Templar) -> Result<Value>;
}
