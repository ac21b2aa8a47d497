//! Opens a session and starts the agent in it, with retries and pacing. No request has been sent yet, so trying again
//! is always safe here.

use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Condvar, Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use churten_protocol::bootstrap::{self, Cache};
use churten_protocol::{Conversation, Failure, Stream, nonce};
use churten_value::shell;

use crate::{AgentImage, LinkError, Ssh, lock, ssh};

/// A default sshd starts to drop connections at ten unfinished handshakes.
const HANDSHAKES: usize = 8;
const EXTRA_TRIES: u32 = 4;
pub(crate) const LOCAL_TIMEOUT: Duration = Duration::from_secs(10);

pub(crate) struct Connector {
    image: AgentImage,
    pub(crate) cancelled: OnceLock<Instant>,
    pub(crate) local_folder: Mutex<Option<PathBuf>>,
    /// The descriptor limit before we raised it, which local commands get back.
    own_limit: Option<u64>,
    handshakes: Mutex<usize>,
    handshake_ended: Condvar,
    /// Set once a server has turned us away, since a jump host may be named only in ssh's own configuration.
    pace_all: AtomicBool,
}

impl Connector {
    pub(crate) fn new(image: AgentImage, own_limit: Option<u64>) -> Self {
        Self {
            image,
            cancelled: OnceLock::new(),
            local_folder: Mutex::default(),
            own_limit,
            handshakes: Mutex::default(),
            handshake_ended: Condvar::new(),
            pace_all: AtomicBool::new(false),
        }
    }

    pub(crate) fn is_cancelled(&self) -> bool {
        self.cancelled.get().is_some()
    }

    pub(crate) fn local_shell(&self, line: &str) -> Command {
        let mut command = Command::new("/bin/sh");
        let limit = self.own_limit.map(|limit| format!("ulimit -Sn {limit}; ")).unwrap_or_default();
        command.arg("-c").arg(limit + line);
        if let Some(folder) = &*lock(&self.local_folder) {
            command.current_dir(folder);
        }
        command
    }

    pub(crate) fn local(&self) -> Result<Conversation, LinkError> {
        let nonce = nonce();
        let failed = |reason: String| LinkError::Failed(format!("Could not start the local agent: {reason}"));
        let mut command = self.local_shell(&bootstrap::script("serve", &nonce, self.image.key, Cache::Temporary));
        command.process_group(0);
        let mut conversation =
            Conversation::start(command, false, Vec::new()).map_err(|error| failed(error.to_string()))?;
        match self.greet(&mut conversation, &nonce, 6 * LOCAL_TIMEOUT) {
            Ok(()) => Ok(conversation),
            Err((Failure::NoAgent(reason), _)) => Err(LinkError::NoAgent(reason)),
            Err((_, reason)) => Err(failed(reason)),
        }
    }

    pub(crate) fn remote(&self, ssh: &Ssh) -> Result<Conversation, LinkError> {
        let patience = 6 * ssh.timeout();
        self.retrying(ssh, || {
            let nonce = nonce();
            let script = match &ssh.agent_path {
                Some(path) => bootstrap::installed("serve", &nonce, path),
                None => bootstrap::script("serve", &nonce, self.image.key, Cache::Home),
            };
            let remote = format!("exec /bin/sh -c {}", shell::quote(&script));
            self.paced(ssh, || {
                let mut conversation = ssh.start(&["-T"], &remote, Vec::new())?;
                match self.greet(&mut conversation, &nonce, patience) {
                    Ok(()) => Ok(conversation),
                    Err((failure, complaint)) => Err(ssh::unreachable(&failure, &complaint, patience)),
                }
            })
        })
    }

    fn greet(&self, conversation: &mut Conversation, nonce: &str, patience: Duration) -> Result<(), (Failure, String)> {
        let supply = |system: &str, gzip| self.image.upload(system, gzip);
        bootstrap::complete(conversation, nonce, &supply, patience, &|| self.is_cancelled()).map_err(|failure| {
            conversation.finish(if failure == Failure::Ended { Duration::from_secs(1) } else { Duration::ZERO });
            (failure, conversation.complaint(&[Stream::Errors, Stream::Output]))
        })
    }

    pub(crate) fn retrying<T>(&self, ssh: &Ssh, attempt: impl Fn() -> Result<T, LinkError>) -> Result<T, LinkError> {
        let (mut retries, mut extra) = (0, 0);
        loop {
            let started = Instant::now();
            let outcome = attempt();
            let Err(LinkError::Unreachable(reason)) = &outcome else { return outcome };
            let pause = if reason.contains("Permission denied") || reason.contains("incorrect password") {
                // More tries could lock the account.
                return outcome;
            } else if extra < EXTRA_TRIES && ssh::was_turned_away(reason) && started.elapsed() < ssh.timeout() / 2 {
                self.pace_all.store(true, Ordering::Relaxed);
                extra += 1;
                Duration::from_millis(50 << extra)
            } else if retries < ssh.retries {
                retries += 1;
                Duration::from_secs(((1 << (retries - 1).min(5)) - 1).min(30))
            } else {
                return outcome;
            };
            let paused = Instant::now();
            while paused.elapsed() < pause && !self.is_cancelled() {
                std::thread::sleep(Duration::from_millis(50));
            }
            if self.is_cancelled() {
                return outcome;
            }
        }
    }

    fn paced<T>(&self, ssh: &Ssh, handshake: impl FnOnce() -> T) -> T {
        let paced = ssh.names_a_jump_host() || self.pace_all.load(Ordering::Relaxed);
        let waited = self.handshake_ended.wait_while(lock(&self.handshakes), |count| paced && *count >= HANDSHAKES);
        *waited.unwrap_or_else(PoisonError::into_inner) += 1;
        let outcome = handshake();
        *lock(&self.handshakes) -= 1;
        self.handshake_ended.notify_all();
        outcome
    }
}
