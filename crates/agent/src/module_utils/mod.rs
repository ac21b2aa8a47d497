//! What every module is built from: the call that it answers, its declared arguments, and the ways that it can end.
//!
//! A module is a function from a [`Call`] to an [`Outcome`]. It reads its arguments, reads the host, works out the
//! change, and applies it unless in check mode. One that runs foreign code needs nothing more: [`Call::fetch`] brings
//! only the attachments that the host lacks, and [`Call::check`] says when to stop.

pub(crate) mod arguments;
mod call;
pub(crate) mod convert;
mod outcome;
mod syslog;

pub(crate) use arguments::{arguments, choices, default, optional, required, shared};
pub(crate) use call::{Call, Fetch};
pub(crate) use outcome::{Context, Outcome, Stop, decline, fail, text};
