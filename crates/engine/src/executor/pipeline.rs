//! Takes a host through a loop, sending each item before the last one's reply is back wherever nobody could tell.
//!
//! An item that is rendered ahead has a barrier in its scope, which is hit if it reads anything that the items in flight
//! could change. It is then rendered again once they are over.

use std::collections::VecDeque;

use churten_config::settings;
use churten_events::Status;
use churten_protocol::{Content, Reply, Request};
use churten_transport::{Channel, LinkError, Target};
use churten_value::{Result, Value};

use super::item::{Item, NextStep, RunningTask};
use super::look_ahead::{self, SentProbes};
use super::loop_items::LoopItems;
use super::loop_results::LoopResults;
use super::{conditions, journaled, perform, retries};
use crate::actions::HostPlan;
use crate::connection::{ConnectionSpec, HostConnection};
use crate::journal::{ItemKey, TaskJournal};
use crate::keywords::render_count;
use crate::render::HostTask;
use crate::result::ActionResult;
use crate::vars::{PossibleReads, ReadBarrier, Scope};

/// How much content may be on its way at once.
const BYTES_IN_FLIGHT: usize = 8 << 20;

struct Pipeline<'a, 'r> {
    running: &'a RunningTask<'a>,
    scope: &'a Scope,
    items: &'a LoopItems,
    results: &'r mut LoopResults<'a>,
    window: usize,
    widest_window: usize,
    /// The first item that is neither over nor in flight.
    next_index: usize,
    in_flight: VecDeque<InFlight<'a>>,
    /// The channel that the items in flight were sent on.
    channel: Option<(ConnectionSpec, Channel)>,
    /// The links that are lost, which no later item tries.
    lost: Vec<Target>,
    is_broken_off: bool,
    /// Those that were sent on the channel behind the last item.
    probes: Option<SentProbes>,
}

struct InFlight<'a> {
    index: usize,
    item: Item<'a>,
    state: FlightState<'a>,
}

enum FlightState<'a> {
    Sent {
        connection: Box<HostConnection<'a>>,
        bytes: usize,
    },
    /// It needed no host, and only waits for its turn to be reported.
    Done(ActionResult),
}

/// What came of trying to start the next item.
#[derive(PartialEq, Eq)]
enum Start {
    Started,
    /// It is tried again when the items in flight are over.
    MustWait,
}

/// How many items may be in flight at once.
pub(super) fn window(host_task: HostTask<'_>, scope: &Scope, items: &LoopItems) -> Result<usize> {
    if !may_overlap(host_task, scope, items) {
        return Ok(1);
    }
    if let Some(written) = scope.defined("churten_loop_window")? {
        return render_count("churten_loop_window", &written, &scope.templar());
    }
    let window = host_task.run().config.int(settings::CHURTEN_LOOP_WINDOW);
    Ok(window.and_then(|window| usize::try_from(window).ok()).unwrap_or(1).max(1))
}

/// Whether an item may run before the one ahead of it has been judged.
fn may_overlap(host_task: HostTask<'_>, scope: &Scope, items: &LoopItems) -> bool {
    let written = &host_task.task.written;
    let control = &written.loop_control;
    if !written.until.is_empty() || written.retries.is_some() || !control.break_when.is_empty() || items.pause.is_some()
    {
        return false;
    }
    let mut reads = PossibleReads::default();
    let conditions = written.changed_when.iter().chain(&written.failed_when).filter_map(Value::as_text);
    let projections = written.register.iter().filter_map(|projection| projection.expression.as_ref());
    for expression in conditions.chain(projections) {
        reads.add_expression(expression, scope);
    }
    if let Some(label) = &control.label {
        reads.add_value(label, scope);
    }
    !reads.world
}

pub(super) fn run<'a>(
    running: &'a RunningTask<'a>,
    scope: &'a Scope,
    items: &'a LoopItems,
    results: &mut LoopResults<'a>,
    window: usize,
) {
    let mut pipeline = Pipeline {
        running,
        scope,
        items,
        results,
        window,
        widest_window: window,
        next_index: 0,
        in_flight: VecDeque::new(),
        channel: None,
        lost: Vec::new(),
        is_broken_off: false,
        probes: None,
    };
    while pipeline.has_more() || !pipeline.in_flight.is_empty() {
        if pipeline.is_full() || !pipeline.has_more() {
            pipeline.look_ahead();
            pipeline.finish_oldest();
        } else if pipeline.start_next() == Start::MustWait {
            while !pipeline.in_flight.is_empty() {
                pipeline.finish_oldest();
            }
        }
    }
    if let (Some(probes), Some((spec, channel))) = (pipeline.probes, &mut pipeline.channel) {
        probes.receive(running, spec, channel);
    }
}

impl<'a> Pipeline<'a, '_> {
    fn has_more(&self) -> bool {
        self.next_index < self.items.len() && !self.is_broken_off && !self.running.host_task.run().stop.is_raised()
    }

    /// Sends probes once the last item is on its way.
    fn look_ahead(&mut self) {
        if let Some((spec, channel)) = &mut self.channel
            && self.probes.is_none()
            && self.next_index == self.items.len()
        {
            self.probes = Some(SentProbes::send(self.running, spec, channel));
        }
    }

    fn is_full(&self) -> bool {
        let bytes = |sent: &InFlight<'_>| if let FlightState::Sent { bytes, .. } = sent.state { bytes } else { 0 };
        self.in_flight.len() >= self.window || self.in_flight.iter().map(bytes).sum::<usize>() > BYTES_IN_FLIGHT
    }

    fn start_next(&mut self) -> Start {
        if let Some(pause) = self.items.pause
            && self.next_index > 0
            && self.running.host_task.run().sleep(pause).is_err()
        {
            return Start::MustWait;
        }
        let is_ahead = !self.in_flight.is_empty();
        let is_local = self.channel.as_ref().is_some_and(|(spec, _)| spec.target.is_on_controller());
        let barrier = if is_ahead { ReadBarrier::ahead_of_turn(is_local) } else { ReadBarrier::Open };
        let mut scope = self.scope.clone();
        scope.item = Some(self.items.variables(self.next_index));
        scope.barrier = barrier.clone();
        if let Some((journal, key)) = self.running.journal.as_ref().zip(self.items.journal_key(self.next_index)) {
            self.run_journaled(journal, key, scope);
            return Start::Started;
        }
        let (mut item, step, spec) = self.prepare(scope);
        if barrier.was_hit() {
            return Start::MustWait;
        }
        match (step, spec) {
            (NextStep::OnHost(connection, HostPlan::Request(request)), Some(spec))
                if self.window > 1 && request.background.is_none() && !item.rendered.ignore_unreachable =>
            {
                self.send_ahead(item, connection, spec, *request)
            }
            (NextStep::Done(result), _) if is_ahead && !self.results.is_ended_by(&result) => {
                self.queue(item, FlightState::Done(result));
                Start::Started
            }
            _ if is_ahead => Start::MustWait,
            (step, spec) => {
                self.channel = None;
                let result = retries::finish(&mut item, step);
                self.next_index += 1;
                self.report(self.next_index - 1, item, result, spec.as_ref());
                Start::Started
            }
        }
    }

    /// Also gives the link that the item needs.
    fn prepare(&self, scope: Scope) -> (Item<'a>, NextStep<'a>, Option<ConnectionSpec>) {
        let (item, mut step) = Item::prepare(self.running, scope);
        let spec = if let NextStep::OnHost(connection, _) = &step { connection.native_spec().cloned() } else { None };
        if spec.as_ref().is_some_and(|spec| self.lost.contains(&spec.target)) {
            let reason = "The item did not run, because the connection to the host was lost.";
            step = NextStep::Done(ActionResult::unreachable(reason));
        }
        (item, step, spec)
    }

    /// Nothing is sent ahead under a journal, so that a run which is killed leaves only one item in doubt.
    fn run_journaled(&mut self, journal: &TaskJournal<'_>, key: &ItemKey, scope: Scope) {
        let index = self.next_index;
        let mut used = None;
        let (item, result) = journaled::run_item(self.running, journal, key, Some(index), scope, |scope| {
            let (item, step, spec) = self.prepare(scope);
            used = spec;
            (item, step)
        });
        self.next_index += 1;
        self.report(index, item, result, used.as_ref());
    }

    fn send_ahead(
        &mut self,
        item: Item<'a>,
        connection: Box<HostConnection<'a>>,
        spec: ConnectionSpec,
        request: Request,
    ) -> Start {
        let is_ahead = !self.in_flight.is_empty();
        if is_ahead && self.channel.as_ref().is_none_or(|(open, _)| *open != spec) {
            return Start::MustWait;
        }
        if !request.can_be_probed() {
            self.running.host_task.run().progress.disturbances.note();
        } else if !is_ahead && let Some(reply) = look_ahead::known_reply(self.running, &spec, &request) {
            self.finish_unqueued(item, &connection, Ok(reply));
            return Start::Started;
        }
        let size = |content: &Content| if let Content::Bytes(bytes) = content { bytes.len() } else { 0 };
        let bytes = request.attachments.iter().map(|attachment| size(&attachment.content)).sum();
        match self.send(&connection, spec, request) {
            Ok(()) => self.queue(item, FlightState::Sent { connection, bytes }),
            // An item that could not be sent may need what those in flight are making, so it gets another chance.
            Err(_) if is_ahead => return Start::MustWait,
            Err(error) => self.finish_unqueued(item, &connection, Err(error)),
        }
        Start::Started
    }

    /// Ends the next item, while none is in flight.
    fn finish_unqueued(
        &mut self,
        mut item: Item<'a>,
        connection: &HostConnection<'_>,
        reply: Result<Reply, LinkError>,
    ) {
        let mut result = perform::finish_sent(&item, connection, reply);
        conditions::apply(&mut item, &mut result);
        self.next_index += 1;
        self.report(self.next_index - 1, item, result, connection.native_spec());
    }

    fn send(
        &mut self,
        connection: &HostConnection<'_>,
        spec: ConnectionSpec,
        request: Request,
    ) -> Result<(), LinkError> {
        let channel = match self.channel.take() {
            Some((open, channel)) if open == spec => channel,
            _ => connection.open(&spec)?,
        };
        self.channel.insert((spec, channel)).1.send(request)
    }

    fn queue(&mut self, item: Item<'a>, state: FlightState<'a>) {
        self.in_flight.push_back(InFlight { index: self.next_index, item, state });
        self.next_index += 1;
    }

    fn finish_oldest(&mut self) {
        let Some(InFlight { index, mut item, state }) = self.in_flight.pop_front() else { return };
        item.vars.open_barrier();
        let connection = match state {
            FlightState::Done(result) => return self.report(index, item, result, None),
            FlightState::Sent { connection, .. } => connection,
        };
        let Some((_, channel)) = &mut self.channel else {
            let reason = "The connection to the host was lost before this item was answered. It may have run.";
            return self.report(index, item, ActionResult::unreachable(reason), None);
        };
        let reply = connection.receive(channel);
        // The agent has dropped what was queued behind such a reply, and what was rendered ahead may be out of date.
        if reply.as_ref().is_ok_and(Reply::drops_queue) || matches!(reply, Err(LinkError::BecomeTimedOut(_))) {
            self.in_flight.clear();
            self.next_index = index + 1;
            // The next item is likely to do the same, so fewer are rendered in vain.
            self.window = self.window.div_ceil(4).max(2).min(self.widest_window);
            self.channel = None;
            self.probes = None;
        } else {
            self.window = self.widest_window.min(self.window.saturating_add(1));
        }
        if matches!(reply, Err(LinkError::Unreachable(_))) {
            self.channel = None;
        }
        let mut result = perform::finish_sent(&item, &connection, reply);
        conditions::apply(&mut item, &mut result);
        self.report(index, item, result, connection.native_spec());
    }

    /// `spec` is that of the link which the item used.
    fn report(&mut self, index: usize, mut item: Item<'a>, mut result: ActionResult, spec: Option<&ConnectionSpec>) {
        if let Some(spec) = spec
            && result.status() == Status::Unreachable
            && !item.rendered.ignore_unreachable
            && !self.lost.contains(&spec.target)
        {
            self.lost.push(spec.target.clone());
        }
        if self.results.is_ended_by(&result) {
            self.is_broken_off = true;
            return self.results.replace_with(&item, result);
        }
        self.is_broken_off |= conditions::apply_break_when(&mut item, &mut result);
        self.results.add(index, self.items.item(index), &mut item, result);
    }
}
