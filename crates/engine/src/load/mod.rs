//! Makes a plan from the parsed model: it expands imports and roles, loads what includes name, and applies tags.

mod bare_include;
mod include_arguments;
mod includes;
mod plan_loader;
mod repeated_blocks;
mod roles;
mod search;
mod tags;
mod tasks;

pub(crate) use include_arguments::include_arguments;
pub(crate) use includes::{load_include, load_include_afresh};
pub(crate) use plan_loader::PlanLoader;
pub(crate) use tags::{select_by_tags, start_at, tags_of};
