//! One release series of ansible-core.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::rules::Rules;

const OLDEST_MINOR: u8 = 14;
const NEWEST_MINOR: u8 = 22;
const COUNT: usize = (NEWEST_MINOR - OLDEST_MINOR + 1) as usize;

/// For each series from the oldest, the patch release whose behaviour Churten follows.
const REVISIONS: [u32; COUNT] = [18, 13, 20, 14, 19, 15, 10, 6, 0];

static RULES: [Rules; COUNT] = {
    let mut rules = [Rules::of_minor(NEWEST_MINOR); COUNT];
    let mut index = 0;
    while index < COUNT {
        rules[index] = Rules::of_minor(OLDEST_MINOR + index as u8);
        index += 1;
    }
    rules
};

/// A series such as 2.16. It has no order, so that code has to ask its [`Rules`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Release {
    minor: u8,
}

impl Release {
    pub const OLDEST: Self = Self { minor: OLDEST_MINOR };
    pub const NEWEST: Self = Self { minor: NEWEST_MINOR };

    pub fn all() -> impl Iterator<Item = Self> {
        (OLDEST_MINOR..=NEWEST_MINOR).map(|minor| Self { minor })
    }

    pub fn rules(self) -> &'static Rules {
        &RULES[self.index()]
    }

    pub(crate) fn minor(self) -> u32 {
        self.minor.into()
    }

    pub(crate) fn revision(self) -> u32 {
        REVISIONS[self.index()]
    }

    /// A release that was read from a message may be out of range.
    fn index(self) -> usize {
        (self.minor.clamp(OLDEST_MINOR, NEWEST_MINOR) - OLDEST_MINOR).into()
    }
}

impl Default for Release {
    fn default() -> Self {
        Self::NEWEST
    }
}

impl fmt::Display for Release {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "2.{}", self.minor)
    }
}
