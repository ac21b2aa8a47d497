//! The agent's end of a link. One thread always reads messages, and each channel has a thread that runs its requests in
//! turn. When the link ends, running requests finish, queued ones are dropped, and the agent exits.

mod accepted;
pub(crate) mod agent;
mod become_agents;
mod channel;
mod contact;
mod dispatch;
mod escalation;
pub(crate) mod job;
pub(crate) mod job_process;
mod login;
mod private_pipes;
mod queue;
pub(crate) mod request_link;

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufReader, Write};
use std::os::fd::AsFd;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::thread::{self, Scope};

use churten_protocol::{FromAgent, ToAgent, bootstrap};
use rustix::fs::Access;

use accepted::AcceptedRequests;
use agent::{Agent, Login, Role};
use channel::Channel;
use contact::{ControllerContact, HEARTBEAT_INTERVAL};
use login::LoginFiles;
use queue::Queue;
pub(crate) use request_link::{Download, RequestLink};

use crate::leftovers::clear_leftovers;
use crate::mutex::lock;

pub(crate) fn serve(role: Role, nonce: &str, key: Option<&str>) -> io::Result<()> {
    leave_unreadable_folder();
    let contact = ControllerContact::new();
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
    clear_leftovers();
    let agent = Agent {
        role,
        output: Mutex::new(output),
        cancelled: AtomicBool::new(false),
        contact,
        accepted: Mutex::new(accepted),
        login: Mutex::new(Login::Unused(login_files)),
        become_agents: become_agents::BecomeAgents::new(key),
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
