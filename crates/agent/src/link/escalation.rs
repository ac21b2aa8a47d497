//! Runs requests as another user, through a second agent. Such a become agent takes one request at a time and is kept
//! for the next.

use std::io::BufReader;
use std::process::Command;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use churten_protocol::bootstrap::{self, Cache, Upload};
use churten_protocol::{
    Become, Failure, FromAgent, Reply, Run, Stream, ToAgent, WatchedProcess, encode, nonce, write_or_give_up,
};
use churten_value::{map, shell};
use rustix::process::{Pid, Signal, kill_process_group};
use sha1::Sha1;

use super::agent::Agent;
use super::become_agents::{BecomeAgent, BecomeAgents};
use super::channel::{Channel, Recipient};
use super::private_pipes;
use crate::executable::own_executable;
use crate::files::checksum;
use crate::host::program::detach;
use crate::mutex::lock;

/// Modules that start no program of the user's choosing and touch no account.
const CHANGE_NO_ACCOUNT: [&str; 8] =
    ["async_status", "blockinfile", "copy", "file", "lineinfile", "ping", "slurp", "stat"];

enum StartFailure {
    /// The command ended before any password was typed, as `sudo` does if it insists on a terminal.
    EndedEarly(String),
    Refused(String),
    /// With what the command printed.
    TimedOut(String),
    NoAgent(String),
}

impl From<String> for StartFailure {
    fn from(reason: String) -> Self {
        Self::Refused(reason)
    }
}

impl BecomeAgents {
    pub(super) fn new(key: Option<&str>) -> Self {
        Self { key: key.map(Into::into), idle: Mutex::default(), agentless: Mutex::default() }
    }

    /// Ends other users' idle become agents, since `usermod` and `userdel` refuse a user who has a process.
    pub(super) fn stop_those_of_other_users(&self, run: &Run) {
        if !CHANGE_NO_ACCOUNT.contains(&run.request.module.as_str()) {
            let is_in_the_way = |become_agent: &mut BecomeAgent| {
                !become_agent.become_.is_root() && Some(&become_agent.become_) != run.become_.as_ref()
            };
            let leaving: Vec<_> = lock(&self.idle).extract_if(.., is_in_the_way).collect();
            for become_agent in leaving {
                become_agent.stop();
            }
        }
    }

    pub(super) fn relay(&self, agent: &Agent, channel: &Channel, become_: &Become, run: Box<Run>) -> FromAgent {
        let refused = |reason| FromAgent::Refused { channel: channel.number, reason };
        let no_agent = |reason| FromAgent::NoAgent { channel: channel.number, reason };
        if let Some(reason) = lock(&self.agentless).get(become_) {
            return no_agent(reason.clone());
        }
        let silence_limit = run.silence_limit;
        let frame = match encode(&ToAgent::Run(run)) {
            Ok(frame) => frame,
            Err(error) => return refused(error.to_string()),
        };
        loop {
            let kept = lock(&self.idle).extract_if(.., |become_agent| become_agent.become_ == *become_).next();
            let is_fresh = kept.is_none();
            let mut become_agent = match kept.map_or_else(|| self.start(agent, become_), Ok) {
                Ok(become_agent) => become_agent,
                Err(_) if agent.is_cancelled() => {
                    return FromAgent::Reply { channel: channel.number, reply: Reply::Cancelled };
                }
                Err(StartFailure::EndedEarly(reason) | StartFailure::Refused(reason)) => return refused(reason),
                Err(StartFailure::TimedOut(output)) => {
                    return FromAgent::BecomeTimedOut { channel: channel.number, output };
                }
                Err(StartFailure::NoAgent(reason)) => {
                    let reason = format!("No agent can run as '{}'. {reason}", become_.user);
                    lock(&self.agentless).insert(become_.clone(), reason.clone());
                    return no_agent(reason);
                }
            };
            // The change of user may have taken many seconds.
            if !agent.wait_for_controller(channel, silence_limit) {
                become_agent.stop();
                return FromAgent::Reply { channel: channel.number, reply: Reply::Cancelled };
            }
            let is_sent = {
                let mut recipient = lock(&channel.recipient);
                if agent.is_cancelled() || channel.is_abandoned() {
                    return FromAgent::Reply { channel: channel.number, reply: Reply::Cancelled };
                }
                *recipient = Recipient::BecomeAgent(become_agent.input.clone());
                write_or_give_up(&become_agent.input, &frame, &|_| false).is_ok()
            };
            let answer = is_sent.then(|| relay_until_answered(agent, channel, &mut become_agent));
            *lock(&channel.recipient) = Recipient::Nobody;
            match answer {
                Some(Some(message @ FromAgent::Reply { .. })) => {
                    // A become agent has forgotten a channel that was abandoned, and may not have seen that order yet.
                    if !channel.is_abandoned() {
                        lock(&self.idle).push(become_agent);
                    }
                    return message;
                }
                Some(Some(_)) => {
                    become_agent.stop();
                }
                None if !is_fresh => {
                    become_agent.stop();
                }
                _ => {
                    let message = format!(
                        "The process that ran the task as '{}' ended without a result. {}",
                        become_.user,
                        become_agent.stop()
                    );
                    let reply = Reply::Done(map! { "failed" => true, "msg" => message.trim_end() });
                    return FromAgent::Reply { channel: channel.number, reply };
                }
            }
        }
    }

    /// `sudo` gets a terminal only if it fails without one, because the end of that terminal would hang up on a running
    /// task. It gives its reason in the host's language, so the reason is not looked at.
    fn start(&self, agent: &Agent, become_: &Become) -> Result<BecomeAgent, StartFailure> {
        let is_sudo = become_.method == "sudo";
        match self.start_once(agent, become_, !is_sudo) {
            Err(StartFailure::EndedEarly(_)) if is_sudo => self.start_once(agent, become_, true),
            outcome => outcome,
        }
    }

    fn start_once(&self, agent: &Agent, become_: &Become, terminal: bool) -> Result<BecomeAgent, StartFailure> {
        let nonce = nonce();
        let role = if become_.may_start_shell() { "become-through-shell" } else { "become" };
        let script = match &self.key {
            Some(key) => {
                // Root needs no copy of its own, unless a network file system keeps it out.
                let own = std::env::current_exe().ok().filter(|_| become_.is_root()).map(crate::module_utils::text);
                let shortcut = own.map(|own| {
                    format!("[ -x {} ] && {}; ", shell::quote(&own), bootstrap::installed(role, &nonce, &own))
                });
                shortcut.unwrap_or_default() + &bootstrap::script(role, &nonce, key, Cache::Temporary)
            }
            None => {
                let path = std::env::current_exe().map_err(|error| format!("The agent cannot find itself: {error}"))?;
                bootstrap::installed(role, &nonce, &path.to_string_lossy())
            }
        };
        let words = become_.command(&nonce, &["/bin/sh", "-c", &bootstrap::without_dollar_signs(&script)])?;
        let (program, arguments) = words.split_first().ok_or_else(|| "The become command is empty.".to_owned())?;
        let mut command = Command::new(program);
        command.args(arguments);
        if let Some(directory) = &become_.directory {
            let entered = std::path::Path::new(directory).join(".").metadata();
            entered.map_err(|error| format!("Could not change to the sudo_chdir '{directory}': {error}"))?;
            command.current_dir(directory);
        }
        if !terminal {
            detach(&mut command);
        }
        let socket =
            private_pipes::listen(&nonce).map_err(|failure| StartFailure::NoAgent(become_.explain(&failure, "")))?;
        let mut process = WatchedProcess::start(command, terminal, vec![become_.password_prompt(&nonce)])
            .map_err(|error| format!("Could not run {program}: {error}"))?;
        let cancelled = || agent.is_cancelled();
        let input = bootstrap::complete(&mut process, &nonce, &|_, _| own_image(), become_.timeout, &cancelled)
            .and_then(|()| private_pipes::send(&socket, &mut process, &nonce, become_.timeout, &cancelled));
        match input {
            Ok(input) => {
                Ok(BecomeAgent { become_: become_.clone(), input: Arc::new(input), output: BufReader::new(process) })
            }
            Err(failure) => {
                // A profile that hangs would live on as the user if only the become command were killed.
                if failure == Failure::Silent && !process.has_exited() {
                    kill_process_group(Pid::from_child(&process.child), Signal::TERM).ok();
                }
                let is_ending = matches!(failure, Failure::Ended | Failure::Silent);
                process.finish(if is_ending { Duration::from_secs(1) } else { Duration::ZERO });
                let error_output = process.error_output(&[Stream::Errors, Stream::Output, Stream::Terminal]);
                let reason = become_.explain(&failure, &error_output);
                Err(match failure {
                    Failure::NoAgent(_) => StartFailure::NoAgent(reason),
                    Failure::Silent => StartFailure::TimedOut(error_output),
                    Failure::Ended if !process.has_typed_password() => StartFailure::EndedEarly(reason),
                    _ => StartFailure::Refused(reason),
                })
            }
        }
    }
}

/// Passes a become agent's messages on until it ends the request. `None` if it dies first.
fn relay_until_answered(agent: &Agent, channel: &Channel, become_agent: &mut BecomeAgent) -> Option<FromAgent> {
    loop {
        match churten_protocol::read(&mut become_agent.output).ok()? {
            message @ (FromAgent::Reply { channel: number, .. }
            | FromAgent::Output { channel: number, .. }
            | FromAgent::Want { channel: number, .. }
            | FromAgent::Finishing { channel: number }
            | FromAgent::Taken { channel: number, .. })
                if number == channel.number =>
            {
                if matches!(message, FromAgent::Reply { .. }) {
                    return Some(message);
                }
                agent.send(&message);
            }
            stale @ FromAgent::Stale { .. } => return Some(stale),
            _ => {}
        }
    }
}

fn own_image() -> Result<Upload<'static>, Failure> {
    let bytes = own_executable()
        .and_then(std::fs::read)
        .map_err(|error| Failure::NoAgent(format!("The agent cannot read itself: {error}")))?;
    Ok(Upload { checksum: checksum::of_bytes::<Sha1>(&bytes).into(), bytes: bytes.into(), gzipped: false })
}
