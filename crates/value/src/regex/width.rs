//! How many characters a part of a pattern can match. Python needs that to be fixed in a look-behind.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Width {
    pub(super) least: u64,
    pub(super) most: u64,
}

impl Width {
    pub(super) const ZERO: Self = Self { least: 0, most: 0 };
    pub(super) const ONE: Self = Self { least: 1, most: 1 };

    pub(super) fn followed_by(self, next: Self) -> Self {
        Self { least: self.least.saturating_add(next.least), most: self.most.saturating_add(next.most) }
    }

    pub(super) fn or(self, other: Self) -> Self {
        Self { least: self.least.min(other.least), most: self.most.max(other.most) }
    }

    pub(super) fn repeated(self, least: u32, most: Option<u32>) -> Self {
        let most = most.map_or(u64::MAX, u64::from);
        Self { least: self.least.saturating_mul(least.into()), most: self.most.saturating_mul(most) }
    }
}
