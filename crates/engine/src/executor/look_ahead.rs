//! Asks a host about its next tasks right behind the present request, and uses each answer in place of a round trip if it
//! is still what a real run would give. docs/performance.md has the rules.

use std::time::Instant;

use churten_playbook::Keyword;
use churten_protocol::{Content, Reply, Request};
use churten_transport::{Channel, LinkError};
use churten_vault::secrets;

use super::item::{Item, NextStep, RunningTask};
use super::loop_items::LoopItems;
use crate::actions::{HostPlan, prefers_python};
use crate::connection::{ConnectionSpec, HostConnection, Moment, Probe};
use crate::plan::{Builtin, Task};
use crate::render::{HostTask, UpcomingTask};
use crate::vars::{ReadBarrier, Scope};

const MOST_PROBES: usize = 256;

/// Whether a task is one request for each item, to a module that may be probed.
pub(crate) fn may_be_probed(task: &Task) -> bool {
    let written = &task.written;
    let is_such_a_module =
        [Builtin::Copy, Builtin::Template, Builtin::Package].into_iter().any(|builtin| task.is(builtin))
            || task.action.builtin.is_none() && task.action.native_module.is_some_and(churten_protocol::may_be_probed);
    let is_guarded_command = (task.is(Builtin::Command) || task.is(Builtin::Shell))
        && ["creates", "removes"].iter().any(|name| written.args.contains_key(*name));
    (is_such_a_module || is_guarded_command)
        && written.until.is_empty()
        && [&written.retries, &written.delay, &written.async_limit, &written.loop_control.pause]
            .iter()
            .all(|given| given.is_none())
        && written.loop_control.break_when.is_empty()
        && task.context.written(Keyword::DelegateTo).next().is_none()
}

/// The reply that a probe has already given for this request. Nothing of the host's may be in flight.
pub(super) fn known_reply(running: &RunningTask<'_>, spec: &ConnectionSpec, request: &Request) -> Option<Reply> {
    let (host, disturbances) = (&running.host_task.host.name, &running.host_task.run().progress.disturbances);
    if !running.connections.with_probe_answers(host, |answers| answers.has_any(disturbances.count())) {
        return None;
    }
    let probe = Probe::of(request)?;
    running.connections.with_probe_answers(host, |answers| answers.take(&probe, spec, disturbances.count()))
}

/// Gets the reply to a task's only request, from an earlier probe or else from the host.
pub(super) fn exchange(
    running: &RunningTask<'_>,
    connection: &HostConnection<'_>,
    spec: &ConnectionSpec,
    request: Request,
) -> Result<Reply, LinkError> {
    if let Some(reply) = known_reply(running, spec, &request) {
        return Ok(reply);
    }
    let mut channel = connection.open(spec)?;
    channel.send(request)?;
    let probes = SentProbes::send(running, spec, &mut channel);
    let reply = connection.receive(&mut channel)?;
    if matches!(reply, Reply::Done(_)) {
        probes.receive(running, spec, &mut channel);
    }
    Ok(reply)
}

pub(super) struct SentProbes {
    probes: Vec<Probe>,
    sent: Moment,
}

impl SentProbes {
    /// The channel's user is the present task's, so no probe starts a login or a change of user.
    pub fn send(running: &RunningTask<'_>, spec: &ConnectionSpec, channel: &mut Channel) -> Self {
        let host_task = running.host_task;
        let disturbances = host_task.run().progress.disturbances.count();
        let mut sent = Self { probes: Vec::new(), sent: Moment { time: Instant::now(), disturbances } };
        let (host, connections) = (&host_task.host.name, running.connections);
        let wants_more = || {
            connections.with_probe_answers(host, |answers| {
                answers.has_any(disturbances);
                answers.wants_more()
            })
        };
        if host_task.upcoming.is_empty() || !wants_more() {
            return sent;
        }
        let mut room = MOST_PROBES;
        for upcoming in host_task.upcoming {
            for probe in probes_for(running, upcoming, spec, &mut room) {
                if connections.with_probe_answers(host, |answers| answers.has(&probe, spec)) {
                    continue;
                }
                if channel.send(probe.request.clone()).is_ok() {
                    sent.probes.push(probe);
                }
            }
        }
        sent
    }

    /// Every request before the probes must have been answered.
    pub fn receive(self, running: &RunningTask<'_>, spec: &ConnectionSpec, channel: &mut Channel) {
        if self.probes.is_empty() {
            return;
        }
        // The next task meets whatever has gone wrong with the link, and reports it.
        let answered = |probe| Some((probe, channel.receive(&mut |_, _| {}).ok()?));
        let replies = self.probes.into_iter().map_while(answered).collect();
        running
            .connections
            .with_probe_answers(&running.host_task.host.name, |answers| answers.add(replies, spec, self.sent));
    }
}

/// A probe for each item of the task that can have one. `room` is how many items may still be rendered.
fn probes_for(
    present: &RunningTask<'_>,
    upcoming: &UpcomingTask,
    spec: &ConnectionSpec,
    room: &mut usize,
) -> Vec<Probe> {
    let UpcomingTask { task, include_items, pending } = upcoming;
    let host_task = HostTask { task, include_items, upcoming: &[], ..present.host_task };
    if *room == 0 || prefers_python(host_task.run(), &task.action, &task.written.action) {
        return Vec::new();
    }
    let running = RunningTask::new(host_task, present.connections);
    let Ok(scope) = host_task.scope() else { return Vec::new() };
    let with_barrier = |item| {
        let mut scope = scope.clone();
        scope.item = item;
        scope.barrier = ReadBarrier::for_probe(pending.clone());
        scope
    };
    let loop_scope = with_barrier(None);
    let items = match LoopItems::resolve(host_task, &loop_scope) {
        Ok(_) if loop_scope.barrier.was_hit() => Vec::new(),
        Ok(None) => vec![None],
        Ok(Some(items)) => (0..items.len().min(*room)).map(|index| Some(items.variables(index))).collect(),
        Err(_) => Vec::new(),
    };
    *room -= items.len();
    items.into_iter().filter_map(|item| probe_for(&running, &|| with_barrier(item.clone()), spec)).collect()
}

fn probe_for<'a>(running: &'a RunningTask<'a>, new_scope: &dyn Fn() -> Scope, spec: &ConnectionSpec) -> Option<Probe> {
    let mut item = Item::new(running, new_scope());
    let false_condition = item.first_false_condition();
    let may_be_excluded = item.vars.scope.barrier.was_hit();
    if may_be_excluded {
        item = Item::new(running, new_scope());
    } else if !matches!(false_condition, Ok(None)) {
        return None;
    }
    item.rendered.complete(running.host_task, &item.vars.templar).ok()?;
    let Ok(NextStep::OnHost(connection, HostPlan::Request(request))) = item.plan_action() else { return None };
    if item.vars.scope.barrier.was_hit() || connection.native_spec() != Some(spec) {
        return None;
    }
    if request.no_log || holds_known_secret(&request) || may_be_excluded && request.has_content_in_arguments() {
        return None;
    }
    Probe::of(&request)
}

/// A file's checksum counts too, if the file holds a known secret, since a short one could be guessed from it.
fn holds_known_secret(request: &Request) -> bool {
    let holds_secret = |content: &Content| {
        let Content::Bytes(bytes) = content else { return false };
        let text = String::from_utf8_lossy(bytes);
        secrets::mask(&text) != text
    };
    !request.secrets.is_empty() || request.attachments.iter().any(|attachment| holds_secret(&attachment.content))
}
