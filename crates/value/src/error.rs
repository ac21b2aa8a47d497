//! The one error type of the controller, and warnings. Both carry a position; showing them is the report's job.

use std::fmt;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A place in a source file. Lines and columns count from 1; 0 means unknown.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Origin {
    pub file: Arc<Path>,
    pub line: u32,
    pub column: u32,
}

impl Origin {
    pub fn new(file: impl Into<Arc<Path>>, line: u32, column: u32) -> Self {
        Self { file: file.into(), line, column }
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.file.display())?;
        match (self.line, self.column) {
            (0, _) => Ok(()),
            (line, 0) => write!(f, ":{line}"),
            (line, column) => write!(f, ":{line}:{column}"),
        }
    }
}

/// What kind of fault it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    Failed,
    /// A file is not what its format or the playbook language allows.
    Parse,
    /// The command line or a setting is wrong.
    Options,
    NotFound,
    /// A template used an undefined value.
    Undefined,
    /// Valid for Ansible, but nothing that we can run.
    Unsupported,
}

/// Why a rendering stops at once. Nothing inside a template may catch an error that has one of these.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Interruption {
    /// The user has interrupted the run.
    Cancelled,
    /// The task's `timeout`, which is this long, has passed.
    TimedOut(Duration),
    /// A loop's item is being rendered ahead of its turn, and reads what the earlier items could change.
    AheadOfTurn,
    /// A loop's item reads the results of items that run beside it.
    ReadsOtherItems,
    /// Nothing is running, and the template reads what only a run would know.
    KnownOnlyAtRunTime,
}

#[derive(Clone, Debug)]
pub struct Error(Box<Detail>);

#[derive(Clone, Debug)]
struct Detail {
    kind: ErrorKind,
    message: String,
    origin: Option<Origin>,
    help: Option<String>,
    undefined_name: Option<String>,
    interruption: Option<Interruption>,
    is_declined: bool,
    cause: Option<Error>,
}

impl Error {
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Box::new(Detail {
            kind,
            message: message.into(),
            origin: None,
            help: None,
            undefined_name: None,
            interruption: None,
            is_declined: false,
            cause: None,
        }))
    }

    pub fn failed(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Failed, message)
    }

    pub fn parse(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Parse, message)
    }

    pub fn unsupported(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Unsupported, message)
    }

    /// A template read a variable or an attribute of this name, and there is none.
    pub fn undefined(name: &str, message: impl Into<String>) -> Self {
        let mut error = Self::new(ErrorKind::Undefined, message);
        error.0.undefined_name = Some(name.into());
        error
    }

    /// A native filter, test or lookup does not cover what it was asked, and has changed nothing. Python takes the call.
    /// `what` names the part of the call that is not covered, such as `The hash type 'sm3'`.
    pub fn declined(what: impl fmt::Display) -> Self {
        let mut error = Self::failed(format!("{what} is not native."));
        error.0.is_declined = true;
        error
    }

    pub fn interrupted(reason: Interruption, message: impl Into<String>) -> Self {
        let mut error = Self::failed(message);
        error.0.interruption = Some(reason);
        error
    }

    /// Gives the error a position, unless it has one.
    #[must_use]
    pub fn at<'a>(mut self, origin: impl Into<Option<&'a Origin>>) -> Self {
        if self.0.origin.is_none() {
            self.0.origin = origin.into().cloned();
        }
        self
    }

    /// Adds what the user can do about it.
    #[must_use]
    pub fn with_help(mut self, help: impl Into<String>) -> Self {
        self.0.help = Some(help.into());
        self
    }

    /// Suggests the valid name nearest to a misspelt one, if any is near.
    #[must_use]
    pub fn suggesting<'a>(self, wrong: &str, valid: impl IntoIterator<Item = &'a str>) -> Self {
        match nearest(wrong, valid) {
            Some(name) => self.with_help(format!("Did you mean '{name}'?")),
            None => self,
        }
    }

    /// Settles what kind of fault it is, so a call that was declined is no longer offered to Python.
    #[must_use]
    pub fn with_kind(mut self, kind: ErrorKind) -> Self {
        self.0.is_declined = false;
        self.0.kind = kind;
        self
    }

    /// Wraps the error in one of the same kind that says what was being done.
    #[must_use]
    pub fn context(self, message: impl Into<String>) -> Self {
        let mut outer = Self::new(self.kind(), message);
        outer.0.interruption = self.0.interruption;
        outer.0.is_declined = self.0.is_declined;
        outer.0.cause = Some(self);
        outer
    }

    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    pub fn interruption(&self) -> Option<Interruption> {
        self.0.interruption
    }

    pub fn is_declined(&self) -> bool {
        self.0.is_declined
    }

    /// This link's own text. `Display` gives the whole chain.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    pub fn origin(&self) -> Option<&Origin> {
        self.0.origin.as_ref()
    }

    pub fn help(&self) -> Option<&str> {
        self.0.help.as_deref()
    }

    /// The variable or attribute whose absence caused the error.
    pub fn undefined_name(&self) -> Option<&str> {
        self.chain().find_map(|error| error.0.undefined_name.as_deref())
    }

    /// This error, then each cause in turn.
    pub fn chain(&self) -> impl Iterator<Item = &Error> {
        std::iter::successors(Some(self), |error| error.0.cause.as_ref())
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0.cause {
            Some(cause) => write!(f, "{}: {cause}", self.0.message.trim_end_matches(['.', ':', ' '])),
            None => f.write_str(&self.0.message),
        }
    }
}

impl std::error::Error for Error {}

/// The valid name that `wrong` is most likely a misspelling of.
pub fn nearest<'a>(wrong: &str, valid: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let limit = (wrong.len() / 3).clamp(1, 8);
    let close = valid.into_iter().filter(|name| name.len().abs_diff(wrong.len()) <= limit);
    let (distance, name) = close.map(|name| (strsim::osa_distance(wrong, name), name)).min()?;
    (distance <= limit).then_some(name)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Level {
    /// Something that Churten does differently, and that is no fault.
    Info,
    Deprecation,
    Warning,
}

/// Something to tell the user that stops nothing.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Notice {
    pub level: Level,
    pub message: String,
    pub origin: Option<Origin>,
}

impl Notice {
    pub fn new(level: Level, message: impl Into<String>) -> Self {
        Self { level, message: message.into(), origin: None }
    }

    pub fn warning(message: impl Into<String>) -> Self {
        Self::new(Level::Warning, message)
    }

    #[must_use]
    pub fn at<'a>(mut self, origin: impl Into<Option<&'a Origin>>) -> Self {
        self.origin = origin.into().cloned();
        self
    }
}

/// Where notices go.
pub trait Notices: Send + Sync {
    fn notice(&self, notice: Notice);
}

impl<F: Fn(Notice) + Send + Sync> Notices for F {
    fn notice(&self, notice: Notice) {
        self(notice);
    }
}
