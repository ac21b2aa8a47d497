//! A full version of ansible-core, as it is installed or pinned.

use std::fmt;

use crate::release::Release;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Version {
    pub release: Release,
    pub major: u32,
    pub minor: u32,
    pub revision: u32,
}

/// Why some text names no release that Churten can follow.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnknownRelease {
    NotAVersion,
    TooOld,
    TooNew,
}

impl Version {
    /// Reads `2.16`, `2.16.3` or `2.17.0rc1`. Without a third number, it is the series' last patch release.
    pub fn parse(text: &str) -> Result<Self, UnknownRelease> {
        let mut parts = text.trim().splitn(3, '.');
        let mut number = || parts.next().and_then(|part| part.parse::<u32>().ok()).ok_or(UnknownRelease::NotAVersion);
        let series = (number()?, number()?);
        let Some(release) = Release::all().find(|release| (2, release.minor()) == series) else {
            let is_newer = series > (2, Release::NEWEST.minor());
            return Err(if is_newer { UnknownRelease::TooNew } else { UnknownRelease::TooOld });
        };
        let Some(rest) = parts.next() else { return Ok(release.into()) };
        let digits = rest.split(|character: char| !character.is_ascii_digit()).next().unwrap_or_default();
        let revision = digits.parse().map_err(|_| UnknownRelease::NotAVersion)?;
        Ok(Self { revision, ..release.into() })
    }
}

impl From<Release> for Version {
    fn from(release: Release) -> Self {
        Self { release, major: 2, minor: release.minor(), revision: release.revision() }
    }
}

impl Default for Version {
    fn default() -> Self {
        Release::NEWEST.into()
    }
}

impl fmt::Display for Version {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}.{}.{}", self.major, self.minor, self.revision)
    }
}
