//! The agents that the controller carries, one for each kind of machine.

use std::borrow::Cow;
use std::io::Read;

use churten_protocol::Failure;
use churten_protocol::bootstrap::Upload;

#[derive(Clone, Copy)]
pub struct AgentImage {
    /// Names this set of builds in a host's cache.
    pub key: &'static str,
    pub builds: &'static [AgentBuild],
}

pub struct AgentBuild {
    /// As `uname -sm` prints it.
    pub system: &'static str,
    /// The SHA-1 of the executable.
    pub checksum: &'static str,
    pub gzipped: &'static [u8],
}

impl AgentImage {
    pub(crate) fn upload(&self, system: &str, gzipped: bool) -> Result<Upload<'static>, Failure> {
        let build = self.builds.iter().find(|build| build.system == system).ok_or_else(|| {
            let known: Vec<_> = self.builds.iter().map(|build| build.system).collect();
            Failure::NoAgent(format!(
                "The host is {system}, and this build has an agent only for {}.",
                known.join(", ")
            ))
        })?;
        let mut bytes = Cow::Borrowed(build.gzipped);
        if !gzipped {
            let mut plain = Vec::new();
            flate2::read::GzDecoder::new(build.gzipped)
                .read_to_end(&mut plain)
                .map_err(|error| Failure::NoAgent(format!("The embedded agent is damaged: {error}")))?;
            bytes = plain.into();
        }
        Ok(Upload { bytes, gzipped, checksum: build.checksum.into() })
    }
}
