//! Runs one command in a session of its own, with no agent. Over SSH it gets a terminal, as it does under Ansible.

use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::time::{Duration, Instant};

use churten_protocol::{Failure, Reply, Stream, WatchedProcess, nonce};
use churten_value::{MAX_TEXT, map, shell};
use rustix::process::{Pid, Signal, kill_process_group};

use crate::connect::{Connector, LOCAL_TIMEOUT, LoginFailure};
use crate::{Become, LinkError, Target, ssh};

pub(crate) fn run(
    connector: &Connector,
    target: &Target,
    become_: Option<&Become>,
    command: &str,
    executable: Option<&str>,
    timeout: Option<Duration>,
) -> Result<Reply, LinkError> {
    let nonce = nonce();
    let executable = executable.filter(|shell| !shell.is_empty());
    let line = match (become_, executable) {
        (Some(become_), _) => {
            let script = format!("echo {nonce}  run; {command}");
            let words = become_
                .command(&nonce, &[executable.unwrap_or("/bin/sh"), "-c", &script])
                .map_err(LinkError::Failed)?;
            let line = words.iter().map(|word| shell::quote(word)).collect::<Vec<_>>().join(" ");
            match &become_.directory {
                Some(directory) => format!("cd {} && {line}", shell::quote(directory)),
                None => line,
            }
        }
        (None, Some(executable)) => format!("{executable} -c {}", shell::quote(command)),
        (None, None) => command.into(),
    };
    let password_prompts = || become_.iter().map(|become_| become_.password_prompt(&nonce)).collect();
    let session = Session { connector, target, become_, nonce: &nonce, timeout };
    match target {
        Target::Local => {
            let mut shell = connector.local_shell(&line);
            if become_.is_none() {
                shell.process_group(0);
            }
            let started = WatchedProcess::start(shell, become_.is_some(), password_prompts());
            session.follow(started.map_err(|error| LinkError::Failed(format!("Could not run /bin/sh: {error}")))?)
        }
        Target::Exec(exec) if exec.splits_raw_commands => {
            let words = shell::split(&line).map_err(|error| LinkError::Failed(error.to_string()))?;
            session.follow(exec.start(&words, password_prompts())?)
        }
        Target::Exec(exec) => {
            let line = if exec.is_chroot { connector.with_own_limit(&line) } else { line };
            session.follow(exec.start_shell(&line, password_prompts())?)
        }
        // With a terminal, ssh would read a password that starts with `~` as an escape.
        // Without a terminal, the command's own error output cannot be told from that of ssh.
        Target::Ssh(ssh) => connector.retrying(ssh, || {
            let terminal = if ssh.use_tty { "-tt" } else { "-T" };
            let flags = [terminal, "-e", "none", "--"];
            match session.follow(ssh.start(connector.ssh_agent.as_ref(), &flags, &line, password_prompts())?) {
                Err(LinkError::Unreachable(reason)) if ssh.use_tty && ssh::never_logged_in(&reason) => {
                    Err(LoginFailure::Repeatable(reason))
                }
                outcome => Ok(outcome?),
            }
        }),
    }
}

struct Session<'a> {
    connector: &'a Connector,
    target: &'a Target,
    become_: Option<&'a Become>,
    nonce: &'a str,
    timeout: Option<Duration>,
}

impl Session<'_> {
    fn is_over_ssh(&self) -> bool {
        matches!(self.target, Target::Ssh(_))
    }

    fn follow(&self, mut process: WatchedProcess) -> Result<Reply, LinkError> {
        let outcome = self.wait_for_result(&mut process);
        if !self.is_over_ssh() && !process.has_exited() {
            kill_process_group(Pid::from_child(&process.child), Signal::KILL).ok();
        }
        process.finish(Duration::ZERO);
        outcome
    }

    fn wait_for_result(&self, process: &mut WatchedProcess) -> Result<Reply, LinkError> {
        let started = Instant::now();
        if self.become_.is_some() {
            let marker = process.marker(self.nonce, self.time_limit(), &|| self.connector.is_cancelled());
            marker.map_err(|failure| self.explain(process, &failure))?;
            process.password_prompts.clear();
        }
        if !self.is_over_ssh() {
            process.input = None;
        }
        let status = loop {
            let is_open = process.is_open(Stream::Output);
            let status = process
                .child
                .try_wait()
                .map_err(|error| LinkError::Failed(format!("Could not learn how the command ended: {error}")))?;
            let heard = process.listen(Duration::from_millis(if is_open && status.is_none() { 100 } else { 1 }));
            process.answer_prompts().map_err(|failure| self.explain(process, &failure))?;
            match status {
                Some(status) if !heard => break status,
                _ if self.connector.is_cancelled() => return Ok(Reply::Cancelled),
                _ if self.timeout.is_some_and(|limit| started.elapsed() > limit) => return Ok(Reply::TimedOut),
                _ => {}
            }
            if [Stream::Output, Stream::Errors, Stream::Terminal]
                .iter()
                .any(|stream| process.heard(*stream).len() > MAX_TEXT)
            {
                return Err(LinkError::Failed(format!(
                    "The command printed more than the limit of {} MiB.",
                    MAX_TEXT >> 20
                )));
            }
        };
        if self.is_over_ssh() && status.code().is_none_or(|code| code == 255) {
            return Err(self.explain(process, &Failure::Ended));
        }
        let [stdout, stderr] =
            [Stream::Output, Stream::Errors].map(|stream| String::from_utf8_lossy(process.heard(stream)).into_owned());
        if let Target::Exec(exec) = self.target
            && !status.success()
            && exec.signs_of_no_container.iter().any(|sign| stderr.starts_with("Error") && stderr.contains(sign))
        {
            return Err(exec.unreachable(stderr.trim()));
        }
        let rc = status.code().or(status.signal().map(|signal| -signal));
        Ok(Reply::Done(map! { "rc" => rc, "stdout" => stdout, "stderr" => stderr }))
    }

    fn time_limit(&self) -> Duration {
        match self.target {
            Target::Local => self.become_.map_or(LOCAL_TIMEOUT, |become_| become_.timeout),
            Target::Exec(exec) => exec.timeout,
            Target::Ssh(ssh) => 2 * ssh.timeout(),
        }
    }

    fn explain(&self, process: &mut WatchedProcess, failure: &Failure) -> LinkError {
        let status = process.finish(if *failure == Failure::Ended { Duration::from_secs(1) } else { Duration::ZERO });
        let is_ssh = match failure {
            Failure::WrongPassword(program) => program == "ssh",
            Failure::Ended => {
                self.is_over_ssh() && status.and_then(|status| status.code()).is_none_or(|code| code == 255)
            }
            Failure::UnknownHostKey | Failure::Cancelled => true,
            _ => false,
        };
        match self.become_.filter(|_| !is_ssh) {
            Some(become_) => {
                let error_output = process.error_output(&[Stream::Output, Stream::Errors, Stream::Terminal]);
                if *failure == Failure::Silent {
                    return self.target.become_timed_out(self.time_limit(), &error_output);
                }
                LinkError::Failed(become_.explain(failure, &error_output))
            }
            None => ssh::unreachable(failure, &process.error_output(&[Stream::Errors]), self.time_limit()),
        }
    }
}
