//! Ansible's filters. Each family lists its own in a table, and has one line here.

mod digests;
pub(crate) mod filter;
mod formats;
pub(crate) mod lists;
mod logic;
mod mappings;
mod numbers;
pub(crate) mod paths;
pub(crate) mod patterns;
mod pretty;
mod random;
mod secrets;
mod set_order;
mod sets;
mod text;
mod time;
mod versions;

use filter::Filter;
pub use mappings::combine;
pub use numbers::human_to_bytes;

const FAMILIES: &[&[Filter]] = &[
    pretty::FILTERS,
    random::FILTERS,
    digests::FILTERS,
    formats::FILTERS,
    crate::jmespath::FILTERS,
    crate::network::FILTERS,
    lists::FILTERS,
    logic::FILTERS,
    mappings::FILTERS,
    numbers::FILTERS,
    paths::FILTERS,
    patterns::FILTERS,
    secrets::FILTERS,
    sets::FILTERS,
    text::FILTERS,
    time::FILTERS,
    versions::FILTERS,
];

pub(crate) fn all() -> impl Iterator<Item = &'static Filter> {
    FAMILIES.iter().copied().flatten()
}
