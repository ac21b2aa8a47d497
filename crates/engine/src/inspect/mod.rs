//! Answers questions about a project without running it. No host is contacted, and no lookup that reads a file or runs
//! a command is called.

mod definitions;
mod explain;
mod foresight;
mod includes;
mod meaning;
mod support;
mod survey;
mod templates;
mod tour;

pub use definitions::Definition;
pub use explain::{Explanation, Later, Setting, explain};
pub use survey::{Concern, Finding, Survey, Usage, survey};
