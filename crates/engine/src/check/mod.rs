//! `churten check` and `churten explain`, which answer questions about a project without running it. No host is
//! contacted, and no lookup that reads a file or runs a command is called.

mod checker;
mod declines;
mod evaluation;
mod explain;
mod includes;
mod meaning;
mod reachability;
mod report;
mod static_scope;
mod support;
mod templates;
mod walk;

pub use explain::{Explanation, Later, Setting, explain};
pub use report::{CheckReport, Concern, Finding, Usage};
pub use walk::check;
