//! Jinja's own filters, as Ansible has them. Each family lists its filters in a table.

mod filter;
mod markup;
mod numbers;
mod prose;
mod selection;
mod sequences;

use filter::Filter;
pub use sequences::unique;

pub fn all() -> impl Iterator<Item = &'static Filter> {
    [markup::FILTERS, numbers::FILTERS, prose::FILTERS, selection::FILTERS, sequences::FILTERS].into_iter().flatten()
}
