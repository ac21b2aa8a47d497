//! Python's `re`: its pattern syntax, its replacement syntax and its rules for empty matches.

mod characters;
mod flags;
mod pattern;
mod reader;
mod replacement;
mod syntax;
mod width;

pub use flags::Flags;
pub use pattern::{Match, Regex, escape};
pub use replacement::Replacement;
