//! Ansible's tests. Each family lists its own in a table, and has one line here.

mod files;
mod results;
pub(crate) mod test;
mod text;
mod values;

use test::Test;

const FAMILIES: &[&[Test]] = &[files::TESTS, crate::network::TESTS, results::TESTS, text::TESTS, values::TESTS];

pub(crate) fn all() -> impl Iterator<Item = &'static Test> {
    FAMILIES.iter().copied().flatten()
}
