//! Takes a host through a loop, sending each item before the last one's answer is back wherever nobody could tell.
//!
//! An item that is rendered ahead has a gate in its scope, which trips if it reads anything that the items in flight
//! could change. It is then rendered again once they are over.

use std::collections::VecDeque;

use churten_events::Status;
use churten_protocol::{Reply, Request};
use churten_transport::{Channel, LinkError, Target};

use super::call::Step;
use super::items::Loop;
use super::ledger::Ledger;
use super::{Call, Job, Route, Verdict, attempts};
use crate::actions::Plan;
use crate::scope::{Gate, Reach, Scope};

/// How much content may be on its way at once.
const BYTES_IN_FLIGHT: usize = 8 << 20;

struct Pipeline<'a, 'l> {
    job: &'a Job<'a>,
    scope: &'a Scope,
    items: &'a Loop,
    ledger: &'l mut Ledger<'a>,
    window: usize,
    /// The first item that is neither over nor in flight.
    next: usize,
    flight: VecDeque<InFlight<'a>>,
    link: Option<(Route, Channel)>,
    /// The links that are lost, which no later item tries.
    lost: Vec<Target>,
    broken_off: bool,
}

struct InFlight<'a> {
    index: usize,
    call: Call<'a>,
    /// Set if the item needed no host, and only waits for its turn.
    verdict: Option<Verdict>,
    bytes: usize,
}

pub(super) fn run<'a>(job: &'a Job<'a>, scope: &'a Scope, items: &'a Loop, ledger: &mut Ledger<'a>) {
    let window = if may_overlap(job, scope, items) { job.run().defaults.loop_window } else { 1 };
    let (flight, lost) = (VecDeque::new(), Vec::new());
    let mut pipeline =
        Pipeline { job, scope, items, ledger, window, next: 0, flight, link: None, lost, broken_off: false };
    while pipeline.has_more() || !pipeline.flight.is_empty() {
        let is_full = pipeline.flight.len() >= window
            || pipeline.flight.iter().map(|item| item.bytes).sum::<usize>() > BYTES_IN_FLIGHT;
        if is_full || !pipeline.has_more() {
            pipeline.land_one();
        } else if !pipeline.start_one() {
            while !pipeline.flight.is_empty() {
                pipeline.land_one();
            }
        }
    }
}

/// Whether an item may run before the one ahead of it has been judged.
fn may_overlap(job: &Job<'_>, scope: &Scope, items: &Loop) -> bool {
    let (written, control) = (&job.task.written, &job.task.written.loop_control);
    if !written.until.is_empty() || written.retries.is_some() || !control.break_when.is_empty() || items.pause.is_some()
    {
        return false;
    }
    let mut reach = Reach::default();
    let conditions =
        written.changed_when.iter().chain(&written.failed_when).filter_map(|condition| condition.as_text());
    let projections = written.register.iter().filter_map(|projection| projection.expression.as_ref());
    conditions.chain(projections).for_each(|expression| reach.expression(expression, scope));
    control.label.iter().for_each(|label| reach.value(label, scope));
    !reach.world
}

impl<'a> Pipeline<'a, '_> {
    fn has_more(&self) -> bool {
        self.next < self.items.len() && !self.broken_off && !self.job.run().is_stopping()
    }

    /// False if the next item must wait for those in flight.
    fn start_one(&mut self) -> bool {
        let (index, is_first) = (self.next, self.flight.is_empty());
        if let Some(pause) = self.items.pause.filter(|_| index > 0)
            && self.job.run().sleep(pause).is_err()
        {
            return true;
        }
        let local = self.link.as_ref().is_some_and(|(route, _)| route.target == Target::Local);
        let gate = if is_first { Gate::Open } else { Gate::ahead(local) };
        let mut scope = self.scope.clone();
        (scope.item, scope.gate) = (Some(self.items.variables(index)), gate.clone());
        let (mut call, mut step) = Call::prepare(self.job, scope, None);
        let route = if matches!(step, Step::Act(Plan::Request(_) | Plan::Talk(_))) { call.route().ok() } else { None };
        if gate.is_tripped() {
            return false;
        }
        if route.as_ref().is_some_and(|route| self.lost.contains(&route.target)) {
            step = Step::Over(Verdict::unreachable(
                "The item did not run, because the link to the host was lost.",
                self.job.task,
            ));
        }
        match (step, route) {
            (Step::Act(Plan::Request(request)), Some(route))
                if self.window > 1 && request.background.is_none() && !call.ignore_unreachable =>
            {
                if !is_first && self.link.as_ref().is_none_or(|(open, _)| *open != route) {
                    return false;
                }
                let bytes = request.attachments.iter().map(crate::actions::size_in_flight).sum();
                let failure = self.send(&call, route, *request).err();
                // An item that could not be sent may need what those in flight are making, so it gets another chance.
                if failure.is_some() && !is_first {
                    return false;
                }
                let verdict = failure.map(|error| {
                    let mut verdict =
                        call.answer(Err(error)).unwrap_or_else(|error| Verdict::from_error(error, self.job.task));
                    attempts::judge(&mut call, &mut verdict);
                    verdict
                });
                self.flight.push_back(InFlight { index, call, verdict, bytes });
                self.next += 1;
                self.flight.back().is_some_and(|item| item.verdict.is_none())
            }
            (Step::Over(verdict), _) if !is_first => {
                self.flight.push_back(InFlight { index, call, verdict: Some(verdict), bytes: 0 });
                self.next += 1;
                true
            }
            (_, _) if !is_first => false,
            (step, route) => {
                self.link = None;
                let verdict = attempts::finish(&mut call, step);
                self.next += 1;
                self.settle(index, call, verdict, route.map(|route| route.target));
                true
            }
        }
    }

    fn send(&mut self, call: &Call<'_>, route: Route, request: Request) -> Result<(), LinkError> {
        let (_, channel) = match self.link.take() {
            Some(link) if link.0 == route => self.link.insert(link),
            _ => self.link.insert((route.clone(), call.open(&route)?)),
        };
        channel.send(request)
    }

    fn land_one(&mut self) {
        let Some(InFlight { index, mut call, verdict, .. }) = self.flight.pop_front() else { return };
        call.refresh();
        let (reply, target) = match (verdict, &mut self.link) {
            (None, Some((route, channel))) => (call.receive(channel), route.target.clone()),
            (None, None) => {
                let reason = "The link to the host was lost before this item was answered. It may have run.";
                return self.settle(index, call, Verdict::unreachable(reason, self.job.task), None);
            }
            (Some(verdict), _) => {
                let lost = if verdict.status() == Status::Unreachable { call.route().ok() } else { None };
                return self.settle(index, call, verdict, lost.map(|route| route.target));
            }
        };
        // The agent has dropped what was queued behind such a reply, and what was rendered ahead may be out of date.
        if reply.as_ref().is_ok_and(Reply::drops_queue) {
            self.flight.clear();
            (self.next, self.link) = (index + 1, None);
        }
        if matches!(reply, Err(LinkError::Unreachable(_))) {
            self.link = None;
        }
        let mut verdict = call.answer(reply).unwrap_or_else(|error| Verdict::from_error(error, self.job.task));
        attempts::judge(&mut call, &mut verdict);
        self.settle(index, call, verdict, Some(target));
    }

    fn settle(&mut self, index: usize, mut call: Call<'a>, mut verdict: Verdict, target: Option<Target>) {
        if verdict.status() == Status::Unreachable && !call.ignore_unreachable {
            self.lost.extend(target.filter(|target| !self.lost.contains(target)));
        }
        let conditions = &self.job.task.written.loop_control.break_when;
        if !conditions.is_empty() {
            match attempts::holds(&mut call, &verdict.data, conditions) {
                Ok(holds) => {
                    verdict.data.insert("break_when_result", holds);
                    self.broken_off = holds;
                }
                Err(error) => {
                    attempts::condition_failed(&mut verdict, "break_when", error);
                    self.broken_off = true;
                }
            }
        }
        self.ledger.item(index, self.items.item(index), &mut call, verdict);
    }
}
