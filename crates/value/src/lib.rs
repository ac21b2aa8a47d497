//! Python-like values and their text formats, with the error type that points into source files.
//! It knows nothing of hosts, playbooks or templates.

mod error;
mod list;
mod map;
mod repr;
mod text;
mod value;

pub use error::{Error, ErrorKind, Level, Notice, Notices, Origin, Result, nearest};
pub use list::List;
pub use map::Map;
pub use repr::float_repr;
pub use text::Str;
pub use value::{Object, Value};
