//! The setting `ssh_agent`: starts an SSH agent for the run, or takes the one that is named.

use std::path::Path;

use churten_config::{Config, settings};
use churten_transport::SshAgent;
use churten_value::{Error, Result};

/// As under Ansible, every program that the run starts on the controller then finds the agent in its environment.
/// It must be called before the run's threads start.
#[expect(unsafe_code)]
pub fn start(config: &mut Config) -> Result<Option<SshAgent>> {
    let key_lifetime = match config.int(settings::SSH_AGENT_KEY_LIFETIME) {
        None | Some(0) => None,
        Some(seconds) => Some(u32::try_from(seconds).map_err(|_| {
            Error::failed(format!("The setting ssh_agent_key_lifetime must be a number of seconds, not {seconds}."))
        })?),
    };
    let agent = match config.text(settings::SSH_AGENT) {
        None | Some("none") => return Ok(None),
        Some("auto") => SshAgent::start(config.text(settings::SSH_AGENT_EXECUTABLE).unwrap_or_default(), key_lifetime),
        Some(socket) => SshAgent::existing(Path::new(socket), key_lifetime),
    };
    let agent = agent.map_err(|error| error.context("Failed to launch ssh agent."))?;
    config.set(settings::SSH_AGENT, agent.socket().into());
    for name in ["SSH_AUTH_SOCK", "ANSIBLE_SSH_AGENT"] {
        // SAFETY: the only other threads wait for this one and for a signal, and neither reads the environment.
        unsafe { std::env::set_var(name, agent.socket()) };
    }
    Ok(Some(agent))
}
