//! Runs one command in a session of its own, with no agent. Over SSH it gets a terminal, as it does under Ansible.

use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::time::{Duration, Instant};

use churten_protocol::{Conversation, Failure, Reply, Stream, nonce};
use churten_value::{MAX_TEXT, map, shell};
use rustix::process::{Pid, Signal, kill_process_group};

use crate::connect::{Connector, LOCAL_TIMEOUT};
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
    let gates = || become_.iter().map(|become_| become_.gate(&nonce)).collect();
    let session = Session { connector, target, become_, nonce: &nonce, timeout };
    match target {
        Target::Local => {
            let mut shell = connector.local_shell(&line);
            if become_.is_none() {
                shell.process_group(0);
            }
            let started = Conversation::start(shell, become_.is_some(), gates());
            session.follow(started.map_err(|error| LinkError::Failed(format!("Could not run /bin/sh: {error}")))?)
        }
        // With a terminal, ssh would read a password that starts with `~` as an escape.
        // The outer error is tried again, so it holds only failures that come before a login. Without a terminal, the
        // command's own complaints cannot be told from those of ssh.
        Target::Ssh(ssh) => connector.retrying(ssh, || {
            let terminal = if ssh.use_tty { "-tt" } else { "-T" };
            match session.follow(ssh.start(&[terminal, "-e", "none", "--"], &line, gates())?) {
                Err(LinkError::Unreachable(reason)) if ssh.use_tty && ssh::never_logged_in(&reason) => {
                    Err(LinkError::Unreachable(reason))
                }
                outcome => Ok(outcome),
            }
        })?,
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
    fn follow(&self, mut conversation: Conversation) -> Result<Reply, LinkError> {
        let outcome = self.converse(&mut conversation);
        if *self.target == Target::Local && !conversation.has_exited() {
            kill_process_group(Pid::from_child(&conversation.child), Signal::KILL).ok();
        }
        conversation.finish(Duration::ZERO);
        outcome
    }

    fn converse(&self, conversation: &mut Conversation) -> Result<Reply, LinkError> {
        let started = Instant::now();
        if self.become_.is_some() {
            let marker = conversation.marker(self.nonce, self.patience(), &|| self.connector.is_cancelled());
            marker.map_err(|failure| self.explain(conversation, &failure))?;
            conversation.gates.clear();
        }
        if *self.target == Target::Local {
            conversation.input = None;
        }
        let status = loop {
            let is_open = conversation.is_open(Stream::Output);
            let status = conversation.child.try_wait().ok().flatten();
            let heard = conversation.listen(Duration::from_millis(if is_open && status.is_none() { 100 } else { 1 }));
            conversation.answer_prompts().map_err(|failure| self.explain(conversation, &failure))?;
            match status {
                Some(status) if !heard => break status,
                _ if self.connector.is_cancelled() => return Ok(Reply::Cancelled),
                _ if self.timeout.is_some_and(|limit| started.elapsed() > limit) => return Ok(Reply::TimedOut),
                _ => {}
            }
            if [Stream::Output, Stream::Errors, Stream::Terminal]
                .iter()
                .any(|stream| conversation.heard(*stream).len() > MAX_TEXT)
            {
                return Err(LinkError::Failed(format!(
                    "The command printed more than the limit of {} MiB.",
                    MAX_TEXT >> 20
                )));
            }
        };
        if *self.target != Target::Local && status.code().is_none_or(|code| code == 255) {
            return Err(self.explain(conversation, &Failure::Ended));
        }
        let [stdout, stderr] = [Stream::Output, Stream::Errors]
            .map(|stream| String::from_utf8_lossy(conversation.heard(stream)).into_owned());
        let rc = status.code().or(status.signal().map(|signal| -signal));
        Ok(Reply::Done(map! { "rc" => rc, "stdout" => stdout, "stderr" => stderr }))
    }

    fn patience(&self) -> Duration {
        match self.target {
            Target::Local => self.become_.map_or(LOCAL_TIMEOUT, |become_| become_.timeout),
            Target::Ssh(ssh) => 2 * ssh.timeout(),
        }
    }

    fn explain(&self, conversation: &mut Conversation, failure: &Failure) -> LinkError {
        let status =
            conversation.finish(if *failure == Failure::Ended { Duration::from_secs(1) } else { Duration::ZERO });
        let is_ssh = match failure {
            Failure::WrongPassword(program) => program == "ssh",
            Failure::Ended => {
                *self.target != Target::Local && status.and_then(|status| status.code()).is_none_or(|code| code == 255)
            }
            Failure::UnknownHostKey | Failure::Cancelled => true,
            _ => false,
        };
        match self.become_.filter(|_| !is_ssh) {
            Some(become_) => {
                let complaint = conversation.complaint(&[Stream::Output, Stream::Errors, Stream::Terminal]);
                LinkError::Failed(become_.explain(failure, &complaint, self.patience()))
            }
            None => ssh::unreachable(failure, &conversation.complaint(&[Stream::Errors]), self.patience()),
        }
    }
}
