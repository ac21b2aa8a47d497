//! An ordered queue of requests to one host as one user.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::mpsc::RecvTimeoutError;
use std::time::Duration;

use churten_protocol::{Order, Reply, Report, Request, Run, encode};

use crate::attachments::{self, Checksums, Source, Transfer};
use crate::connect::Connector;
use crate::link::Port;
use crate::links::Lease;
use crate::{Become, LinkError};

/// How long an agent has to say how a cancelled request ended.
const CANCEL_GRACE: Duration = Duration::from_secs(1);

/// What carries a channel's requests. Ours leads to an agent; one that can only run, put and fetch fits here too.
pub trait Lane: Send {
    fn send(&mut self, request: Request) -> Result<(), LinkError>;
    fn receive(&mut self, output: &mut dyn FnMut(bool, &str)) -> Result<Reply, LinkError>;
}

/// Dropping it drops the requests that have not started.
pub struct Channel(Box<dyn Lane>);

impl Channel {
    pub fn new(lane: impl Lane + 'static) -> Self {
        Self(Box::new(lane))
    }

    /// Does not wait for the answer. After an error, the request is not in the queue.
    pub fn send(&mut self, request: Request) -> Result<(), LinkError> {
        self.0.send(request)
    }

    /// The reply to the oldest unanswered request. `output` gets its partial output, and whether that is standard error.
    pub fn receive(&mut self, output: &mut dyn FnMut(bool, &str)) -> Result<Reply, LinkError> {
        self.0.receive(output)
    }
}

pub(crate) struct AgentLane {
    lease: Arc<Lease>,
    port: Option<Port>,
    become_: Option<Become>,
    connector: Arc<Connector>,
    checksums: Arc<Checksums>,
    /// For each unanswered request, where its offered attachments are.
    unanswered: VecDeque<Vec<Option<Source>>>,
    is_reusable: bool,
}

impl AgentLane {
    pub(crate) fn new(
        lease: Arc<Lease>,
        become_: Option<Become>,
        connector: Arc<Connector>,
        checksums: Arc<Checksums>,
    ) -> Self {
        let port = Some(lease.0.open_port());
        Self { lease, port, become_, connector, checksums, unanswered: VecDeque::new(), is_reusable: true }
    }
}

impl Lane for AgentLane {
    fn send(&mut self, mut request: Request) -> Result<(), LinkError> {
        let link = &self.lease.0;
        let port = self.port.as_ref().ok_or_else(|| link.loss())?;
        let sources = attachments::prepare(&mut request.attachments, &self.checksums)?;
        let channel = port.channel;
        let run = Run { channel, epoch: port.epoch, become_: self.become_.clone(), request };
        let frame = encode(&Order::Run(Box::new(run)))
            .map_err(|error| LinkError::Failed(format!("The task cannot be sent to the host: {error}")))?;
        self.unanswered.push_back(sources);
        if !self.connector.is_cancelled() {
            link.expect_reply(channel);
            link.write(&frame, &|_| self.connector.is_cancelled());
        }
        Ok(())
    }

    fn receive(&mut self, output: &mut dyn FnMut(bool, &str)) -> Result<Reply, LinkError> {
        let link = &self.lease.0;
        let port = self.port.as_mut().ok_or_else(|| link.loss())?;
        let sources = self.unanswered.pop_front().ok_or_else(|| LinkError::Failed("No request is waiting.".into()))?;
        let mut transfer: Option<Transfer> = None;
        loop {
            while !self.connector.is_cancelled()
                && let Some(order) = transfer.as_mut().and_then(|transfer| transfer.next(port.channel, &sources))
            {
                link.order(&order, &|_| self.connector.is_cancelled());
            }
            let is_overdue = self.connector.cancelled.get().is_some_and(|since| since.elapsed() > CANCEL_GRACE);
            match port.next(if is_overdue { Duration::ZERO } else { Duration::from_millis(200) }) {
                Ok(Report::Reply { reply, .. }) => {
                    port.epoch += u32::from(reply.drops_queue());
                    return Ok(reply);
                }
                Ok(Report::Finishing { .. }) if self.connector.is_cancelled() => {
                    self.is_reusable = false;
                    let reason =
                        "The run was interrupted. A package manager is at work on the host, and is left to finish.";
                    return Err(LinkError::Failed(reason.into()));
                }
                Ok(Report::Refused { reason, .. }) => return Err(LinkError::Failed(reason)),
                Ok(Report::Output { stderr, text, .. }) if !is_overdue => output(stderr, &text),
                Ok(Report::Want { transfer: number, attachments, .. }) => {
                    transfer = Some(Transfer::new(number, attachments))
                }
                Ok(Report::Taken { transfer: number, .. }) => {
                    transfer.iter_mut().for_each(|transfer| transfer.taken(number))
                }
                Err(RecvTimeoutError::Disconnected) if !self.connector.is_cancelled() => return Err(link.loss()),
                Err(error) if is_overdue || error == RecvTimeoutError::Disconnected => {
                    self.is_reusable = false;
                    return Ok(Reply::Cancelled);
                }
                _ => {}
            }
        }
    }
}

impl Drop for AgentLane {
    fn drop(&mut self) {
        match self.port.take() {
            Some(port) if self.is_reusable && self.unanswered.is_empty() => self.lease.0.return_port(port),
            Some(port) => self.lease.0.abandon(port.channel),
            None => {}
        }
    }
}
