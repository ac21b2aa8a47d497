//! One live session with an agent. A thread reads it all the time and sorts messages by channel, so a writer never waits
//! on a reader, and a link that dies while idle is known to be dead.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufReader, Read, Write};
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Condvar, Mutex, OnceLock};
use std::time::{Duration, Instant};

use churten_protocol::{FromAgent, Stream, ToAgent, WatchedProcess, encode, write_or_give_up};

use crate::LinkError;
use crate::connect::StartedAgent;
use crate::mutex::lock;

/// After this long unused, a link is tested before a request goes out, since a request cannot be sent twice.
const PING_AFTER: Duration = Duration::from_secs(2);

/// How many bytes of messages other than replies may wait on one channel.
const BACKLOG: usize = 16 << 20;

pub(crate) struct Link {
    timeout: Duration,
    /// Names the link in the host's record of what its agent has accepted.
    nonce: String,
    input: Mutex<Option<File>>,
    /// Changed only while `input` is locked, so that the agent counts in the same order.
    requests_written: AtomicU64,
    /// What the host's record said once the link was lost. It can be read only once.
    revoked: OnceLock<Option<u64>>,
    is_stale: AtomicBool,
    state: Mutex<State>,
    heard: Condvar,
    lost: OnceLock<String>,
    closing: AtomicBool,
}

struct State {
    channels: HashMap<u32, ChannelState>,
    /// Channels are used again, so that a task costs one frame each way and no thread on the host.
    unused: Vec<ChannelReceiver>,
    next_channel: u32,
    last_heard: Instant,
    /// As the latest heartbeat has them.
    accepted: u64,
    is_recorded: bool,
}

struct ChannelState {
    messages: Sender<FromAgent>,
    unanswered: usize,
    backlog: Arc<AtomicUsize>,
}

/// What the agent says on one channel.
pub(crate) struct ChannelReceiver {
    pub(crate) channel: u32,
    pub(crate) epoch: u32,
    messages: Receiver<FromAgent>,
    backlog: Arc<AtomicUsize>,
}

fn approximate_size(message: &FromAgent) -> usize {
    match message {
        FromAgent::Output { text, .. } => 64 + text.len(),
        FromAgent::Want { attachments, .. } => 64 + 4 * attachments.len(),
        FromAgent::Taken { .. } | FromAgent::Finishing { .. } => 64,
        _ => 0,
    }
}

impl ChannelReceiver {
    pub(crate) fn next(&self, wait: Duration) -> Result<FromAgent, mpsc::RecvTimeoutError> {
        self.messages
            .recv_timeout(wait)
            .inspect(|message| _ = self.backlog.fetch_sub(approximate_size(message), Ordering::Relaxed))
    }
}

impl Link {
    pub(crate) fn new(agent: StartedAgent, timeout: Duration) -> Result<Arc<Self>, LinkError> {
        let StartedAgent { mut process, nonce } = agent;
        let state = State {
            channels: HashMap::new(),
            unused: Vec::new(),
            next_channel: 0,
            last_heard: Instant::now(),
            accepted: 0,
            is_recorded: true,
        };
        let link = Arc::new(Self {
            timeout,
            nonce,
            requests_written: AtomicU64::new(0),
            revoked: OnceLock::new(),
            is_stale: AtomicBool::new(false),
            input: Mutex::new(process.input.take()),
            state: Mutex::new(state),
            heard: Condvar::new(),
            lost: OnceLock::new(),
            closing: AtomicBool::new(false),
        });
        let reader = Reader { link: link.clone(), process, silent_seconds: 0 };
        let thread = std::thread::Builder::new().name("link".into()).spawn(move || reader.run());
        thread.map_err(|error| LinkError::Failed(format!("Could not start a thread for the connection: {error}")))?;
        Ok(link)
    }

    pub(crate) fn open_channel(&self) -> ChannelReceiver {
        let mut state = lock(&self.state);
        state.unused.pop().unwrap_or_else(|| {
            let (sender, messages) = mpsc::channel();
            let channel = state.next_channel;
            let backlog = Arc::<AtomicUsize>::default();
            state.next_channel = channel.wrapping_add(1);
            if self.lost.get().is_none() {
                state
                    .channels
                    .insert(channel, ChannelState { messages: sender, unanswered: 0, backlog: backlog.clone() });
            }
            ChannelReceiver { channel, epoch: 0, messages, backlog }
        })
    }

    pub(crate) fn return_channel(&self, receiver: ChannelReceiver) {
        lock(&self.state).unused.push(receiver);
    }

    pub(crate) fn abandon(&self, channel: u32) {
        lock(&self.state).channels.remove(&channel);
        self.send(&ToAgent::Abandon { channel }, &|stalled| stalled > Duration::from_millis(500));
    }

    pub(crate) fn expect_reply(&self, channel: u32) {
        lock(&self.state).channels.entry(channel).and_modify(|channel_state| channel_state.unanswered += 1);
    }

    pub(crate) fn silence_limit(&self) -> Duration {
        6 * self.timeout
    }

    /// For any message but a request. None of them is too large to encode.
    pub(crate) fn send(&self, message: &ToAgent, give_up: &dyn Fn(Duration) -> bool) {
        if let Ok(frame) = encode(message) {
            self.write(&mut lock(&self.input), &frame, give_up);
        }
    }

    /// The request's number on this link, if all of it was written.
    pub(crate) fn write_request(&self, frame: &[u8], give_up: &dyn Fn(Duration) -> bool) -> Option<u64> {
        let mut input = lock(&self.input);
        if self.write(&mut input, frame, give_up) {
            Some(self.requests_written.fetch_add(1, Ordering::Relaxed) + 1)
        } else {
            None
        }
    }

    /// A failure closes the link, and reaches every channel through the thread that reads it.
    fn write(&self, input: &mut Option<File>, frame: &[u8], give_up: &dyn Fn(Duration) -> bool) -> bool {
        let give_up = |stalled| self.is_closed() || stalled > self.silence_limit() || give_up(stalled);
        let is_written = input.as_ref().is_some_and(|pipe| write_or_give_up(pipe, frame, &give_up).is_ok());
        if !is_written {
            self.closing.store(true, Ordering::Relaxed);
            *input = None;
        }
        is_written
    }

    /// The agent finishes what it is running, drops the rest and exits.
    fn close(&self) -> Option<File> {
        self.closing.store(true, Ordering::Relaxed);
        lock(&self.input).take()
    }

    /// Closes a link that nobody will ask the host about.
    pub(crate) fn say_goodbye(&self) {
        write_if_there_is_room(self.close().as_ref(), &ToAgent::Goodbye);
    }

    /// Waits a few seconds at most for the process of a link that has been closed.
    pub(crate) fn wait_until_ended(&self) {
        let is_running = |_: &mut State| self.lost.get().is_none();
        drop(self.heard.wait_timeout_while(lock(&self.state), Duration::from_secs(4), is_running));
    }

    /// Whether it is worth asking the host if a request of this lost link ever arrived.
    pub(crate) fn may_have_missed(&self, number: u64) -> bool {
        let state = lock(&self.state);
        state.is_recorded && state.accepted < number
    }

    /// Asks, through a new link, how many requests the agent of this lost one accepted. It can then start no other.
    pub(crate) fn revoke(&self, through: &Self, cancelled: &dyn Fn() -> bool) -> Option<u64> {
        *self.revoked.get_or_init(|| {
            let receiver = through.open_channel();
            let channel = receiver.channel;
            through.expect_reply(channel);
            through.send(&ToAgent::Revoke { channel, nonce: self.nonce.clone() }, &|_| cancelled());
            let accepted = loop {
                match receiver.next(Duration::from_millis(200)) {
                    Ok(FromAgent::Revoked { accepted, .. }) => break accepted,
                    Err(mpsc::RecvTimeoutError::Timeout) if !cancelled() => {}
                    _ => break None,
                }
            };
            through.abandon(channel);
            accepted
        })
    }

    /// Whether the agent has said that a fresh login might differ from its own.
    pub(crate) fn is_stale(&self) -> bool {
        self.is_stale.load(Ordering::Relaxed)
    }

    pub(crate) fn loss_error(&self) -> LinkError {
        LinkError::Unreachable(self.lost.get().map_or("The connection to the host was closed.", String::as_str).into())
    }

    pub(crate) fn is_closed(&self) -> bool {
        self.closing.load(Ordering::Relaxed)
    }

    /// Whether the agent is still there, asking it if it has not been heard lately.
    pub(crate) fn is_responsive(&self, cancelled: &dyn Fn() -> bool) -> bool {
        let asked = Instant::now();
        let before = lock(&self.state).last_heard;
        if before.elapsed() > PING_AFTER {
            self.send(&ToAgent::Ping, &|stalled| stalled > self.timeout);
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
        lock(&self.state).channels.values().any(|channel_state| channel_state.unanswered > 0)
    }

    fn deliver(&self, message: FromAgent) -> io::Result<()> {
        let mut state = lock(&self.state);
        state.last_heard = Instant::now();
        let channel = match message {
            FromAgent::Heartbeat { sent_at, accepted, is_recorded } => {
                state.accepted = accepted;
                state.is_recorded &= is_recorded;
                // A writer that is in the way is being heard by the agent, which sends another heartbeat if it needs to.
                if let Ok(input) = self.input.try_lock() {
                    write_if_there_is_room(input.as_ref(), &ToAgent::HeartbeatSeen { sent_at });
                }
                self.heard.notify_all();
                return Ok(());
            }
            FromAgent::Stale { channel } => {
                self.is_stale.store(true, Ordering::Relaxed);
                channel
            }
            FromAgent::NoAgent { channel, .. } | FromAgent::Revoked { channel, .. } => channel,
            FromAgent::Reply { channel, .. }
            | FromAgent::Refused { channel, .. }
            | FromAgent::BecomeTimedOut { channel, .. }
            | FromAgent::Output { channel, .. }
            | FromAgent::Want { channel, .. }
            | FromAgent::Finishing { channel }
            | FromAgent::Taken { channel, .. } => channel,
        };
        let Some(channel_state) = state.channels.get_mut(&channel) else { return Ok(()) };
        let size = approximate_size(&message);
        let backlog = channel_state.backlog.load(Ordering::Relaxed);
        match message {
            // The result holds all of the output anyway.
            FromAgent::Output { .. } if channel_state.unanswered == 0 || backlog + size > BACKLOG / 2 => {
                return Ok(());
            }
            _ if channel_state.unanswered == 0 || backlog + size > BACKLOG => {
                return Err(io::Error::other("it sent something that was not asked for"));
            }
            FromAgent::Reply { .. }
            | FromAgent::Refused { .. }
            | FromAgent::BecomeTimedOut { .. }
            | FromAgent::NoAgent { .. }
            | FromAgent::Stale { .. }
            | FromAgent::Revoked { .. } => channel_state.unanswered -= 1,
            _ => {}
        }
        channel_state.backlog.fetch_add(size, Ordering::Relaxed);
        channel_state.messages.send(message).ok();
        Ok(())
    }
}

/// For a message so short that a pipe takes all of it or none, and that the agent can do without.
fn write_if_there_is_room(input: Option<&File>, message: &ToAgent) {
    if let (Some(mut pipe), Ok(frame)) = (input, encode(message)) {
        pipe.write_all(&frame).ok();
    }
}

struct Reader {
    link: Arc<Link>,
    process: WatchedProcess,
    /// Counted in waits and not by the clock, so that suspending the controller does not lose its hosts.
    silent_seconds: u64,
}

impl Read for Reader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Self { link, process, silent_seconds } = self;
        *silent_seconds = 0;
        process.read_output(buffer, &mut || {
            *silent_seconds = if link.is_busy() || link.is_closed() { *silent_seconds + 1 } else { 0 };
            match *silent_seconds {
                2.. if link.is_closed() => Err(io::ErrorKind::UnexpectedEof.into()),
                seconds if seconds >= link.silence_limit().as_secs() => {
                    Err(io::Error::other(format!("it has been silent for {seconds} seconds")))
                }
                _ => Ok(()),
            }
        })
    }
}

impl Reader {
    fn run(self) {
        let link = self.link.clone();
        let mut stream = BufReader::new(self);
        let error = loop {
            if let Err(error) = churten_protocol::read(&mut stream).and_then(|message| link.deliver(message)) {
                break error;
            }
        };
        link.close();
        let mut process = stream.into_inner().process;
        let status = process.finish(Duration::from_secs(1));
        let mut reasons = vec![process.error_output(&[Stream::Errors])];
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
        link.lost.get_or_init(|| format!("The connection to the host was lost: {}", reasons.join("; ")));
        state.channels.clear();
        link.heard.notify_all();
    }
}
