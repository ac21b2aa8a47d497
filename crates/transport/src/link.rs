//! One live session with an agent. A thread reads it all the time and sorts reports by channel, so a writer never waits
//! on a reader, and a link that dies while idle is known to be dead.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufReader, Read};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Condvar, Mutex, OnceLock};
use std::time::{Duration, Instant};

use churten_protocol::{Conversation, Order, Report, Stream, encode, write_patiently};

use crate::{LinkError, lock};

/// After this long unused, a link is tested before a request goes out, since a request cannot be sent twice.
const DOUBT_AFTER: Duration = Duration::from_secs(2);
/// How many bytes of reports other than replies may wait on one channel.
const BACKLOG: usize = 16 << 20;

pub(crate) struct Link {
    pub(crate) timeout: Duration,
    input: Mutex<Option<File>>,
    state: Mutex<State>,
    heard: Condvar,
    lost: OnceLock<String>,
    closing: AtomicBool,
}

struct State {
    routes: HashMap<u32, Route>,
    /// Channels are used again, so that a task costs one frame each way and no thread on the host.
    spare: Vec<Port>,
    next_channel: u32,
    last_heard: Instant,
}

struct Route {
    reports: Sender<Report>,
    unanswered: usize,
    backlog: Arc<AtomicUsize>,
}

/// A channel's end of its route.
pub(crate) struct Port {
    pub(crate) channel: u32,
    pub(crate) epoch: u32,
    reports: Receiver<Report>,
    backlog: Arc<AtomicUsize>,
}

fn weight(report: &Report) -> usize {
    match report {
        Report::Output { text, .. } => 64 + text.len(),
        Report::Want { attachments, .. } => 64 + 4 * attachments.len(),
        Report::Taken { .. } | Report::Finishing { .. } => 64,
        _ => 0,
    }
}

impl Port {
    pub(crate) fn next(&self, wait: Duration) -> Result<Report, mpsc::RecvTimeoutError> {
        self.reports.recv_timeout(wait).inspect(|report| _ = self.backlog.fetch_sub(weight(report), Ordering::Relaxed))
    }
}

impl Link {
    pub(crate) fn new(mut conversation: Conversation, timeout: Duration) -> Result<Arc<Self>, LinkError> {
        let state = State { routes: HashMap::new(), spare: Vec::new(), next_channel: 0, last_heard: Instant::now() };
        let link = Arc::new(Self {
            timeout,
            input: Mutex::new(conversation.input.take()),
            state: Mutex::new(state),
            heard: Condvar::new(),
            lost: OnceLock::new(),
            closing: AtomicBool::new(false),
        });
        let listener = Listener { link: link.clone(), conversation, silent_seconds: 0 };
        let thread = std::thread::Builder::new().name("link".into()).spawn(move || listener.run());
        thread.map_err(|error| LinkError::Failed(format!("Could not start a thread for the link: {error}")))?;
        Ok(link)
    }

    pub(crate) fn open_port(&self) -> Port {
        let mut state = lock(&self.state);
        state.spare.pop().unwrap_or_else(|| {
            let (sender, reports) = mpsc::channel();
            let (channel, backlog) = (state.next_channel, Arc::<AtomicUsize>::default());
            state.next_channel = channel.wrapping_add(1);
            if self.lost.get().is_none() {
                state.routes.insert(channel, Route { reports: sender, unanswered: 0, backlog: backlog.clone() });
            }
            Port { channel, epoch: 0, reports, backlog }
        })
    }

    pub(crate) fn return_port(&self, port: Port) {
        lock(&self.state).spare.push(port);
    }

    pub(crate) fn abandon(&self, channel: u32) {
        lock(&self.state).routes.remove(&channel);
        self.order(&Order::Abandon { channel }, &|stalled| stalled > Duration::from_millis(500));
    }

    pub(crate) fn expect_reply(&self, channel: u32) {
        lock(&self.state).routes.entry(channel).and_modify(|route| route.unanswered += 1);
    }

    pub(crate) fn order(&self, order: &Order, give_up: &dyn Fn(Duration) -> bool) {
        if let Ok(frame) = encode(order) {
            self.write(&frame, give_up);
        }
    }

    /// A failure closes the link, and reaches every channel through the thread that reads it.
    pub(crate) fn write(&self, frame: &[u8], give_up: &dyn Fn(Duration) -> bool) {
        let mut input = lock(&self.input);
        let give_up = |stalled| self.closing.load(Ordering::Relaxed) || stalled > 6 * self.timeout || give_up(stalled);
        if input.as_ref().is_some_and(|pipe| write_patiently(pipe, frame, &give_up).is_err()) {
            self.closing.store(true, Ordering::Relaxed);
            *input = None;
        }
    }

    /// The agent finishes what it is running, drops the rest and exits.
    pub(crate) fn close(&self) {
        self.closing.store(true, Ordering::Relaxed);
        *lock(&self.input) = None;
    }

    pub(crate) fn loss(&self) -> LinkError {
        LinkError::Unreachable(self.lost.get().map_or("The link to the host was closed.", String::as_str).into())
    }

    pub(crate) fn is_closed(&self) -> bool {
        self.closing.load(Ordering::Relaxed)
    }

    /// Whether the agent is still there, asking it if it has not been heard lately.
    pub(crate) fn answers(&self, cancelled: &dyn Fn() -> bool) -> bool {
        let (asked, before) = (Instant::now(), lock(&self.state).last_heard);
        if before.elapsed() > DOUBT_AFTER {
            self.order(&Order::Ping, &|stalled| stalled > self.timeout);
            let unheard = |state: &mut State| state.last_heard == before && !self.is_closed();
            let wait = || self.heard.wait_timeout_while(lock(&self.state), Duration::from_millis(200), unheard);
            while wait().is_ok_and(|(_, waited)| waited.timed_out()) && !cancelled() {
                // Another channel's request may be riding out a break in the network.
                if asked.elapsed() > self.timeout && !self.is_busy() {
                    return false;
                }
            }
        }
        !self.is_closed()
    }

    fn is_busy(&self) -> bool {
        lock(&self.state).routes.values().any(|route| route.unanswered > 0)
    }

    fn deliver(&self, report: Report) -> io::Result<()> {
        let mut state = lock(&self.state);
        state.last_heard = Instant::now();
        let channel = match report {
            Report::Beat | Report::Stale => {
                self.heard.notify_all();
                return Ok(());
            }
            Report::Reply { channel, .. }
            | Report::Refused { channel, .. }
            | Report::Output { channel, .. }
            | Report::Want { channel, .. }
            | Report::Finishing { channel }
            | Report::Taken { channel, .. } => channel,
        };
        let Some(route) = state.routes.get_mut(&channel) else { return Ok(()) };
        let (weight, backlog) = (weight(&report), route.backlog.load(Ordering::Relaxed));
        match report {
            // The result holds all of the output anyway.
            Report::Output { .. } if route.unanswered == 0 || backlog + weight > BACKLOG / 2 => return Ok(()),
            _ if route.unanswered == 0 || backlog + weight > BACKLOG => {
                return Err(io::Error::other("it sent something that was not asked for"));
            }
            Report::Reply { .. } | Report::Refused { .. } => route.unanswered -= 1,
            _ => {}
        }
        route.backlog.fetch_add(weight, Ordering::Relaxed);
        route.reports.send(report).ok();
        Ok(())
    }
}

struct Listener {
    link: Arc<Link>,
    conversation: Conversation,
    /// Counted in waits and not by the clock, so that suspending the controller does not lose its hosts.
    silent_seconds: u64,
}

impl Read for Listener {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Self { link, conversation, silent_seconds } = self;
        *silent_seconds = 0;
        conversation.read_output(buffer, &mut || {
            *silent_seconds = if link.is_busy() || link.is_closed() { *silent_seconds + 1 } else { 0 };
            match *silent_seconds {
                2.. if link.is_closed() => Err(io::ErrorKind::UnexpectedEof.into()),
                seconds if seconds >= 6 * link.timeout.as_secs() => {
                    Err(io::Error::other(format!("it has been silent for {seconds} seconds")))
                }
                _ => Ok(()),
            }
        })
    }
}

impl Listener {
    fn run(self) {
        let link = self.link.clone();
        let mut stream = BufReader::new(self);
        let error = loop {
            if let Err(error) = churten_protocol::read(&mut stream).and_then(|report| link.deliver(report)) {
                break error;
            }
        };
        link.close();
        let mut conversation = stream.into_inner().conversation;
        let status = conversation.finish(Duration::from_secs(1));
        let mut reasons = vec![conversation.complaint(&[Stream::Errors])];
        if error.kind() != io::ErrorKind::UnexpectedEof {
            reasons.insert(0, error.to_string());
        }
        reasons.retain(|reason| !reason.is_empty());
        if reasons.is_empty() {
            reasons.push(
                status.map_or("the session was closed".into(), |status| format!("the session ended with {status}")),
            );
        }
        let mut state = lock(&link.state);
        link.lost.get_or_init(|| format!("The link to the host was lost: {}", reasons.join("; ")));
        state.routes.clear();
        link.heard.notify_all();
    }
}
