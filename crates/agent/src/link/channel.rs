//! One ordered queue of requests, and the way in which its running module reaches the controller.

use std::fs::File;
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicUsize, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex};
use std::thread::{self, Scope};
use std::time::{Duration, Instant};

use churten_protocol::{FromAgent, Reply, Request, Run, ToAgent, encode, write_or_give_up};
use churten_value::map;

use super::{Agent, job};
use crate::module_utils::{Outcome, Stop, fail};
use crate::{lock, modules};

/// How long past its time limit a module has to stop by itself.
const GRACE: Duration = Duration::from_millis(500);

/// Where messages about the running request go.
pub(super) enum Recipient {
    Nobody,
    Module { transfer: u32, chunks: Sender<Arc<[u8]>> },
    BecomeAgent(Arc<File>),
}

pub(super) struct Channel {
    pub(super) number: u32,
    pub(super) recipient: Mutex<Recipient>,
    unanswered: AtomicUsize,
    abandoned: AtomicBool,
    is_finishing: AtomicBool,
    transfers: AtomicU32,
}

impl Channel {
    pub(super) fn forward(&self, message: &ToAgent) {
        match (&*lock(&self.recipient), message) {
            (Recipient::Module { transfer, chunks }, ToAgent::Data { transfer: number, bytes, .. })
                if transfer == number =>
            {
                chunks.send(bytes.clone()).ok();
            }
            (Recipient::BecomeAgent(input), _) => {
                encode(message).and_then(|frame| write_or_give_up(input, &frame, &|_| false)).ok();
            }
            _ => {}
        }
    }

    pub(super) fn is_abandoned(&self) -> bool {
        self.abandoned.load(Ordering::Relaxed)
    }
}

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

pub(super) fn module_thread() -> thread::Builder {
    thread::Builder::new().stack_size(16 << 20)
}

fn work<'scope>(
    agent: &'scope Agent,
    channel: &Arc<Channel>,
    queued: &Receiver<Box<Run>>,
    scope: &'scope Scope<'scope, '_>,
) {
    let mut epoch = 0;
    for mut run in queued.iter().take_while(|_| !channel.is_abandoned()) {
        let reply = |reply| FromAgent::Reply { channel: channel.number, reply };
        let message = if !agent.role.is_become() && run.epoch != epoch {
            reply(Reply::Dropped)
        } else if !agent.wait_for_controller(channel, run.silence_limit) {
            reply(Reply::Cancelled)
        } else if !agent.has_current_login() {
            FromAgent::Stale { channel: channel.number }
        } else {
            agent.become_agents.stop_those_of_other_users(&run);
            match run.become_.take() {
                Some(become_) => agent.become_agents.relay(agent, channel, &become_, run),
                None => reply(perform(agent, channel, run.request, scope)),
            }
        };
        epoch += u32::from(matches!(&message, FromAgent::Reply { reply, .. } if reply.drops_queue()));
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
    let limit = request.timeout.filter(|limit| !limit.is_zero());
    let deadline = limit.and_then(|limit| Instant::now().checked_add(limit));
    let line = RequestLink { link: Some((agent, channel.clone())), deadline };
    let Some(limit) = limit else { return dispatch(&request, &line) };
    let (sender, finished) = mpsc::channel();
    match module_thread().spawn_scoped(scope, move || sender.send(dispatch(&request, &line)).ok()) {
        Ok(_) => finished.recv_timeout(limit.saturating_add(GRACE)).unwrap_or(Reply::TimedOut),
        Err(error) => fail(format!("Could not start a thread for the task: {error}")).into(),
    }
}

pub(super) fn dispatch(request: &Request, line: &RequestLink<'_>) -> Reply {
    let run = || match &request.background {
        Some(background) => job::start(request, background, line).map_or_else(Reply::from, Reply::Done),
        None => modules::run(request, line),
    };
    catch_unwind(AssertUnwindSafe(run)).unwrap_or_else(|_| {
        Reply::Done(map! { "failed" => true, "msg" => format!("The {} module crashed. This is a fault in Churten.", request.module) })
    })
}

/// What a running module has of the link: partial output, attachments on demand, and the order to stop.
pub(crate) struct RequestLink<'a> {
    link: Option<(&'a Agent, Arc<Channel>)>,
    deadline: Option<Instant>,
}

impl RequestLink<'_> {
    /// For a module that runs with no controller listening.
    pub(crate) fn detached(limit: Option<Duration>) -> Self {
        Self { link: None, deadline: limit.and_then(|limit| Instant::now().checked_add(limit)) }
    }

    /// An error once the module should stop.
    pub(crate) fn check(&self) -> Outcome<()> {
        if self.link.as_ref().is_some_and(|(agent, _)| agent.is_cancelled()) {
            Err(Stop::Cancelled)
        } else if self.deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            Err(Stop::TimedOut)
        } else {
            Ok(())
        }
    }

    /// Tells a controller that has cancelled the request why it goes on.
    pub(crate) fn finishing(&self) {
        if let Some((agent, channel)) = self.link.as_ref().filter(|(agent, _)| agent.is_cancelled())
            && !channel.is_finishing.swap(true, Ordering::Relaxed)
        {
            agent.send(&FromAgent::Finishing { channel: channel.number });
        }
    }

    pub(crate) fn output(&self, stderr: bool, text: String) {
        if let Some((agent, channel)) = self.link.as_ref().filter(|_| self.check().is_ok()) {
            agent.send(&FromAgent::Output { channel: channel.number, stderr, text });
        }
    }

    /// Asks for offered attachments, by their places in the request. They arrive in this order.
    pub(crate) fn want(&self, attachments: Vec<u32>) -> Outcome<Download<'_>> {
        self.check()?;
        let (agent, channel) =
            self.link.as_ref().ok_or_else(|| fail("A large file cannot be sent to an async task."))?;
        let transfer = channel.transfers.fetch_add(1, Ordering::Relaxed);
        let (chunks, arriving) = mpsc::channel();
        *lock(&channel.recipient) = Recipient::Module { transfer, chunks };
        agent.send(&FromAgent::Want { channel: channel.number, transfer, attachments });
        Ok(Download { line: self, agent, channel, transfer, arriving })
    }
}

pub(crate) struct Download<'a> {
    line: &'a RequestLink<'a>,
    agent: &'a Agent,
    channel: &'a Channel,
    transfer: u32,
    arriving: Receiver<Arc<[u8]>>,
}

impl Download<'_> {
    /// The next part of the current attachment, or none at its end.
    pub(crate) fn chunk(&mut self) -> Outcome<Option<Arc<[u8]>>> {
        loop {
            self.line.check()?;
            match self.arriving.recv_timeout(Duration::from_millis(100)) {
                Ok(bytes) if bytes.is_empty() => return Ok(None),
                Ok(bytes) => {
                    self.agent.send(&FromAgent::Taken { channel: self.channel.number, transfer: self.transfer });
                    return Ok(Some(bytes));
                }
                Err(RecvTimeoutError::Timeout) if !self.channel.is_abandoned() => {}
                Err(_) => return Err(Stop::Cancelled),
            }
        }
    }
}
