//! The settings that decide how a task is parsed.

use churten_release::Rules;
use churten_value::Notices;

/// How a list of tasks is read.
#[derive(Clone, Copy)]
pub(crate) struct ParseRules<'a> {
    pub handler: bool,
    /// Whether an unknown keyword is an error, not a warning.
    pub strict: bool,
    pub release: &'static Rules,
    pub notices: &'a dyn Notices,
}
