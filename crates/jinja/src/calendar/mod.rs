//! What templates can do with dates, times and their differences. Their methods are in `methods`.

mod arithmetic;
mod clock;
mod fields;
mod iso_format;
mod strftime;
mod strptime;

pub(crate) use arithmetic::{arithmetic, is_true, order};
pub(crate) use clock::{checked_year, instant, invalid};
pub use clock::{from_seconds, in_zone, now};
pub(crate) use fields::{NamedTuple, field, has_method};
pub(crate) use iso_format::from_iso_format;
pub use strftime::strftime;
pub use strptime::strptime;
