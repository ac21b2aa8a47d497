//! The entry of a test in its family's table.

pub(crate) type Test = churten_jinja::Plugin<crate::Templar>;
