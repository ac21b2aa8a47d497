//! The ways that a module can end.

use std::fmt::Display;
use std::path::Path;

use churten_protocol::Reply;
use churten_value::{Map, Value, map};

pub(crate) type ModuleResult<T = Map> = Result<T, ModuleError>;

#[derive(Debug)]
pub(crate) enum ModuleError {
    /// The result, with its `msg`.
    Failed(Map),
    Declined(String),
    TimedOut,
    Cancelled,
}

pub(crate) fn fail(message: impl Into<String>) -> ModuleError {
    ModuleError::Failed(map! { "failed" => true, "msg" => message.into() })
}

/// Hands the task to Python. Only for use before anything has changed.
pub(crate) fn decline(what: impl Display) -> ModuleError {
    ModuleError::Declined(format!("{what} is not covered natively"))
}

impl ModuleError {
    /// Adds a key to a failure's result.
    pub(crate) fn with(mut self, key: &str, value: impl Into<Value>) -> Self {
        if let Self::Failed(result) = &mut self {
            result.insert(key, value);
        }
        self
    }

    /// Whether it is a failure whose result has this key.
    pub(crate) fn has(&self, key: &str) -> bool {
        matches!(self, Self::Failed(result) if result.contains_key(key))
    }

    /// Adds the keys that a failure's result lacks.
    pub(crate) fn over(self, others: &Map) -> Self {
        let Self::Failed(own) = self else { return self };
        let mut result = others.clone();
        result.update(&own);
        Self::Failed(result)
    }

    /// Gives the cause for the error's display, where `msg` has to stay as playbooks expect it.
    pub(crate) fn because(self, cause: impl Display) -> Self {
        self.with("_ansible_cause", cause.to_string())
    }
}

impl From<churten_value::Error> for ModuleError {
    fn from(error: churten_value::Error) -> Self {
        fail(error.to_string())
    }
}

impl From<ModuleError> for Reply {
    fn from(stop: ModuleError) -> Self {
        match stop {
            ModuleError::Failed(result) => Self::Done(result),
            ModuleError::Declined(reason) => Self::Declined(reason),
            ModuleError::TimedOut => Self::TimedOut,
            ModuleError::Cancelled => Self::Cancelled,
        }
    }
}

/// Turns any error into a failure that says what was being done.
pub(crate) trait Context<T> {
    fn context(self, doing: impl FnOnce() -> String) -> ModuleResult<T>;

    /// As in "Could not read '/etc/motd': ...".
    fn cannot(self, verb: &str, path: &Path) -> ModuleResult<T>
    where
        Self: Sized,
    {
        self.context(|| format!("Could not {verb} '{}'", path.display()))
    }
}

impl<T, E: Display> Context<T> for Result<T, E> {
    fn context(self, doing: impl FnOnce() -> String) -> ModuleResult<T> {
        self.map_err(|error| fail(format!("{}: {error}", doing())))
    }
}

/// A path as a result holds it.
pub(crate) fn text(path: impl AsRef<Path>) -> String {
    path.as_ref().to_string_lossy().into_owned()
}
