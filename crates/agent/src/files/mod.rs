//! What the modules that work on files share: kinds, attributes, atomic replacement, backups and diffs.

pub(crate) mod attributes;
pub(crate) mod backup;
pub(crate) mod checksum;
pub(crate) mod description;
pub(crate) mod diff;
pub(crate) mod edit;
pub(crate) mod flags;
mod inherit;
pub(crate) mod kind;
pub(crate) mod label;
pub(crate) mod lookup;
pub(crate) mod mode;
pub(crate) mod paths;
pub(crate) mod replace;
pub(crate) mod settings;
pub(crate) mod temporary;
pub(crate) mod times;
pub(crate) mod tree;
mod writing;
