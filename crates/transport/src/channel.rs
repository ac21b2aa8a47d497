//! An ordered queue of requests to one host as one user. Requests that provably never started move to a new link when
//! theirs is lost or stale. One that may have started is never sent again.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::mpsc::RecvTimeoutError;
use std::time::Duration;

use churten_protocol::{FromAgent, Reply, Request, Run, ToAgent, encode};

use crate::attachments::{self, Source, Transfer};
use crate::link::ChannelReceiver;
use crate::pool::{LinkHandle, Pool};
use crate::{Become, LinkError, Target};

/// How long an agent has to say how a cancelled request ended.
const CANCEL_GRACE: Duration = Duration::from_secs(1);

/// Dropping it drops the requests that have not started.
pub struct Channel {
    pool: Arc<Pool>,
    target: Target,
    become_: Option<Become>,
    handle: Arc<LinkHandle>,
    /// Taken only when the channel is dropped.
    receiver: Option<ChannelReceiver>,
    unanswered: VecDeque<PendingRequest>,
    is_reusable: bool,
}

struct PendingRequest {
    /// Always a `ToAgent::Run`.
    message: ToAgent,
    /// Where its offered attachments are.
    sources: Vec<Option<Source>>,
    /// Its place among all the requests of the link, from 1. It has none unless all of it was written.
    number: Option<u64>,
}

/// What became of the oldest unanswered request on the present link.
enum ReplyStatus {
    Given(Result<Reply, LinkError>),
    Stale,
    Lost,
}

impl Channel {
    pub(crate) fn open(pool: Arc<Pool>, target: &Target, become_: Option<&Become>) -> Result<Self, LinkError> {
        let handle = pool.link(target)?;
        Ok(Self {
            receiver: Some(handle.0.open_channel()),
            handle,
            pool,
            target: target.clone(),
            become_: become_.cloned(),
            unanswered: VecDeque::new(),
            is_reusable: true,
        })
    }

    /// Does not wait for the answer. After an error, the request is not in the queue.
    pub fn send(&mut self, mut request: Request) -> Result<(), LinkError> {
        let link = &self.handle.0;
        let receiver = self.receiver.as_ref().ok_or_else(|| link.loss_error())?;
        let sources = attachments::prepare(&mut request, &self.pool.checksums)?;
        let message = ToAgent::Run(Box::new(Run {
            channel: receiver.channel,
            epoch: receiver.epoch,
            become_: self.become_.clone(),
            silence_limit: link.silence_limit(),
            request,
        }));
        let number = self.write(receiver.channel, &message)?;
        self.unanswered.push_back(PendingRequest { message, sources, number });
        Ok(())
    }

    fn write(&self, channel: u32, message: &ToAgent) -> Result<Option<u64>, LinkError> {
        let frame = encode(message)
            .map_err(|error| LinkError::Failed(format!("The task cannot be sent to the host: {error}")))?;
        if self.pool.connector.is_cancelled() {
            return Ok(None);
        }
        self.handle.0.expect_reply(channel);
        Ok(self.handle.0.write_request(&frame, &|_| self.pool.connector.is_cancelled()))
    }

    /// The reply to the oldest unanswered request. `output` gets its partial output, and whether that is standard error.
    pub fn receive(&mut self, output: &mut dyn FnMut(bool, &str)) -> Result<Reply, LinkError> {
        let reply = self.wait_on_any_link(output);
        self.unanswered.pop_front();
        reply
    }

    fn wait_on_any_link(&mut self, output: &mut dyn FnMut(bool, &str)) -> Result<Reply, LinkError> {
        let mut has_reconnected = false;
        loop {
            let handle = match self.wait(output) {
                ReplyStatus::Given(reply) => return reply,
                ReplyStatus::Stale => self.pool.link(&self.target)?,
                ReplyStatus::Lost if has_reconnected => return Err(self.handle.0.loss_error()),
                ReplyStatus::Lost => {
                    has_reconnected = true;
                    self.reconnect_if_never_started()?
                }
            };
            self.move_to(handle)?;
        }
    }

    fn wait(&mut self, output: &mut dyn FnMut(bool, &str)) -> ReplyStatus {
        let link = &self.handle.0;
        let connector = &self.pool.connector;
        let (Some(receiver), Some(oldest)) = (&mut self.receiver, self.unanswered.front()) else {
            return ReplyStatus::Given(Err(LinkError::Failed("No request is waiting.".into())));
        };
        let mut transfer: Option<Transfer> = None;
        ReplyStatus::Given(loop {
            while !connector.is_cancelled()
                && let Some(data) =
                    transfer.as_mut().and_then(|transfer| transfer.next(receiver.channel, &oldest.sources))
            {
                link.send(&data, &|_| connector.is_cancelled());
            }
            let is_overdue = connector.cancelled.get().is_some_and(|since| since.elapsed() > CANCEL_GRACE);
            match receiver.next(if is_overdue { Duration::ZERO } else { Duration::from_millis(200) }) {
                Ok(FromAgent::Reply { reply, .. }) => {
                    receiver.epoch += u32::from(reply.drops_queue());
                    break Ok(reply);
                }
                Ok(FromAgent::Finishing { .. }) if connector.is_cancelled() => {
                    self.is_reusable = false;
                    let reason =
                        "The run was interrupted. A package manager is at work on the host, and is left to finish.";
                    break Err(LinkError::Failed(reason.into()));
                }
                Ok(FromAgent::Refused { reason, .. }) => break Err(LinkError::Failed(reason)),
                Ok(FromAgent::BecomeTimedOut { output, .. }) => {
                    receiver.epoch += 1;
                    let limit = self.become_.as_ref().map(|become_| become_.timeout).unwrap_or_default();
                    break Err(self.target.become_timed_out(limit, &output));
                }
                Ok(FromAgent::NoAgent { reason, .. }) => break Err(LinkError::NoAgent(reason)),
                Ok(FromAgent::Stale { .. }) if connector.is_cancelled() => break Ok(Reply::Cancelled),
                Ok(FromAgent::Stale { .. }) => return ReplyStatus::Stale,
                Ok(FromAgent::Output { stderr, text, .. }) if !is_overdue => output(stderr, &text),
                Ok(FromAgent::Want { transfer: number, attachments, .. }) => {
                    transfer = Some(Transfer::new(number, attachments))
                }
                Ok(FromAgent::Taken { transfer: number, .. }) => {
                    transfer.iter_mut().for_each(|transfer| transfer.taken(number))
                }
                Err(RecvTimeoutError::Disconnected) if !connector.is_cancelled() => return ReplyStatus::Lost,
                Err(error) if is_overdue || error == RecvTimeoutError::Disconnected => {
                    self.is_reusable = false;
                    break Ok(Reply::Cancelled);
                }
                _ => {}
            }
        })
    }

    /// A request that was written in full never started only if the host's own record says so.
    fn reconnect_if_never_started(&self) -> Result<Arc<LinkHandle>, LinkError> {
        let lost = &self.handle.0;
        let Some(number) = self.unanswered.front().and_then(|oldest| oldest.number) else {
            return self.pool.link(&self.target);
        };
        if self.target == Target::Local || !lost.may_have_missed(number) {
            return Err(lost.loss_error());
        }
        let handle = self.pool.link(&self.target).map_err(|_| lost.loss_error())?;
        match lost.revoke(&handle.0, &|| self.pool.connector.is_cancelled()) {
            Some(accepted) if accepted < number => Ok(handle),
            _ => Err(lost.loss_error()),
        }
    }

    /// Sends every unanswered request again. None has started, since a channel's requests start in order.
    fn move_to(&mut self, handle: Arc<LinkHandle>) -> Result<(), LinkError> {
        let receiver = handle.0.open_channel();
        let channel = receiver.channel;
        let epoch = receiver.epoch;
        let earlier = self.receiver.replace(receiver).ok_or_else(|| self.handle.0.loss_error())?;
        std::mem::replace(&mut self.handle, handle).0.abandon(earlier.channel);
        for mut waiting in std::mem::take(&mut self.unanswered) {
            if let ToAgent::Run(run) = &mut waiting.message {
                run.channel = channel;
                // One that the earlier agent would have dropped stays as far behind.
                run.epoch = epoch.wrapping_sub(earlier.epoch.wrapping_sub(run.epoch));
            }
            waiting.number = self.write(channel, &waiting.message)?;
            self.unanswered.push_back(waiting);
        }
        Ok(())
    }
}

impl Drop for Channel {
    fn drop(&mut self) {
        match self.receiver.take() {
            Some(receiver) if self.is_reusable && self.unanswered.is_empty() => self.handle.0.return_channel(receiver),
            Some(receiver) => self.handle.0.abandon(receiver.channel),
            None => {}
        }
    }
}
