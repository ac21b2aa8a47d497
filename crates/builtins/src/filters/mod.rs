//! Ansible's filters. Each family lists its own in a table, and has one line here.

mod logic;
mod mappings;

pub use mappings::combine;

pub(crate) type Filter = churten_jinja::Plugin<crate::Templar>;

const FAMILIES: &[&[Filter]] = &[logic::FILTERS, mappings::FILTERS];

pub(crate) fn all() -> impl Iterator<Item = &'static Filter> {
    FAMILIES.iter().copied().flatten()
}
