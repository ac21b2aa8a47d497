//! Says that two lists or mappings are one Python object, which YAML writes once, with an anchor.
//! Sharing memory cannot say so: values here share far more than Python's do.

use std::num::NonZeroU64;
use std::sync::atomic::{AtomicU64, Ordering};

/// One that is made later is greater. A value that is changed loses its identity.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Identity(NonZeroU64);

impl Identity {
    pub fn fresh() -> Self {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        Self(NonZeroU64::MIN.saturating_add(COUNT.fetch_add(1, Ordering::Relaxed)))
    }
}
