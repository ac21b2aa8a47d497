//! Python's `re`: its pattern syntax, its replacement syntax and its rules for empty matches.
//! A file that may not be UTF-8 goes through [`decode`] and [`encode`], which lose no byte.

mod flags;
mod pattern;
mod replacement;
mod syntax;

pub use flags::Flags;
pub use pattern::{Match, Regex, decode, encode, escape};
pub use replacement::Replacement;
