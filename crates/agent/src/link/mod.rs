//! The agent's end of a link. One thread always reads orders, and each channel has a thread that runs its requests in
//! turn. When the link ends, running requests finish, queued ones are dropped, and the agent exits.

mod channel;
mod escalation;
pub(crate) mod job;
mod login;

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufReader, Write};
use std::os::fd::AsFd;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::thread::{self, Scope};
use std::time::{Duration, Instant};

use churten_protocol::{Order, Reply, Report, bootstrap, encode};
use churten_value::map;
use rustix::fs::Access;

use crate::lock;
use channel::{Channel, Queue};
pub(crate) use channel::{Download, Line};

/// Well within the shortest silence that a controller allows.
const BEAT: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    /// Started by the controller.
    Login,
    /// Started by another agent, which keeps the queues and sends one request at a time.
    Become,
}

pub(crate) struct Agent {
    output: Mutex<File>,
    cancelled: AtomicBool,
    /// A become agent's record of what its login depended on.
    login: Option<login::Stamp>,
    deputies: escalation::Deputies,
}

impl Agent {
    /// A failure to write is not acted on: the thread that reads sees the link end.
    fn report(&self, report: &Report) {
        let frame = encode(report).or_else(|error| match *report {
            Report::Reply { channel, .. } => {
                let result =
                    map! { "failed" => true, "msg" => format!("The task ran, but its result cannot be sent: {error}") };
                encode(&Report::Reply { channel, reply: Reply::Done(result) })
            }
            _ => Err(error),
        });
        frame.and_then(|frame| lock(&self.output).write_all(&frame)).ok();
    }

    fn is_cancelled(&self) -> bool {
        self.cancelled.load(Ordering::Relaxed)
    }
}

pub(crate) fn serve(role: Role, nonce: &str, key: Option<&str>) -> io::Result<()> {
    leave_unreadable_folder();
    let mut output = File::from(io::stdout().as_fd().try_clone_to_owned()?);
    let login = (role == Role::Become).then(login::Stamp::take);
    output.write_all(bootstrap::greeting(nonce).as_bytes())?;
    let deputies = escalation::Deputies::new(key);
    let agent = Agent { output: Mutex::new(output), cancelled: AtomicBool::new(false), login, deputies };
    let channels = Mutex::new(HashMap::new());
    let ended = AtomicBool::new(false);
    let outcome = thread::scope(|scope| {
        let heart = (role == Role::Login)
            .then(|| thread::Builder::new().spawn_scoped(scope, || beat(&agent, &channels, &ended)));
        let heart = heart.transpose()?;
        let outcome = obey(&agent, &channels, scope);
        lock(&channels).clear();
        ended.store(true, Ordering::Relaxed);
        heart.inspect(|heart| heart.thread().unpark());
        outcome
    });
    crate::python::dismiss_all();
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

fn beat(agent: &Agent, channels: &Mutex<HashMap<u32, Queue>>, ended: &AtomicBool) {
    let mut last = Instant::now();
    while !ended.load(Ordering::Relaxed) {
        thread::park_timeout(BEAT);
        let is_busy = lock(channels).values().any(Queue::is_busy);
        if is_busy && last.elapsed() >= BEAT / 2 {
            agent.report(&Report::Beat);
            last = Instant::now();
        }
    }
}

fn obey<'scope>(
    agent: &'scope Agent,
    channels: &Mutex<HashMap<u32, Queue>>,
    scope: &'scope Scope<'scope, '_>,
) -> io::Result<()> {
    let mut input = BufReader::with_capacity(64 << 10, io::stdin().lock());
    let find = |channel| lock(channels).get(&channel).map(Queue::channel);
    loop {
        match churten_protocol::read(&mut input) {
            Ok(Order::Run(run)) => {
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
            Ok(order @ Order::Data { channel, .. }) => find(channel).iter().for_each(|channel| channel.pass_on(&order)),
            Ok(Order::Abandon { channel }) => drop(lock(channels).remove(&channel)),
            Ok(Order::Cancel) => {
                agent.cancelled.store(true, Ordering::Relaxed);
                let all: Vec<Arc<Channel>> = lock(channels).values().map(Queue::channel).collect();
                all.iter().for_each(|channel| channel.pass_on(&Order::Cancel));
            }
            Ok(Order::Ping) => agent.report(&Report::Beat),
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => return Ok(()),
            Err(error) => return Err(error),
        }
    }
}
