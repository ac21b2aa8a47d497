//! Ansible's tests. Each family lists its own in a table, and has one line here.

mod results;

pub(crate) type Test = churten_jinja::Plugin<crate::Templar>;

const FAMILIES: &[&[Test]] = &[results::TESTS];

pub(crate) fn all() -> impl Iterator<Item = &'static Test> {
    FAMILIES.iter().copied().flatten()
}
