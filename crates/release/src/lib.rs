//! The releases of ansible-core that Churten can follow, and the rules in which they differ.
//! This is the only place that compares versions. All other code asks for a rule by its name.

mod release;
mod rules;
mod version;

pub use release::Release;
pub use rules::{Rule, Rules};
pub use version::{UnknownRelease, Version};
