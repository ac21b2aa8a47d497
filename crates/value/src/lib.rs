//! Python-like values and their text formats, with the error type that points into source files.
//! It knows nothing of hosts, playbooks or templates.

pub mod date;
mod digits;
mod error;
pub mod glob;
mod identity;
mod integer;
pub mod json;
mod limits;
mod list;
pub mod literal;
mod map;
pub mod pairs;
pub mod path;
pub mod regex;
mod repr;
pub mod shell;
pub mod stray_bytes;
mod summary;
mod text;
mod value;
#[cfg(feature = "yaml")]
pub mod yaml;

#[cfg(feature = "arithmetic")]
pub use num_bigint::BigInt;

pub use digits::Digits;
pub use error::{Error, ErrorKind, Interruption, Level, Notice, Notices, Origin, Result, nearest};
pub use identity::Identity;
pub use limits::{MAX_DEPTH, MAX_DIGITS, MAX_ITEMS, MAX_TEXT, check_depth, check_extent, check_items, check_size};
pub use repr::float_repr;
pub use text::Str;
pub use value::{List, Map, Object, Value};
