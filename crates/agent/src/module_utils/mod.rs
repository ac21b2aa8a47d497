//! What every module is built from: the call that it answers, its declared arguments, and the ways that it can end.
//!
//! A module is a function from a [`ModuleCall`] to a [`ModuleResult`]. It reads its arguments, reads the host, works
//! out the change, and applies it unless in check mode. One that runs Python code needs nothing more:
//! [`ModuleCall::fetch`] brings only the attachments that the host lacks, and [`ModuleCall::check`] says when to stop.

pub(crate) mod arguments;
mod call;
pub(crate) mod convert;
mod result;
mod syslog;

pub(crate) use arguments::{arguments, choices, default, optional, required, shared};
pub(crate) use call::{AttachmentReader, ModuleCall};
pub(crate) use result::{Context, ModuleError, ModuleResult, decline, fail, text};
