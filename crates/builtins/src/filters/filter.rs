//! The entry of a filter in its family's table.

pub(crate) type Filter = churten_jinja::Plugin<crate::Templar>;
