//! Takes hosts into the files and roles that an include named, together wherever that is safe.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use churten_events::{Event, IncludedItem, Outcome, Status};
use churten_value::{Error, ErrorKind, Level, Notice, Result, Str, Value};

use super::dispatch::Round;
use super::frame::{self, Cohort, Frame, Guard, Member, Stack, Work};
use super::grouping::{self, Group, Visit};
use super::{Batch, Caution, caution_in};
use crate::host::Standing;
use crate::plan::{self, Inclusion, Task};
use crate::task::{Included, Verdict};

pub(super) struct IncludeRequest {
    task: Arc<Task>,
    shown: Arc<churten_events::Task>,
    /// By host.
    pub wanted: HashMap<Str, Vec<Included>>,
}

impl IncludeRequest {
    pub fn new(round: &Round) -> Self {
        Self { task: round.task.clone(), shown: round.shown.clone(), wanted: HashMap::new() }
    }
}

/// What `churten_merge_includes` says, from the most careful to the least.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Merging {
    Never,
    Auto,
    Always,
}

/// An include's visits, each with what it loaded and with the host as it will be inside.
struct Entering<'a> {
    visits: Vec<Visit<'a>>,
    loaded: Vec<Option<Arc<Inclusion>>>,
    inside: Vec<Member>,
    /// Ansible's groups, but for those that could not be loaded.
    lanes: Vec<Group>,
    failures: Vec<(Group, Error)>,
}

impl Batch {
    pub(super) fn include(
        &self,
        request: Arc<IncludeRequest>,
        members: Cohort,
        guard: Guard,
        stack: &mut Stack,
    ) -> Result<()> {
        let members: Cohort = members
            .iter()
            .filter(|member| request.wanted.contains_key(&member.host.name) && member.host.is_active())
            .cloned()
            .collect();
        if members.is_empty() || self.take_in_turns(&request, &members, guard, stack)? {
            return Ok(());
        }
        let entering = self.load(&request, &members)?;
        let together = grouping::by_position(&entering.visits, &entering.loaded);
        let merged_at =
            stack.iter().position(|frame| matches!(frame.work, Work::Merged) && has_several_lanes(&frame.members));
        let mut groups = &entering.lanes;
        let agree = grouping::agree(&entering.visits, &entering.lanes, &together);
        if !agree || merged_at.is_some() {
            let merging = self.merging(&request.task, &members)?;
            match (self.caution(&entering, merging), merged_at) {
                (Some(caution), merged_at) => {
                    self.explain(&request, &caution, merging == Merging::Auto && !agree);
                    if let Some(at) = merged_at {
                        stack.push(Frame { work: Work::Include(request.clone()), members: members.clone(), guard });
                        part_by_lane(stack, at);
                        return Ok(());
                    }
                }
                (None, _) if agree => {}
                (None, _) => {
                    groups = &together;
                    self.announce_merge(&request, merging);
                }
            }
        }
        let failing = self.report_failures(&request, &entering, guard);
        stack.extend((!failing.is_empty()).then(|| Frame { work: Work::Restore, members: failing.into(), guard }));
        self.expose(&entering);
        let first = stack.len();
        for group in groups {
            let Some(inclusion) = group.first().and_then(|index| entering.loaded[*index].as_ref()) else { continue };
            let members: Cohort = group.iter().map(|index| entering.inside[*index].clone()).collect();
            self.announce(&request, inclusion, group.iter().map(|index| &entering.visits[*index]).collect());
            stack.push(Frame {
                work: Work::Steps { nodes: inclusion.nodes.clone(), next: 0 },
                members: members.clone(),
                guard,
            });
            stack.extend(has_several_lanes(&members).then_some(Frame { work: Work::Merged, members, guard }));
        }
        stack[first..].reverse();
        if !entering.failures.is_empty() {
            self.after_failed_load(&request, &entering, stack)?;
        }
        Ok(())
    }

    /// Splits the hosts as `churten_serial` asks. False if they all fit in one turn.
    fn take_in_turns(
        &self,
        request: &Arc<IncludeRequest>,
        members: &Cohort,
        guard: Guard,
        stack: &mut Stack,
    ) -> Result<bool> {
        let Some(first) = members.first().filter(|_| members.len() > 1) else { return Ok(false) };
        let scope = self.scope(&request.task, first)?;
        let Some(written) = scope.defined("churten_serial")? else { return Ok(false) };
        let size = plan::count("churten_serial", &written, &scope.templar())?;
        for turn in members.chunks(size).rev().filter(|_| members.len() > size) {
            stack.push(Frame { work: Work::TurnEnd, members: turn.into(), guard });
            stack.push(Frame { work: Work::Include(request.clone()), members: turn.into(), guard });
        }
        Ok(members.len() > size)
    }

    /// As under `serial`, a turn in which every host fails spares those that are waiting.
    pub(super) fn end_turn(&self, members: &Cohort, guard: Guard, stack: &mut Stack) {
        let is_lost = |standing: &Standing| standing.unreachable || standing.failed && !guard.rescued;
        let others_wait = stack.last().is_some_and(|frame| matches!(frame.work, Work::Include(_)));
        if others_wait && frame::those(members, is_lost).len() == members.len() && !self.aborted.load(Ordering::Relaxed)
        {
            self.abort(&[], stack);
        }
    }

    fn load<'a>(&self, request: &'a IncludeRequest, members: &'a Cohort) -> Result<Entering<'a>> {
        let wishes = |member: &'a Member| {
            request.wanted.get(&member.host.name).into_iter().flatten().map(move |wanted| Visit { member, wanted })
        };
        let visits: Vec<Visit<'a>> = members.iter().flat_map(wishes).collect();
        let depth = request.task.around.as_ref().map_or(0, |place| place.depth) + 1;
        let inside = visits.iter().map(|visit| visit.member.clone()).collect();
        let mut entering =
            Entering { loaded: vec![None; visits.len()], inside, lanes: Vec::new(), failures: Vec::new(), visits };
        for group in grouping::by_value(&entering.visits) {
            let lane = self.run().id();
            for index in &group {
                let Visit { member, wanted } = &entering.visits[*index];
                if let Some((variables, _)) = &wanted.item {
                    entering.inside[*index].items = member.items.within(depth, variables.clone(), lane);
                }
            }
            match request.task.load(
                &self.stage,
                &entering.visits[group[0]].wanted.target,
                &entering.inside[group[0]].items,
            ) {
                Ok(inclusion) => {
                    group.iter().for_each(|index| entering.loaded[*index] = Some(inclusion.clone()));
                    entering.lanes.push(group);
                }
                Err(error) if error.kind() == ErrorKind::Parse => return Err(error.at(request.task.origin())),
                Err(error) => entering.failures.push((group, error.at(request.task.origin()))),
            }
        }
        Ok(entering)
    }

    /// The most careful of the hosts' settings.
    fn merging(&self, task: &Task, members: &Cohort) -> Result<Merging> {
        let of_member = |member| {
            let set = self.scope(task, member)?.templar().variable("churten_merge_includes")?;
            let value = set.unwrap_or_else(|| self.run().config.get("CHURTEN_MERGE_INCLUDES"));
            match value.to_flag() {
                Some(merges) => Ok(if merges { Merging::Always } else { Merging::Never }),
                None if value.as_str() == Some("auto") => Ok(Merging::Auto),
                None => Err(Error::failed(format!(
                    "churten_merge_includes must be auto, true or false, not {}.",
                    value.repr()
                ))
                .at(value.origin())),
            }
        };
        members.iter().map(of_member).try_fold(Merging::Always, |least, merging| Ok(least.min(merging?)))
    }

    fn caution(&self, entering: &Entering<'_>, merging: Merging) -> Option<Caution> {
        let general = |reason, liftable| Caution { reason, task: None, liftable };
        if merging == Merging::Never {
            return Some(general("churten_merge_includes is false", false));
        }
        let of_lane =
            |lane: &Group| caution_in(entering.loaded[lane[0]].as_ref()?, &self.stage, &entering.inside[lane[0]].items);
        let gravest = entering.lanes.iter().filter_map(of_lane).min_by_key(|caution| caution.liftable);
        match gravest {
            Some(caution) if !caution.liftable || merging == Merging::Auto => Some(caution),
            None if merging == Merging::Auto && grouping::are_own_names(&entering.visits) => {
                Some(general("each host's item is its own name", true))
            }
            _ => None,
        }
    }

    /// `may_advise` says that the user has made no choice, and that merging would change the groups.
    fn explain(&self, request: &IncludeRequest, caution: &Caution, may_advise: bool) {
        let culprit = match &caution.task {
            Some((title, Some(origin))) => format!(": '{title}' at {origin}"),
            Some((title, None)) => format!(": '{title}'"),
            None => String::new(),
        };
        let reason = format!(
            "'{}' takes hosts with different items in turn, because {}{culprit}.",
            request.shown.name, caution.reason
        );
        if may_advise && caution.liftable && !self.run().turns_announced.swap(true, Ordering::Relaxed) {
            let message =
                format!("{reason} If that is safe, `churten_merge_includes: true` would merge it, which is faster.");
            self.run().notice(Notice::new(Level::Info, message).at(request.task.origin()));
        }
        self.run().say(1, || reason);
    }

    fn announce_merge(&self, request: &IncludeRequest, merging: Merging) {
        if merging == Merging::Auto && !self.run().merge_announced.swap(true, Ordering::Relaxed) {
            let message = "Hosts with different items go through this include together, where Ansible takes them in turn. \
                Set churten_merge_includes to false for Ansible's order.";
            self.run().notice(Notice::new(Level::Info, message).at(request.task.origin()));
        }
    }

    /// Adds the roles and handlers that were loaded, once for each of Ansible's groups and in its order.
    fn expose(&self, entering: &Entering<'_>) {
        for lane in &entering.lanes {
            let Some(inclusion) = &entering.loaded[lane[0]] else { continue };
            self.handlers.lock().add(&inclusion.handlers, &entering.inside[lane[0]].items);
            for role in &inclusion.roles {
                Arc::make_mut(&mut self.stage.exports.write()).add(role, self.run());
            }
        }
    }

    fn announce(&self, request: &IncludeRequest, inclusion: &Inclusion, visits: Vec<&Visit<'_>>) {
        let mut labels = visits.iter().filter_map(|visit| visit.wanted.item.as_ref()).map(|(_, label)| label);
        let item = match labels.next() {
            None => IncludedItem::None,
            Some(first) if labels.all(|label| label == first) => IncludedItem::Same(first),
            Some(_) => IncludedItem::Various,
        };
        visits.iter().for_each(|visit| visit.member.host.standing.lock().tally.ok += 1);
        let hosts: Vec<Str> = visits.iter().map(|visit| visit.member.host.name.clone()).collect();
        self.run().emit(&Event::Included { task: &request.shown, name: &inclusion.name, hosts: &hosts, item });
    }

    /// Gives the hosts that have yet to fail: where a `rescue` or an `always` follows, Ansible first runs what did load.
    fn report_failures(&self, request: &IncludeRequest, entering: &Entering<'_>, guard: Guard) -> Vec<Member> {
        let (is_deferred, mut failing) = (guard.rescued || guard.always, Vec::new());
        for (group, error) in &entering.failures {
            let verdict = Verdict::refusal(Value::from(error.to_string()));
            for member in group.iter().map(|index| entering.visits[*index].member) {
                let host = &member.host;
                failing.extend(is_deferred.then(|| member.clone()));
                let mut standing = host.standing.lock();
                standing.tally.failed += 1;
                (standing.failed, standing.play.removed, standing.play.forgiven) = (!is_deferred, !is_deferred, false);
                drop(standing);
                self.strike(host);
                self.run().emit(&Event::Done(&Outcome {
                    task: request.shown.clone(),
                    host: host.name.clone(),
                    delegate: None,
                    status: Status::Failed,
                    result: verdict.data.clone(),
                    label: None,
                    looped: request.task.written.source.is_some(),
                    ignored: false,
                    always_shown: false,
                    error: Some(error.clone()),
                    notices: Vec::new(),
                }));
            }
        }
        failing
    }

    /// A file that cannot be loaded counts towards `any_errors_fatal` and `max_fail_percentage` as a failed task does.
    fn after_failed_load(&self, request: &IncludeRequest, entering: &Entering<'_>, stack: &mut Stack) -> Result<()> {
        let members: Vec<&Member> =
            entering.failures.iter().flat_map(|(group, _)| group).map(|index| entering.visits[*index].member).collect();
        let failed: Vec<_> = members.iter().map(|member| member.host.clone()).collect();
        self.stage.roster.lock().changed();
        if let Some(first) = members.first().filter(|_| self.strategy == super::Strategy::Linear) {
            let is_fatal = request
                .task
                .place
                .flag(churten_playbook::Keyword::AnyErrorsFatal, &self.scope(&request.task, first)?.templar())?;
            if is_fatal.unwrap_or(self.run().defaults.any_errors_fatal) {
                self.fail_all_but(&failed, false, stack);
            }
        }
        self.check_failure_rate(&failed, stack);
        Ok(())
    }
}

fn has_several_lanes(members: &[Member]) -> bool {
    members.windows(2).any(|pair| pair[0].items.lane() != pair[1].items.lane())
}

/// Undoes the merge that the frame at `at` marks: each of Ansible's groups finishes the work above it in turn.
fn part_by_lane(stack: &mut Stack, at: usize) {
    let frames = stack.split_off(at);
    let Some((marker, above)) = frames.split_first() else { return };
    let mut lanes: Vec<u64> = marker.members.iter().map(|member| member.items.lane()).collect();
    lanes.sort_unstable();
    lanes.dedup();
    let part = |member: &Member| Some((member.host.name.clone(), lanes.binary_search(&member.items.lane()).ok()?));
    let parts: HashMap<Str, usize> = marker.members.iter().filter_map(part).collect();
    stack.extend(frame::split(above, lanes.len(), |host| parts.get(&host.name).copied()).into_iter().rev().flatten());
}
