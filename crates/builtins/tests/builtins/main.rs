//! Templating as a whole: probes whose results were recorded from ansible-core, and what a probe cannot show.

#![allow(clippy::unwrap_used, clippy::panic, reason = "test code")]

mod errors;
mod limits;
mod lookups;
mod plugins;
mod probes;
mod properties;
mod reference;
mod support;
