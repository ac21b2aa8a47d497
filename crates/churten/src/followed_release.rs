//! Chooses the release of ansible-core whose rules a command follows: the pinned one, or else the installed one.

use churten_config::{Config, Source, settings};
use churten_release::{Release, UnknownRelease, Version};
use churten_value::{Error, ErrorKind, Notice, Notices, Result};

pub struct FollowedRelease {
    pub version: Version,
    /// Why it was chosen, as the end of a sentence that starts with "because".
    pub reason: String,
}

impl FollowedRelease {
    pub fn choose(config: &Config, notices: &dyn Notices) -> Result<Self> {
        if let Some(pin) = config.text(settings::CHURTEN_ANSIBLE_VERSION).filter(|pin| !pin.is_empty()) {
            let source = config.source(settings::CHURTEN_ANSIBLE_VERSION);
            let setting = match source {
                Source::File(origin) => format!("ansible_version in {}", origin.file.display()),
                _ => "CHURTEN_ANSIBLE_VERSION".into(),
            };
            let version = Version::parse(pin).map_err(|_| {
                let message = format!("{setting} is '{pin}', but Churten follows {}.", supported_range());
                Error::new(ErrorKind::Options, message).at(source.origin())
            })?;
            return Ok(Self { version, reason: format!("{setting} pins it") });
        }
        let Some(installed) = churten_python::installed_ansible(config) else {
            return Ok(Self { version: Version::default(), reason: "no ansible-core is installed or in use".into() });
        };
        let found = format!("ansible-core {} is installed in {}", installed.version, installed.folder.display());
        match Version::parse(&installed.version) {
            Ok(version) => Ok(Self { version, reason: found }),
            Err(UnknownRelease::TooNew) => {
                let newest = Release::NEWEST;
                notices.notice(Notice::warning(format!(
                    "Churten follows the rules of ansible-core {newest}, the newest that it knows, though {found}."
                )));
                Ok(Self { version: newest.into(), reason: format!("that is the newest that it knows, and {found}") })
            }
            Err(_) => {
                let message = format!("Churten follows {}, but {found}.", supported_range());
                let help = format!("To run by the oldest rules, set CHURTEN_ANSIBLE_VERSION={}.", Release::OLDEST);
                Err(Error::new(ErrorKind::Options, message).with_help(help))
            }
        }
    }

    pub fn sentence(&self) -> String {
        format!("Churten follows the rules of ansible-core {}, because {}.", self.version.release, self.reason)
    }
}

fn supported_range() -> String {
    format!("only ansible-core {} to {}", Release::OLDEST, Release::NEWEST)
}
