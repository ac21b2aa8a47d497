//! The types of a rendering. They are declared together because they refer to each other: a templar holds the runtime,
//! the runtime holds the Python plugins, and a plugin is called with a templar.

use std::path::PathBuf;
use std::sync::Arc;

use churten_config::Config;
use churten_jinja::{Args, Expression, Syntax, Template};
use churten_release::Release;
use churten_value::{Error, Origin, Result, Str, Value};
use churten_vault::Loader;
use dashmap::DashMap;
use parking_lot::Mutex;

use crate::Scope;
use crate::dialect::Dialect;
use crate::difference::Difference;
use crate::plugin_kind::Kind;

/// Cheap to make and to clone. It remembers no value, so it always sees the scope as it is.
#[derive(Clone)]
pub struct Templar(pub(crate) Arc<Context>);

#[derive(Clone)]
pub(crate) struct Context {
    pub runtime: Arc<Runtime>,
    pub scope: Arc<dyn Scope>,
    pub dialect: Dialect,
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
    pub(crate) dialect: Dialect,
    pub(crate) comparison: Option<Comparison>,
    /// The setting `string_type_filters`.
    pub(crate) text_filters: Vec<String>,
    pub(crate) allow_embedded_templates: bool,
    pub(crate) templates: Cache<Str, Template>,
    pub(crate) expressions: Cache<Str, Expression>,
    /// The key has the text, since a task may rewrite a template file.
    pub(crate) files: Cache<(PathBuf, Syntax, Str), Template>,
}

/// The release that `--against` names, and what has differed under it.
pub(crate) struct Comparison {
    pub release: Release,
    pub dialect: Dialect,
    pub differences: Mutex<foldhash::HashMap<Origin, Difference>>,
}

/// Filters, tests and lookups that are not native.
pub trait Plugins: Send + Sync {
    /// Whether the user's own plugin takes this short name from a built-in one. Asked at every use, so it must be cheap.
    fn shadows(&self, kind: Kind, name: &str) -> bool;

    /// Fails, with the reason, if no plugin can run at all.
    fn check_available(&self) -> Result<()> {
        Ok(())
    }

    /// Whether an ansible-core is installed without passlib, so that it would hash passwords with the system's `crypt`.
    fn lacks_passlib(&self) -> bool {
        false
    }

    /// Whether there is such a plugin, for a name that is not native.
    fn has(&self, kind: Kind, name: &str) -> Result<bool>;

    /// The first positional argument is a filter's or test's input; a lookup's are its terms, and it returns a list.
    /// An argument may be lazy or a [`crate::Marker`]: [`crate::resolve`] makes it ordinary.
    fn call(&self, kind: Kind, name: &str, args: Args, templar: &Templar) -> Result<Value>;
}
