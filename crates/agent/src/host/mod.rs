//! What modules know of the host beyond its files.

pub(crate) mod accounts;
pub(crate) mod mounts;
pub(crate) mod program;
