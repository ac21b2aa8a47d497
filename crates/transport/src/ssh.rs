//! The command line of the system's `ssh`, and how that process is started.

use std::fs::{DirBuilder, File};
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use churten_protocol::{Failure, PasswordPrompt, WatchedProcess};
use churten_value::{Error, path};
use sha1::{Digest, Sha1};

use crate::{LinkError, PrivateKey, SshAgent};

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Ssh {
    pub host: String,
    pub port: Option<u16>,
    pub user: Option<String>,
    pub password: Option<String>,
    pub private_key_file: Option<String>,
    /// It takes the place of `private_key_file`.
    pub private_key: Option<PrivateKey>,
    pub executable: String,
    /// The text of the prompt that gets the password: `sshpass_prompt`.
    pub password_prompt: Option<String>,
    /// Already split. They come before the options that stand for other settings, and so win over them.
    pub ssh_args: Vec<String>,
    /// `ssh_common_args`, then `ssh_extra_args`. They come after those options.
    pub extra_args: Vec<String>,
    pub verbosity: u8,
    /// Whether `raw` gets a terminal.
    pub use_tty: bool,
    /// Seconds to wait for a connection. A link may be silent for six times as long.
    pub timeout: u64,
    pub host_key_checking: bool,
    pub retries: u32,
    pub control_path: Option<String>,
    pub control_path_dir: String,
    /// An agent that is installed on the host, to use in place of an upload.
    pub agent_path: Option<String>,
}

impl std::fmt::Debug for Ssh {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "ssh to {}", self.host)
    }
}

/// A value inside an `-o` option, which `ssh` parses as a line of its configuration.
fn quoted(value: &str) -> String {
    format!("\"{}\"", value.replace('\\', "\\\\").replace('"', "\\\""))
}

impl Ssh {
    pub fn timeout(&self) -> Duration {
        Duration::from_secs(if self.timeout == 0 { 10 } else { self.timeout.min(1 << 20) })
    }

    fn secret(&self) -> Option<&str> {
        self.password.as_deref().filter(|password| !password.is_empty())
    }

    fn args(&self) -> impl Iterator<Item = &String> {
        self.ssh_args.iter().chain(&self.extra_args)
    }

    fn mentions(&self, option: &str) -> bool {
        self.args().any(|word| word.to_ascii_lowercase().contains(option))
    }

    pub(crate) fn names_a_jump_host(&self) -> bool {
        self.mentions("proxyjump") || self.mentions("proxycommand") || self.args().any(|word| word.starts_with("-J"))
    }

    pub(crate) fn shares_connections(&self) -> bool {
        self.mentions("controlpersist")
    }

    /// Everything before the host's name, in Ansible's order. For each option, `ssh` keeps the first value that it is given.
    fn options(&self, public_key_file: Option<&Path>) -> Result<Vec<String>, LinkError> {
        let option = |text: String| ["-o".to_owned(), text];
        let timeout = self.timeout().as_secs();
        let mut words = vec!["-v".to_owned(); self.verbosity.into()];
        words.extend(self.ssh_args.iter().cloned());
        if !self.host_key_checking {
            words.extend(option("StrictHostKeyChecking=no".into()));
        }
        if let Some(port) = self.port {
            words.extend(option(format!("Port={port}")));
        }
        if let Some(file) = public_key_file {
            // A public key tells ssh which of the agent's keys to offer.
            words.extend(option("IdentitiesOnly=yes".into()));
            words.extend(option(format!("IdentityFile={}", quoted(&file.to_string_lossy().replace('%', "%%")))));
        } else if let Some(file) = self.private_key_file.as_ref().filter(|file| !file.is_empty()) {
            words.extend(option(format!("IdentityFile={}", quoted(&path::expand_user(file)))));
        }
        if self.secret().is_none() {
            words.extend(option("KbdInteractiveAuthentication=no".into()));
            words.extend(option("PreferredAuthentications=gssapi-with-mic,gssapi-keyex,hostbased,publickey".into()));
            words.extend(option("PasswordAuthentication=no".into()));
        }
        if let Some(user) = self.user.as_ref().filter(|user| !user.is_empty()) {
            words.extend(option(format!("User={}", quoted(user))));
        }
        words.extend(option(format!("ConnectTimeout={timeout}")));
        words.extend(self.extra_args.iter().cloned());
        if self.shares_connections() && !self.mentions("controlpath") {
            words.extend(option(format!("ControlPath={}", quoted(&self.socket()?))));
        }
        words.extend(option("NumberOfPasswordPrompts=1".into()));
        words.extend(option(format!("ServerAliveInterval={}", timeout + timeout / 2)));
        Ok(words)
    }

    fn socket(&self) -> Result<String, LinkError> {
        let folder = if self.control_path_dir.is_empty() { "~/.ansible/cp" } else { &self.control_path_dir };
        let folder = path::absolute(path::expand(folder).as_ref());
        DirBuilder::new()
            .recursive(true)
            .mode(0o700)
            .create(&folder)
            .map_err(|error| LinkError::Failed(format!("Cannot write to ControlPath {}: {error}", folder.display())))?;
        let folder = folder.to_string_lossy();
        Ok(match self.control_path.as_deref().filter(|pattern| !pattern.is_empty()) {
            Some(pattern) => pattern.replace("%%", "%").replace("%(directory)s", &folder),
            // The arguments count too: behind two jump hosts, one address may be two machines.
            None => {
                let key = self.private_key.as_ref().map(|key| &key.text).or(self.private_key_file.as_ref());
                let identity =
                    format!("{:?}", (&self.host, self.port, &self.user, key, &self.ssh_args, &self.extra_args));
                format!("{folder}/{:.12}", hex::encode(Sha1::digest(identity)))
            }
        })
    }

    fn command(
        &self,
        public_key_file: Option<&Path>,
        flags: &[&str],
        remote: Option<&str>,
    ) -> Result<Command, LinkError> {
        // A ProxyCommand hands both names to a shell.
        let is_syntax = |c: char| c.is_control() || "'`\"$;&<>|(){}".contains(c);
        for (what, name) in [("host", self.host.as_str()), ("user", self.user.as_deref().unwrap_or_default())] {
            let inner = if what == "user" { name.trim_end_matches('$') } else { name };
            if name.starts_with('-') || inner.contains(is_syntax) || what == "host" && name.contains(' ') {
                return Err(LinkError::Unreachable(format!(
                    "The {what} name {name:?} has characters that ssh cannot take."
                )));
            }
        }
        let mut command = Command::new(if self.executable.is_empty() { "ssh" } else { &self.executable });
        command.args(self.options(public_key_file)?).args(flags).arg(&self.host).args(remote);
        Ok(command)
    }

    /// Starts `ssh` where Ctrl-C cannot reach it: the link must outlive the interrupt, to carry the order to cancel.
    pub(crate) fn start(
        &self,
        agent: Option<&SshAgent>,
        flags: &[&str],
        remote: &str,
        mut password_prompts: Vec<PasswordPrompt>,
    ) -> Result<WatchedProcess, LinkError> {
        let public_key_file = self.add_key_to(agent)?;
        let mut command = self.command(public_key_file.as_deref(), flags, Some(remote))?;
        let program = command.get_program().display().to_string();
        let started = if let Some(password) = self.secret() {
            password_prompts.insert(0, PasswordPrompt::ssh(password, self.password_prompt.as_deref()));
            command.env("SSH_ASKPASS_REQUIRE", "never");
            WatchedProcess::start(command, true, password_prompts)
        } else if File::open("/dev/tty").is_ok() {
            // It stays in the foreground, where it can ask about a host's key or for a key's passphrase.
            without_interrupts(|| WatchedProcess::start(command, false, password_prompts))
        } else {
            command.process_group(0);
            WatchedProcess::start(command, false, password_prompts)
        };
        started.map_err(|error| LinkError::Unreachable(format!("Could not run {program}: {error}")))
    }

    /// Gives the file with the public half of `private_key`, if there is one.
    fn add_key_to(&self, agent: Option<&SshAgent>) -> Result<Option<PathBuf>, LinkError> {
        let Some(key) = &self.private_key else { return Ok(None) };
        let added = match agent {
            Some(agent) => agent.add(key),
            None => Err(Error::failed("Cannot utilize private_key with SSH_AGENT disabled. Set ssh_agent to 'auto'.")),
        };
        added.map(Some).map_err(|error| {
            LinkError::Unreachable(error.context("Failed to add configured private key into ssh-agent.").to_string())
        })
    }

    /// Makes the next session log in afresh.
    pub(crate) fn stop_sharing(&self) {
        if self.shares_connections()
            && let Ok(command) = self.command(None, &["-O", "stop"], None)
            && let Ok(mut process) = WatchedProcess::start(command, false, Vec::new())
        {
            process.finish(self.timeout());
        }
    }
}

/// Whether a busy server dropped the connection before it said anything, as sshd does past `MaxStartups`.
pub(crate) fn was_dropped_before_login(error_output: &str) -> bool {
    ["_exchange_identification", "Connection closed by", "Connection reset by"]
        .iter()
        .any(|sign| error_output.contains(sign))
}

/// Whether ssh says that it got no further than the server's first line. Its messages are never translated.
pub(crate) fn never_logged_in(error_output: &str) -> bool {
    error_output.contains("ssh: connect to host")
        || error_output.contains("_exchange_identification: Connection closed")
        || error_output.contains("_exchange_identification: read: ")
}

pub(crate) fn unreachable(failure: &Failure, error_output: &str, time_limit: Duration) -> LinkError {
    LinkError::Unreachable(match failure {
        Failure::NoAgent(reason) => return LinkError::NoAgent(reason.clone()),
        Failure::Cancelled => return LinkError::Failed("The run was interrupted.".into()),
        Failure::WrongPassword(_) => format!("Invalid/incorrect password: {error_output}"),
        Failure::UnknownHostKey => "Failed to connect to the host via ssh: Host key verification failed. \
            To log in with a password, first add the host's key to known_hosts."
            .into(),
        Failure::Silent => {
            format!(
                "Failed to connect to the host via ssh: no answer in {} seconds. {error_output}",
                time_limit.as_secs()
            )
        }
        _ if error_output.is_empty() => {
            "Failed to connect to the host via ssh: the session ended without a reason.".into()
        }
        _ => format!("Failed to connect to the host via ssh: {error_output}"),
    })
}

/// A child inherits the signals that the thread which starts it has blocked.
#[expect(unsafe_code)]
fn without_interrupts<T>(start: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
    // SAFETY: both sets are plain data that outlive the calls, and only this thread's mask is changed.
    unsafe {
        let mut blocked = std::mem::zeroed();
        let mut before = std::mem::zeroed();
        libc::sigemptyset(&mut blocked);
        libc::sigaddset(&mut blocked, libc::SIGINT);
        libc::pthread_sigmask(libc::SIG_BLOCK, &blocked, &mut before);
        let started = start();
        libc::pthread_sigmask(libc::SIG_SETMASK, &before, std::ptr::null_mut());
        started
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_stay_text() {
        for (host, user, accepted) in [
            ("fe80::1%eth0", "DOMAIN\\a b$", true),
            ("-oProxyCommand=x", "a", false),
            ("a;b", "a", false),
            ("a", "b\" -o \"c", false),
            ("a", "$(b)", false),
        ] {
            let ssh = Ssh { host: host.into(), user: Some(user.into()), ..Ssh::default() };
            assert_eq!(ssh.command(None, &[], None).is_ok(), accepted, "{host} {user}");
        }
    }
}
