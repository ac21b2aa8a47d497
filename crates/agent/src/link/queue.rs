//! One channel's ordered queue of requests, and the thread that runs them.

use std::io;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicUsize, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex};
use std::thread::Scope;
use std::time::{Duration, Instant};

use churten_protocol::{FromAgent, Reply, Request, Run, ToAgent};

use super::agent::Agent;
use super::channel::{Channel, Recipient};
use super::dispatch::{dispatch, module_thread};
use super::request_link::RequestLink;
use crate::module_utils::fail;

/// How long past its time limit a module has to stop by itself.
const GRACE: Duration = Duration::from_millis(500);

/// A probe that takes longer is holding up the task before it.
const PROBE_LIMIT: Duration = Duration::from_secs(1);

/// Dropping it drops the requests that have not started.
pub(super) struct Queue {
    channel: Arc<Channel>,
    runs: Sender<Box<Run>>,
}

impl Queue {
    pub(super) fn start<'scope>(
        agent: &'scope Agent,
        number: u32,
        scope: &'scope Scope<'scope, '_>,
    ) -> io::Result<Self> {
        let channel = Arc::new(Channel {
            number,
            recipient: Mutex::new(Recipient::Nobody),
            unanswered: AtomicUsize::new(0),
            abandoned: AtomicBool::new(false),
            is_finishing: AtomicBool::new(false),
            transfers: AtomicU32::new(0),
        });
        let (runs, queued) = mpsc::channel();
        let own = channel.clone();
        module_thread().spawn_scoped(scope, move || work(agent, &own, &queued, scope))?;
        Ok(Self { channel, runs })
    }

    pub(super) fn push(&self, run: Box<Run>) {
        self.channel.unanswered.fetch_add(1, Ordering::Relaxed);
        self.runs.send(run).ok();
    }

    pub(super) fn channel(&self) -> Arc<Channel> {
        self.channel.clone()
    }

    pub(super) fn is_busy(&self) -> bool {
        self.channel.unanswered.load(Ordering::Relaxed) > 0
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        self.channel.abandoned.store(true, Ordering::Relaxed);
        self.channel.forward(&ToAgent::Abandon { channel: self.channel.number });
    }
}

fn work<'scope>(
    agent: &'scope Agent,
    channel: &Arc<Channel>,
    queued: &Receiver<Box<Run>>,
    scope: &'scope Scope<'scope, '_>,
) {
    let mut epoch = 0;
    // After a change or a failure, probes are of no use. After a refused change of user, each would try it again.
    let mut takes_probes = false;
    for mut run in queued.iter().take_while(|_| !channel.is_abandoned()) {
        let reply = |reply| FromAgent::Reply { channel: channel.number, reply };
        let is_probe = run.request.is_probe;
        let message = if !agent.role.is_become() && (run.epoch != epoch || is_probe && !takes_probes) {
            reply(Reply::Dropped)
        } else if !agent.wait_for_controller(channel, run.silence_limit) {
            reply(Reply::Cancelled)
        } else if !is_probe && !agent.has_current_login() {
            // A probe follows a request that passed this check and changed nothing.
            FromAgent::Stale { channel: channel.number }
        } else {
            agent.become_agents.stop_those_of_other_users(&run);
            match run.become_.take() {
                Some(become_) => agent.become_agents.relay(agent, channel, &become_, run),
                None => reply(perform(agent, channel, run.request, scope)),
            }
        };
        let drops_queue = match &message {
            FromAgent::Reply { reply, .. } => reply.drops_queue(),
            FromAgent::BecomeTimedOut { .. } => true,
            _ => false,
        };
        takes_probes = match &message {
            FromAgent::Reply { reply: Reply::Dropped, .. } if is_probe => takes_probes,
            FromAgent::Reply { reply, .. } => reply.is_nothing_to_change(),
            _ => false,
        };
        epoch += u32::from(drops_queue);
        channel.unanswered.fetch_sub(1, Ordering::Relaxed);
        agent.send(&message);
    }
}

/// A request with a time limit gets a thread of its own, so that it can be answered while stuck in a system call.
fn perform<'scope>(
    agent: &'scope Agent,
    channel: &Arc<Channel>,
    request: Request,
    scope: &'scope Scope<'scope, '_>,
) -> Reply {
    let limit = if request.is_probe { Some(PROBE_LIMIT) } else { request.timeout.filter(|limit| !limit.is_zero()) };
    let deadline = limit.and_then(|limit| Instant::now().checked_add(limit));
    let request_link = RequestLink { link: Some((agent, channel.clone())), deadline };
    let Some(limit) = limit else { return dispatch(&request, &request_link) };
    let (sender, finished) = mpsc::channel();
    match module_thread().spawn_scoped(scope, move || sender.send(dispatch(&request, &request_link)).ok()) {
        Ok(_) => finished.recv_timeout(limit.saturating_add(GRACE)).unwrap_or(Reply::TimedOut),
        Err(error) => fail(format!("Could not start a thread for the task: {error}")).into(),
    }
}
