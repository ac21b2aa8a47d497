//! Jinja's own filters, as Ansible has them. Each family lists its filters in a table.

mod markup;
mod numbers;
mod prose;
mod selection;
mod sequences;

pub use sequences::unique;

use crate::{Environment, Plugin};

pub type Filter = Plugin<dyn Environment>;

pub fn all() -> impl Iterator<Item = &'static Filter> {
    [markup::FILTERS, numbers::FILTERS, prose::FILTERS, selection::FILTERS, sequences::FILTERS].into_iter().flatten()
}
