//! What all threads of an agent share: its role, its output, and whether it may still run requests.

use std::fs::File;
use std::io::Write;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self};
use std::time::Duration;

use churten_protocol::{FromAgent, Reply, encode};
use churten_value::map;

use super::accepted::AcceptedRequests;
use super::become_agents;
use super::channel::Channel;
use super::contact::ControllerContact;
use super::login::LoginFiles;
use crate::mutex::lock;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    /// Started by the controller through `ssh`.
    Ssh,
    /// Started by the controller on its own machine, with no login.
    Local,
    /// Started by another agent, which keeps the queues and sends one request at a time.
    Become { through_shell: bool },
}

impl Role {
    pub(super) fn is_become(self) -> bool {
        matches!(self, Self::Become { .. })
    }
}

pub(crate) struct Agent {
    pub(super) role: Role,
    pub(super) output: Mutex<File>,
    pub(super) cancelled: AtomicBool,
    pub(super) contact: ControllerContact,
    pub(super) accepted: Mutex<AcceptedRequests>,
    pub(super) login: Mutex<Login>,
    pub(super) become_agents: become_agents::BecomeAgents,
}

pub(super) enum Login {
    /// The first request always runs, so that files which change all the time cannot keep it from ever running.
    Unused(LoginFiles),
    Used(LoginFiles),
    Stale,
}

impl Agent {
    /// A failure to write is not acted on: the thread that reads sees the link end.
    pub(super) fn send(&self, message: &FromAgent) {
        let frame = encode(message).or_else(|error| match *message {
            FromAgent::Reply { channel, .. } => {
                let result =
                    map! { "failed" => true, "msg" => format!("The task ran, but its result cannot be sent: {error}") };
                encode(&FromAgent::Reply { channel, reply: Reply::Done(result) })
            }
            _ => Err(error),
        });
        frame.and_then(|frame| lock(&self.output).write_all(&frame)).ok();
    }

    pub(super) fn is_cancelled(&self) -> bool {
        self.cancelled.load(Ordering::Relaxed)
    }

    pub(super) fn send_heartbeat(&self) {
        // The time is taken first, so that an answer to it shows that the controller has seen the rest.
        let sent_at = self.contact.now();
        let accepted = lock(&self.accepted);
        let heartbeat = FromAgent::Heartbeat { sent_at, accepted: accepted.count, is_recorded: accepted.is_recorded() };
        drop(accepted);
        self.send(&heartbeat);
    }

    /// Waits until the controller is known to be there. False if the request is not wanted any more.
    pub(super) fn wait_for_controller(&self, channel: &Channel, silence_limit: Duration) -> bool {
        let mut has_asked = false;
        while !self.is_cancelled() && !channel.is_abandoned() {
            if self.role.is_become() || self.contact.is_recent(silence_limit) {
                return true;
            }
            if !has_asked {
                self.send_heartbeat();
                has_asked = true;
            }
            thread::sleep(Duration::from_millis(5));
        }
        false
    }

    /// Once false, it stays false, so that no request overtakes one that has gone to a new agent.
    pub(super) fn has_current_login(&self) -> bool {
        let mut login = lock(&self.login);
        *login = match std::mem::replace(&mut *login, Login::Stale) {
            Login::Unused(files) => Login::Used(files),
            Login::Used(mut files) => {
                if files.are_unchanged() {
                    Login::Used(files)
                } else {
                    Login::Stale
                }
            }
            Login::Stale => Login::Stale,
        };
        !matches!(*login, Login::Stale)
    }
}
