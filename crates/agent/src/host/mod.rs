//! What modules know of the host beyond its files.

pub(crate) mod accounts;
pub(crate) mod apt;
pub(crate) mod dpkg;
pub(crate) mod mounts;
pub(crate) mod probing;
pub(crate) mod program;
pub(crate) mod rpm;
pub(crate) mod search_path;
pub(crate) mod sysv;
pub(crate) mod time_zone;
pub(crate) mod web;
pub(crate) mod words;
