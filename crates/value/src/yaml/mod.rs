//! YAML 1.1 as PyYAML reads and writes it. libyaml handles the syntax; types, tags, merges and limits are ours.

mod dump;
mod error_hints;
mod events;
mod load;
mod scalar;
mod scalars;
mod style;

pub use dump::dump;
pub use load::{Source, load, load_all};
pub use scalars::{Scalar, scalars};
pub use style::Style;
