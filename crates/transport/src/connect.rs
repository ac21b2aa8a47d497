//! Opens a session and starts the agent in it, with retries and a limit on unfinished handshakes. No request has been
//! sent yet, so trying again is always safe here.

use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Condvar, Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use churten_protocol::bootstrap::{self, Cache};
use churten_protocol::{Failure, Stream, WatchedProcess, nonce};
use churten_value::shell;

use crate::mutex::lock;
use crate::{AgentImage, Exec, LinkError, Ssh, SshAgent, ssh};

/// A default sshd starts to drop connections at ten unfinished handshakes.
const HANDSHAKES: usize = 8;

const EXTRA_TRIES: u32 = 4;

pub(crate) const LOCAL_TIMEOUT: Duration = Duration::from_secs(10);

/// The status with which a container's shell says that it lacks a program which the upload needs.
const LACKS_PROGRAMS: i32 = 86;

/// The script runs two of them as well, since BusyBox may claim programs that it cannot start.
fn look_for_programs() -> String {
    format!(
        "for _p in uname id mkdir ls chmod head cat mv rm; do [ -n \"$(command -v $_p)\" ] || exit {LACKS_PROGRAMS}; done; \
         [ -d /dev ] && [ -n \"$(uname | cat)\" ] || exit {LACKS_PROGRAMS};"
    )
}

/// A session whose agent has said that it is ready.
pub(crate) struct StartedAgent {
    pub(crate) process: WatchedProcess,
    pub(crate) nonce: String,
}

/// How an attempt to log in failed.
pub(crate) enum LoginFailure {
    /// Nothing has run on the host, and no password was refused.
    Repeatable(String),
    Final(LinkError),
}

impl From<LinkError> for LoginFailure {
    fn from(error: LinkError) -> Self {
        Self::Final(error)
    }
}

pub(crate) struct Connector {
    image: AgentImage,
    pub(crate) ssh_agent: Option<SshAgent>,
    pub(crate) cancelled: OnceLock<Instant>,
    pub(crate) local_folder: Mutex<Option<PathBuf>>,
    /// The descriptor limit before we raised it, which local commands get back.
    own_limit: Option<u64>,
    handshakes: Mutex<usize>,
    handshake_ended: Condvar,
    /// Set once a server has dropped a handshake, since a jump host may be named only in ssh's own configuration.
    limits_all_handshakes: AtomicBool,
}

impl Connector {
    pub(crate) fn new(image: AgentImage, ssh_agent: Option<SshAgent>, own_limit: Option<u64>) -> Self {
        Self {
            image,
            ssh_agent,
            cancelled: OnceLock::new(),
            local_folder: Mutex::default(),
            own_limit,
            handshakes: Mutex::default(),
            handshake_ended: Condvar::new(),
            limits_all_handshakes: AtomicBool::new(false),
        }
    }

    pub(crate) fn is_cancelled(&self) -> bool {
        self.cancelled.get().is_some()
    }

    /// For a shell that descends from the controller.
    pub(crate) fn with_own_limit(&self, line: &str) -> String {
        self.own_limit.map(|limit| format!("ulimit -Sn {limit}; ")).unwrap_or_default() + line
    }

    pub(crate) fn local_shell(&self, line: &str) -> Command {
        let mut command = Command::new("/bin/sh");
        command.arg("-c").arg(self.with_own_limit(line));
        if let Some(folder) = &*lock(&self.local_folder) {
            command.current_dir(folder);
        }
        command
    }

    pub(crate) fn local(&self) -> Result<StartedAgent, LinkError> {
        let nonce = nonce();
        let failed = |reason: String| LinkError::Failed(format!("Could not start the local agent: {reason}"));
        let mut command = self.local_shell(&bootstrap::script("local", &nonce, self.image.key, Cache::Temporary));
        command.process_group(0);
        let mut process =
            WatchedProcess::start(command, false, Vec::new()).map_err(|error| failed(error.to_string()))?;
        match self.start_agent(&mut process, &nonce, 6 * LOCAL_TIMEOUT) {
            Ok(()) => Ok(StartedAgent { process, nonce }),
            Err((Failure::NoAgent(reason), _)) => Err(LinkError::NoAgent(reason)),
            Err((_, reason)) => Err(failed(reason)),
        }
    }

    pub(crate) fn remote(&self, ssh: &Ssh) -> Result<StartedAgent, LinkError> {
        let time_limit = 6 * ssh.timeout();
        self.retrying(ssh, || {
            let nonce = nonce();
            let script = match &ssh.agent_path {
                Some(path) => bootstrap::installed("serve", &nonce, path),
                None => bootstrap::script("serve", &nonce, self.image.key, Cache::Home),
            };
            let remote = format!("exec /bin/sh -c {}", shell::quote(&script));
            self.limiting_handshakes(ssh, || {
                let mut process = ssh.start(self.ssh_agent.as_ref(), &["-T"], &remote, Vec::new())?;
                match self.start_agent(&mut process, &nonce, time_limit) {
                    Ok(()) => Ok(StartedAgent { process, nonce: nonce.clone() }),
                    Err((failure, error_output)) => match ssh::unreachable(&failure, &error_output, time_limit) {
                        LinkError::Unreachable(reason) if !process.has_typed_password() => {
                            Err(LoginFailure::Repeatable(reason))
                        }
                        error => Err(error.into()),
                    },
                }
            })
        })
    }

    pub(crate) fn inside(&self, exec: &Exec) -> Result<StartedAgent, LinkError> {
        let script = |nonce: &str| match &exec.agent_path {
            Some(path) => bootstrap::installed("serve", nonce, path),
            None => format!(
                "{} {}",
                look_for_programs(),
                bootstrap::script("serve", nonce, self.image.key, Cache::Temporary)
            ),
        };
        match self.start_inside(exec, script)? {
            Some(agent) => Ok(agent),
            None => self.inside_bare_image(exec),
        }
    }

    /// A shell alone cannot store a program, so the tool copies the agent in. Only root can write to the root folder,
    /// and it is the one folder that is sure to be there. With no `uname`, each build is tried.
    fn inside_bare_image(&self, exec: &Exec) -> Result<StartedAgent, LinkError> {
        let mut builds: Vec<_> = self.image.builds.iter().collect();
        builds.sort_by_key(|build| !build.system.ends_with(std::env::consts::ARCH));
        for build in builds {
            let path = format!("/.churten-agent-{:.12}", build.checksum);
            let script = |nonce: &str| {
                format!(
                    "{path} check {} || exit {LACKS_PROGRAMS}; {}",
                    build.checksum,
                    bootstrap::installed("serve", nonce, &path)
                )
            };
            if let Some(agent) = self.start_inside(exec, script)? {
                return Ok(agent);
            }
            let upload = self.image.upload(build.system, false);
            exec.copy_program(
                &upload.map_err(|_| LinkError::NoAgent("The embedded agent is damaged.".into()))?.bytes,
                &path,
            )?;
            if let Some(agent) = self.start_inside(exec, script)? {
                return Ok(agent);
            }
        }
        Err(LinkError::NoAgent("None of this build's agents runs in it.".into()))
    }

    /// `script` is given the nonce. `None` if it ends with [`LACKS_PROGRAMS`].
    fn start_inside(&self, exec: &Exec, script: impl Fn(&str) -> String) -> Result<Option<StartedAgent>, LinkError> {
        let nonce = nonce();
        let script = if exec.is_chroot { self.with_own_limit(&script(&nonce)) } else { script(&nonce) };
        let mut process = exec.start_shell(&format!("exec /bin/sh -c {}", shell::quote(&script)), Vec::new())?;
        let Err((failure, error_output)) = self.start_agent(&mut process, &nonce, 6 * exec.timeout) else {
            return Ok(Some(StartedAgent { process, nonce }));
        };
        let status = process.finish(Duration::ZERO).and_then(|status| status.code());
        match failure {
            Failure::Ended if status == Some(LACKS_PROGRAMS) => Ok(None),
            Failure::NoAgent(reason) => Err(LinkError::NoAgent(reason)),
            Failure::Cancelled => Err(LinkError::Failed("The run was interrupted.".into())),
            _ => Err(exec.unreachable(&error_output)),
        }
    }

    fn start_agent(
        &self,
        process: &mut WatchedProcess,
        nonce: &str,
        time_limit: Duration,
    ) -> Result<(), (Failure, String)> {
        let upload_source = |system: &str, gzip| self.image.upload(system, gzip);
        bootstrap::complete(process, nonce, &upload_source, time_limit, &|| self.is_cancelled()).map_err(|failure| {
            process.finish(if failure == Failure::Ended { Duration::from_secs(1) } else { Duration::ZERO });
            (failure, process.error_output(&[Stream::Errors, Stream::Output]))
        })
    }

    pub(crate) fn retrying<T>(&self, ssh: &Ssh, attempt: impl Fn() -> Result<T, LoginFailure>) -> Result<T, LinkError> {
        let mut retries = 0;
        let mut extra = 0;
        loop {
            let started = Instant::now();
            let reason = match attempt() {
                Ok(done) => return Ok(done),
                Err(LoginFailure::Final(error)) => return Err(error),
                Err(LoginFailure::Repeatable(reason)) => reason,
            };
            let outcome = Err(LinkError::Unreachable(reason.clone()));
            let pause = if reason.contains("Permission denied") {
                // The server has refused the keys, and more tries could get this machine banned.
                return outcome;
            } else if extra < EXTRA_TRIES
                && ssh::was_dropped_before_login(&reason)
                && started.elapsed() < ssh.timeout() / 2
            {
                self.limits_all_handshakes.store(true, Ordering::Relaxed);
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

    fn limiting_handshakes<T>(&self, ssh: &Ssh, handshake: impl FnOnce() -> T) -> T {
        let is_limited = ssh.names_a_jump_host() || self.limits_all_handshakes.load(Ordering::Relaxed);
        let waited =
            self.handshake_ended.wait_while(lock(&self.handshakes), |count| is_limited && *count >= HANDSHAKES);
        *waited.unwrap_or_else(PoisonError::into_inner) += 1;
        let outcome = handshake();
        *lock(&self.handshakes) -= 1;
        self.handshake_ended.notify_all();
        outcome
    }
}
