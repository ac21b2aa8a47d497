//! The agent's end of a link. One thread always reads messages, and each channel has a thread that runs its requests in
//! turn. When the link ends, running requests finish, queued ones are dropped, and the agent exits.

mod accepted;
mod channel;
mod contact;
mod escalation;
pub(crate) mod job;
mod login;
mod private_pipes;

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufReader, Write};
use std::os::fd::AsFd;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::thread::{self, Scope};
use std::time::Duration;

use churten_protocol::{FromAgent, Reply, ToAgent, bootstrap, encode};
use churten_value::map;
use rustix::fs::Access;

use crate::lock;
use accepted::AcceptedRequests;
use channel::{Channel, Queue};
pub(crate) use channel::{Download, RequestLink};
use contact::{Contact, HEARTBEAT_INTERVAL};
use login::LoginFiles;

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
    fn is_become(self) -> bool {
        matches!(self, Self::Become { .. })
    }
}

pub(crate) struct Agent {
    role: Role,
    output: Mutex<File>,
    cancelled: AtomicBool,
    contact: Contact,
    accepted: Mutex<AcceptedRequests>,
    login: Mutex<Login>,
    become_agents: escalation::BecomeAgents,
}

enum Login {
    /// The first request always runs, so that files which change all the time cannot keep it from ever running.
    Unused(LoginFiles),
    Used(LoginFiles),
    Stale,
}

impl Agent {
    /// A failure to write is not acted on: the thread that reads sees the link end.
    fn send(&self, message: &FromAgent) {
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

    fn is_cancelled(&self) -> bool {
        self.cancelled.load(Ordering::Relaxed)
    }

    fn send_heartbeat(&self) {
        // The time is taken first, so that an answer to it shows that the controller has seen the rest.
        let sent_at = self.contact.now();
        let accepted = lock(&self.accepted);
        let heartbeat = FromAgent::Heartbeat { sent_at, accepted: accepted.count, is_recorded: accepted.is_recorded() };
        drop(accepted);
        self.send(&heartbeat);
    }

    /// Waits until the controller is known to be there. False if the request is not wanted any more.
    fn wait_for_controller(&self, channel: &Channel, silence_limit: Duration) -> bool {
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
    fn has_current_login(&self) -> bool {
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

pub(crate) fn serve(role: Role, nonce: &str, key: Option<&str>) -> io::Result<()> {
    leave_unreadable_folder();
    let contact = Contact::new();
    let mut input = File::from(io::stdin().as_fd().try_clone_to_owned()?);
    let mut output = File::from(io::stdout().as_fd().try_clone_to_owned()?);
    let (login_files, accepted) = match role {
        Role::Ssh => (LoginFiles::of_ssh_session(), AcceptedRequests::recorded(nonce)),
        Role::Local => (LoginFiles::default(), AcceptedRequests::unrecorded()),
        Role::Become { through_shell } => (LoginFiles::of_become(through_shell), AcceptedRequests::unrecorded()),
    };
    output.write_all(bootstrap::greeting(nonce).as_bytes())?;
    if role.is_become() {
        (input, output) = private_pipes::receive(nonce)?;
    }
    crate::cache::clear_leftovers();
    let agent = Agent {
        role,
        output: Mutex::new(output),
        cancelled: AtomicBool::new(false),
        contact,
        accepted: Mutex::new(accepted),
        login: Mutex::new(Login::Unused(login_files)),
        become_agents: escalation::BecomeAgents::new(key),
    };
    let channels = Mutex::new(HashMap::new());
    let ended = AtomicBool::new(false);
    let outcome = thread::scope(|scope| {
        let mut heartbeats = None;
        if !role.is_become() {
            heartbeats =
                Some(thread::Builder::new().spawn_scoped(scope, || send_heartbeats(&agent, &channels, &ended))?);
        }
        let outcome = read_messages(&agent, input, &channels, scope);
        lock(&channels).clear();
        ended.store(true, Ordering::Relaxed);
        heartbeats.inspect(|heartbeats| heartbeats.thread().unpark());
        outcome
    });
    crate::python::stop_idle_interpreters();
    outcome
}

/// A user that we have become may have no right to the folder that the login started in.
fn leave_unreadable_folder() {
    let is_usable = |folder: &std::path::Path| rustix::fs::access(folder, Access::READ_OK | Access::EXEC_OK).is_ok();
    if !std::env::current_dir().is_ok_and(|folder| is_usable(&folder)) {
        let mut others = std::env::home_dir().into_iter().chain([std::env::temp_dir(), "/".into()]);
        others.any(|folder| is_usable(&folder) && std::env::set_current_dir(folder).is_ok());
    }
}

/// An idle link is silent. One that is in use has heartbeats, whose answers let its requests start without asking.
fn send_heartbeats(agent: &Agent, channels: &Mutex<HashMap<u32, Queue>>, ended: &AtomicBool) {
    let mut accepted_before = 0;
    loop {
        thread::park_timeout(HEARTBEAT_INTERVAL);
        if ended.load(Ordering::Relaxed) {
            return;
        }
        let accepted = lock(&agent.accepted).count;
        let is_busy = lock(channels).values().any(Queue::is_busy);
        if is_busy || accepted != accepted_before {
            agent.send_heartbeat();
        }
        accepted_before = accepted;
    }
}

fn read_messages<'scope>(
    agent: &'scope Agent,
    input: File,
    channels: &Mutex<HashMap<u32, Queue>>,
    scope: &'scope Scope<'scope, '_>,
) -> io::Result<()> {
    let mut input = BufReader::with_capacity(64 << 10, contact::Input(input, &agent.contact));
    let find = |channel| lock(channels).get(&channel).map(Queue::channel);
    loop {
        match churten_protocol::read(&mut input) {
            Ok(ToAgent::Run(run)) => {
                if lock(&agent.accepted).count_one_more().is_err() {
                    agent.contact.require_confirmation();
                }
                let mut channels = lock(channels);
                let number = run.channel;
                let queue = match channels.entry(number) {
                    std::collections::hash_map::Entry::Occupied(entry) => entry.into_mut(),
                    std::collections::hash_map::Entry::Vacant(entry) => {
                        entry.insert(Queue::start(agent, number, scope)?)
                    }
                };
                queue.push(run);
            }
            Ok(message @ ToAgent::Data { channel, .. }) => {
                find(channel).iter().for_each(|channel| channel.forward(&message))
            }
            Ok(ToAgent::Abandon { channel }) => {
                lock(channels).remove(&channel);
            }
            Ok(ToAgent::Cancel) => {
                agent.cancelled.store(true, Ordering::Relaxed);
                let all: Vec<Arc<Channel>> = lock(channels).values().map(Queue::channel).collect();
                all.iter().for_each(|channel| channel.forward(&ToAgent::Cancel));
            }
            Ok(ToAgent::Ping) => agent.send_heartbeat(),
            Ok(ToAgent::HeartbeatSeen { sent_at }) => agent.contact.confirm(sent_at),
            Ok(ToAgent::Revoke { channel, nonce }) => {
                agent.send(&FromAgent::Revoked { channel, accepted: accepted::revoke(&nonce) })
            }
            Ok(ToAgent::Goodbye) => lock(&agent.accepted).remove_record(),
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => return Ok(()),
            Err(error) => return Err(error),
        }
    }
}
