//! Applies what a task left behind: variables, counts, notifications and failures. Under `linear` that waits until
//! every host has finished the task, so that no host sees another's result early.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use churten_events::{Event, Status};
use churten_playbook::Loop;
use churten_value::{Map, Result, Value, map};

use super::dispatch::Round;
use super::frame::{Cohort, Frame, Guard, Member, Stack, Work};
use super::includes::IncludeRequest;
use super::{Batch, Strategy};
use crate::host::Host;
use crate::task::{Ending, untrusted};

impl Batch {
    pub(super) fn conclude(
        &self,
        round: &Round,
        members: &Cohort,
        endings: Vec<Option<Ending>>,
        guard: Guard,
        stack: &mut Stack,
    ) -> Result<()> {
        let (mut failed, mut lost, mut is_excused) = (Vec::new(), Vec::new(), true);
        let mut request = IncludeRequest::new(round);
        for (member, ending) in members.iter().zip(endings) {
            let (host, Some(mut ending)) = (&member.host, ending) else { continue };
            self.count(round, host, &ending, guard);
            self.commit(round, host, &ending, guard)?;
            match ending.status {
                Status::Failed => failed.push(host.clone()),
                Status::Unreachable if !ending.ignored => lost.push(host.clone()),
                Status::Ok | Status::Changed if !ending.included.is_empty() => {
                    request.wanted.insert(host.name.clone(), std::mem::take(&mut ending.included));
                }
                _ => {}
            }
            is_excused &= match ending.status {
                Status::Failed => ending.ignored,
                // As in Ansible, `ignore_unreachable` does not lift `any_errors_fatal`.
                Status::Unreachable => round.task.place.may_be_on(churten_playbook::Keyword::IgnoreErrors),
                _ => true,
            };
        }
        if !(failed.is_empty() && lost.is_empty()) {
            self.stage.roster.lock().changed();
        }
        if !lost.is_empty() {
            self.parked.lock().push((lost, stack.clone()));
        }
        if !request.wanted.is_empty() {
            stack.push(Frame { work: Work::Include(Arc::new(request)), members: members.clone(), guard });
        }
        if (round.fatal || round.once) && !is_excused {
            self.fail_all_but(&failed);
            if round.shared && !failed.is_empty() && round.task.place.in_block && !round.task.handler {
                reserve_next_section(&failed, stack);
            }
        }
        self.check_failure_rate(&failed, stack);
        Ok(())
    }

    fn count(&self, round: &Round, host: &Host, ending: &Ending, guard: Guard) {
        let mut standing = host.standing.lock();
        if let Some(role) =
            round.task.place.role.as_ref().filter(|_| !matches!(ending.status, Status::Skipped | Status::Unreachable))
        {
            standing.play.roles_begun.insert(role.id);
        }
        let tally = &mut standing.tally;
        match ending.status {
            Status::Skipped => tally.skipped += 1,
            Status::Ok | Status::Changed if round.task.is_include() => {}
            Status::Unreachable if !ending.ignored => {
                tally.unreachable += 1;
                (standing.unreachable, standing.play.removed) = (true, true);
            }
            Status::Failed if !ending.ignored => {
                *(if guard.rescued { &mut tally.rescued } else { &mut tally.failed }) += 1;
                (standing.failed, standing.play.removed) = (true, standing.play.removed || !guard.rescued);
                drop(standing);
                if guard.rescued {
                    host.set(&map! { "ansible_failed_task" => describe(round, ending.args.as_ref()), "ansible_failed_result" => ending.result.clone() });
                } else if !guard.always {
                    self.strike(host);
                }
            }
            status => {
                tally.ok += 1;
                tally.ignored += u64::from(ending.ignored);
                tally.changed += u64::from(ending.changed && status != Status::Unreachable);
            }
        }
    }

    fn commit(&self, round: &Round, host: &Arc<Host>, ending: &Ending, guard: Guard) -> Result<()> {
        let reached = if round.shared { &self.hosts } else { std::slice::from_ref(host) };
        let reached = || reached.iter().filter(|other| Arc::ptr_eq(other, host) || !other.standing.lock().unreachable);
        if matches!(ending.status, Status::Ok | Status::Changed) {
            for (owner, changes) in &ending.changes {
                match owner {
                    Some(delegate) => delegate.apply(changes, self.run()),
                    None => reached().for_each(|host| host.apply(changes, self.run())),
                }
            }
            for stats in &ending.stats {
                match stats.is_set("per_host") {
                    true => reached().for_each(|host| self.keep_stats(&host.name, stats)),
                    false => self.keep_stats("_run", stats),
                }
            }
            for name in ending.notify.iter().filter(|_| ending.changed) {
                self.notify(name, host, guard).map_err(|error| error.at(name.origin()).at(round.task.origin()))?;
            }
        }
        if let Some(registered) = &ending.registered {
            reached().for_each(|host| host.set(registered));
        }
        Ok(())
    }

    fn keep_stats(&self, owner: &str, stats: &Map) {
        let mut all = self.run().custom_stats.lock();
        let mut own = all.get(owner).and_then(Value::as_map).cloned().unwrap_or_default();
        for (name, new) in stats.get("data").and_then(Value::as_map).into_iter().flatten() {
            let sum = match (own.get(name).filter(|_| stats.is_set("aggregate")), new) {
                (None, _) => new.clone(),
                (Some(Value::Int(old)), Value::Int(new)) => Value::Int(old.saturating_add(*new)),
                (Some(Value::Float(old)), Value::Float(new)) => (old + new).into(),
                (Some(Value::Str(old)), Value::Str(new)) => format!("{old}{new}").into(),
                (Some(Value::List(old)), Value::List(new)) => old.iter().chain(new).collect(),
                (Some(Value::Map(old)), Value::Map(new)) => churten_builtins::combine(old, new, true).into(),
                (Some(old), _) => old.clone(),
            };
            own.insert(name, sum);
        }
        all.insert(owner, own);
    }

    /// The host takes no part in later plays.
    pub(super) fn strike(&self, host: &Host) {
        host.standing.lock().struck = true;
        self.struck.lock().insert(host.name.clone());
    }

    pub(super) fn fail_all_but(&self, failed: &[Arc<Host>]) {
        let failed: std::collections::HashSet<_> = failed.iter().map(|host| &host.name).collect();
        for host in self.hosts.iter().filter(|host| !failed.contains(&host.name)) {
            let mut standing = host.standing.lock();
            if !standing.unreachable {
                standing.failed |= !standing.play.ended;
                standing.play.removed = true;
                drop(standing);
                self.strike(host);
            }
        }
        self.stage.roster.lock().changed();
    }

    pub(super) fn check_failure_rate(&self, failed: &[Arc<Host>], stack: &mut Stack) {
        let Some(most) = self.max_fail_percentage.filter(|_| self.strategy == Strategy::Linear) else { return };
        if self.struck.lock().len() as f64 / self.hosts.len() as f64 > most / 100.0 {
            self.abort(failed);
            if self.struck.lock().len() >= self.hosts.iter().filter(|host| !host.standing.lock().unreachable).count() {
                self.run().emit(&Event::NoHostsRemaining);
                stack.clear();
            }
        }
    }

    pub(super) fn abort(&self, failed: &[Arc<Host>]) {
        self.fail_all_but(failed);
        self.run().emit(&Event::NoHostsRemaining);
        self.aborted.store(true, Ordering::Relaxed);
    }
}

/// When a `run_once` task fails, only its own host enters the next section of the block that holds it. The other
/// hosts fail in that section too, as in Ansible.
fn reserve_next_section(failed: &[Arc<Host>], stack: &mut Stack) {
    if let Some(Frame { work: Work::Rescue(_) | Work::Always(_), members, .. }) = stack.iter_mut().nth_back(1) {
        let ran = |member: &&Member| failed.iter().any(|host| Arc::ptr_eq(host, &member.host));
        *members = members.iter().filter(ran).cloned().collect();
    }
}

/// `ansible_failed_task`.
fn describe(round: &Round, args: Option<&Map>) -> Map {
    let (written, place) = (&round.task.written, &round.task.place);
    let texts = |values: &[Value]| values.iter().map(untrusted).collect::<Value>();
    let role = round.shown.role.as_ref().map(|role| format!("{role} : ")).unwrap_or_default();
    let name = written.name.as_ref().map_or("", |_| round.shown.name.strip_prefix(&role).unwrap_or(&round.shown.name));
    let (source, lookup) = match &written.source {
        Some(Loop::List(items)) => (Some(untrusted(items)), None),
        Some(Loop::With { lookup, terms }) => (Some(untrusted(terms)), Some(lookup)),
        None => (None, None),
    };
    let mut task = map! {
        "name" => name, "action" => untrusted(&written.action.clone().into()), "uuid" => format!("00000000-0000-4000-8000-{:012x}", round.task.id),
        "args" => args.unwrap_or(&written.args).iter().map(|(name, value)| (name, untrusted(value))).collect::<Map>(),
        "when" => texts(&place.when), "tags" => texts(&place.tags), "vars" => written.keywords.vars.clone(),
        "changed_when" => texts(&written.changed_when), "failed_when" => texts(&written.failed_when), "until" => texts(&written.until),
        "loop" => source, "loop_with" => lookup, "retries" => written.retries.as_ref().map(untrusted),
        "delay" => written.delay.as_ref().map_or(Value::Int(5), untrusted),
        "async_val" => written.async_limit.as_ref().map_or(Value::Int(0), untrusted),
        "collections" => place.collections.iter().collect::<Value>(),
        "register" => written.register.first().map(|projection| &projection.name),
    };
    for keyword in churten_playbook::Keyword::all() {
        task.insert(keyword.name(), place.written(keyword).next().map(untrusted));
    }
    task
}
