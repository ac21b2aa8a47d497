//! The way in which a running module reaches the controller.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use churten_protocol::FromAgent;

use super::agent::Agent;
use super::channel::{Channel, Recipient};
use crate::module_utils::{ModuleError, ModuleResult, fail};
use crate::mutex::lock;

/// What a running module has of the link: partial output, attachments on demand, and the order to stop.
pub(crate) struct RequestLink<'a> {
    pub(super) link: Option<(&'a Agent, Arc<Channel>)>,
    pub(super) deadline: Option<Instant>,
}

impl RequestLink<'_> {
    /// For a module that runs with no controller listening.
    pub(crate) fn detached(limit: Option<Duration>) -> Self {
        Self { link: None, deadline: limit.and_then(|limit| Instant::now().checked_add(limit)) }
    }

    /// Whether the module runs as an `async` job.
    pub(crate) fn is_detached(&self) -> bool {
        self.link.is_none()
    }

    /// An error once the module should stop.
    pub(crate) fn check(&self) -> ModuleResult<()> {
        if self.link.as_ref().is_some_and(|(agent, _)| agent.is_cancelled()) {
            Err(ModuleError::Cancelled)
        } else if self.deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            Err(ModuleError::TimedOut)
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
    pub(crate) fn want(&self, attachments: Vec<u32>) -> ModuleResult<Download<'_>> {
        self.check()?;
        let (agent, channel) =
            self.link.as_ref().ok_or_else(|| fail("A large file cannot be sent to an async task."))?;
        let transfer = channel.transfers.fetch_add(1, Ordering::Relaxed);
        let (chunks, arriving) = mpsc::channel();
        *lock(&channel.recipient) = Recipient::Module { transfer, chunks };
        agent.send(&FromAgent::Want { channel: channel.number, transfer, attachments });
        Ok(Download { request_link: self, agent, channel, transfer, arriving })
    }
}

pub(crate) struct Download<'a> {
    request_link: &'a RequestLink<'a>,
    agent: &'a Agent,
    channel: &'a Channel,
    transfer: u32,
    arriving: Receiver<Arc<[u8]>>,
}

impl Download<'_> {
    /// The next part of the current attachment, or none at its end.
    pub(crate) fn chunk(&mut self) -> ModuleResult<Option<Arc<[u8]>>> {
        loop {
            self.request_link.check()?;
            match self.arriving.recv_timeout(Duration::from_millis(100)) {
                Ok(bytes) if bytes.is_empty() => return Ok(None),
                Ok(bytes) => {
                    self.agent.send(&FromAgent::Taken { channel: self.channel.number, transfer: self.transfer });
                    return Ok(Some(bytes));
                }
                Err(RecvTimeoutError::Timeout) if !self.channel.is_abandoned() => {}
                Err(_) => return Err(ModuleError::Cancelled),
            }
        }
    }
}
