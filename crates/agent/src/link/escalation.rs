//! Runs requests as another user, through a second agent: a deputy. A deputy takes one request at a time and is kept
//! for the next.

use std::fs::File;
use std::io::BufReader;
use std::process::Command;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use churten_protocol::bootstrap::{self, Cache, Upload};
use churten_protocol::{
    Become, Conversation, Failure, Order, Reply, Report, Run, Stream, encode, nonce, write_patiently,
};
use churten_value::map;
use churten_value::shell;
use sha1::Sha1;

use super::Agent;
use super::channel::{Channel, Listener};
use crate::files::checksum;
use crate::host::program::detach;
use crate::{lock, own_executable};

/// Modules that start no program of the user's choosing and touch no account.
const HARMLESS: [&str; 8] = ["async_status", "blockinfile", "copy", "file", "lineinfile", "ping", "slurp", "stat"];

struct Deputy {
    become_: Become,
    input: Arc<File>,
    output: BufReader<Conversation>,
}

impl Deputy {
    /// Waits for it to exit, and gives its last words.
    fn dismiss(self) -> String {
        drop(self.input);
        let mut conversation = self.output.into_inner();
        conversation.finish(Duration::from_secs(2));
        conversation.complaint(&[Stream::Errors, Stream::Terminal])
    }
}

pub(super) struct Deputies {
    /// This build's name in a cache. An agent that an administrator installed has none, and anyone may run it.
    key: Option<String>,
    idle: Mutex<Vec<Deputy>>,
}

impl Deputies {
    pub(super) fn new(key: Option<&str>) -> Self {
        Self { key: key.map(Into::into), idle: Mutex::default() }
    }

    /// Ends other users' idle deputies, since `usermod` and `userdel` refuse a user who has a process.
    pub(super) fn make_way(&self, run: &Run) {
        if !HARMLESS.contains(&run.request.module.as_str()) {
            let is_in_the_way =
                |deputy: &mut Deputy| !deputy.become_.is_root() && Some(&deputy.become_) != run.become_.as_ref();
            let leaving: Vec<_> = lock(&self.idle).extract_if(.., is_in_the_way).collect();
            leaving.into_iter().for_each(|deputy| drop(deputy.dismiss()));
        }
    }

    pub(super) fn relay(&self, agent: &Agent, channel: &Channel, become_: &Become, run: Box<Run>) -> Report {
        let refused = |reason| Report::Refused { channel: channel.number, reason };
        let patience = become_.timeout;
        let frame = match encode(&Order::Run(run)) {
            Ok(frame) => frame,
            Err(error) => return refused(error.to_string()),
        };
        loop {
            let kept = lock(&self.idle).extract_if(.., |deputy| deputy.become_ == *become_).next();
            let is_fresh = kept.is_none();
            let mut deputy = match kept.map_or_else(|| self.start(agent, become_, patience), Ok) {
                Ok(deputy) => deputy,
                Err(_) if agent.is_cancelled() => {
                    return Report::Reply { channel: channel.number, reply: Reply::Cancelled };
                }
                Err(reason) => return refused(reason),
            };
            let is_sent = {
                let mut listener = lock(&channel.listener);
                if agent.is_cancelled() || channel.is_abandoned() {
                    return Report::Reply { channel: channel.number, reply: Reply::Cancelled };
                }
                *listener = Listener::Deputy(deputy.input.clone());
                write_patiently(&deputy.input, &frame, &|_| false).is_ok()
            };
            let answer = is_sent.then(|| follow(agent, channel, &mut deputy));
            *lock(&channel.listener) = Listener::Nobody;
            match answer {
                Some(Some(report @ Report::Reply { .. })) => {
                    // A deputy has forgotten a channel that was abandoned, and may not have seen that order yet.
                    if !channel.is_abandoned() {
                        lock(&self.idle).push(deputy);
                    }
                    return report;
                }
                Some(Some(_)) => drop(deputy.dismiss()),
                None if !is_fresh => drop(deputy.dismiss()),
                _ => {
                    let message = format!(
                        "The process that ran the task as '{}' ended without a result. {}",
                        become_.user,
                        deputy.dismiss()
                    );
                    let reply = Reply::Done(map! { "failed" => true, "msg" => message.trim_end() });
                    return Report::Reply { channel: channel.number, reply };
                }
            }
        }
    }

    /// `sudo` gets a terminal only if it insists, because with one it may copy all data through a process of its own.
    fn start(&self, agent: &Agent, become_: &Become, patience: Duration) -> Result<Deputy, String> {
        let is_sudo = become_.program() == "sudo";
        self.start_once(agent, become_, patience, !is_sudo).or_else(|reason| {
            let wants_terminal = is_sudo && (reason.contains("tty") || reason.contains("terminal"));
            if wants_terminal { self.start_once(agent, become_, patience, true) } else { Err(reason) }
        })
    }

    fn start_once(
        &self,
        agent: &Agent,
        become_: &Become,
        patience: Duration,
        terminal: bool,
    ) -> Result<Deputy, String> {
        let nonce = nonce();
        let script = match &self.key {
            Some(key) => {
                // Root needs no copy of its own, unless a network file system keeps it out.
                let own = std::env::current_exe().ok().filter(|_| become_.is_root()).map(crate::module_utils::text);
                let shortcut = own.map(|own| {
                    format!("[ -x {} ] && {}; ", shell::quote(&own), bootstrap::installed("become", &nonce, &own))
                });
                shortcut.unwrap_or_default() + &bootstrap::script("become", &nonce, key, Cache::Temporary)
            }
            None => {
                let path = std::env::current_exe().map_err(|error| format!("The agent cannot find itself: {error}"))?;
                bootstrap::installed("become", &nonce, &path.to_string_lossy())
            }
        };
        let words = become_.command(&nonce, &["/bin/sh", "-c", &bootstrap::shielded(&script)])?;
        let (program, arguments) = words.split_first().ok_or("The become command is empty.")?;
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
        let mut conversation = Conversation::start(command, terminal, vec![become_.gate(&nonce)])
            .map_err(|error| format!("Could not run {program}: {error}"))?;
        if let Err(failure) =
            bootstrap::complete(&mut conversation, &nonce, &|_, _| own_image(), patience, &|| agent.is_cancelled())
        {
            conversation.finish(if failure == Failure::Ended { Duration::from_secs(1) } else { Duration::ZERO });
            let complaint = conversation.complaint(&[Stream::Errors, Stream::Output, Stream::Terminal]);
            return Err(become_.explain(&failure, &complaint, patience));
        }
        let input = Arc::new(conversation.input.take().ok_or("The become command has no input.")?);
        Ok(Deputy { become_: become_.clone(), input, output: BufReader::new(conversation) })
    }
}

/// Passes a deputy's reports on until it ends the request. `None` if it dies first.
fn follow(agent: &Agent, channel: &Channel, deputy: &mut Deputy) -> Option<Report> {
    loop {
        match churten_protocol::read(&mut deputy.output).ok()? {
            report @ (Report::Reply { channel: number, .. }
            | Report::Output { channel: number, .. }
            | Report::Want { channel: number, .. }
            | Report::Finishing { channel: number }
            | Report::Taken { channel: number, .. })
                if number == channel.number =>
            {
                if matches!(report, Report::Reply { .. }) {
                    return Some(report);
                }
                agent.report(&report);
            }
            Report::Stale => return Some(Report::Stale),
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
