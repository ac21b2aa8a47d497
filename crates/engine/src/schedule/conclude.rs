//! Applies what a task left behind: variables, counts, notifications and failures. Under `linear` that waits until
//! every host has finished the task, so that no host sees another's result early.

use std::sync::Arc;

use churten_events::Status;
use churten_value::{Map, Result, Value, map};

use super::dispatch::Round;
use super::frame::{Cohort, Frame, Guard, Stack, Work};
use super::includes::IncludeRequest;
use super::{Batch, failed_task};
use crate::host::Host;
use crate::task::Ending;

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
            if ending.is_fault {
                self.give_up_on(host);
                failed.push(host.clone());
                is_excused = false;
                continue;
            }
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
            self.fail_all_but(&failed, round.shared && !failed.is_empty(), stack);
        }
        self.check_failure_rate(&failed, stack);
        Ok(())
    }

    /// After a fault of our own, nothing is known of the host's state, so no `rescue` or `always` takes it up.
    fn give_up_on(&self, host: &Host) {
        let mut standing = host.standing.lock();
        standing.tally.failed += 1;
        standing.failed = true;
        standing.play.ended = true;
        standing.play.removed = true;
        drop(standing);
        self.strike(host);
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
                // As in Ansible, a handler's failure counts as rescued anywhere in an outermost block with a `rescue`.
                let is_rescued = guard.rescued || guard.flushing && guard.outermost_has_rescue == Some(true);
                *(if is_rescued { &mut tally.rescued } else { &mut tally.failed }) += 1;
                (standing.failed, standing.play.removed) = (true, standing.play.removed || !is_rescued);
                drop(standing);
                if is_rescued {
                    let task = failed_task::describe(&round.task, &round.shown, ending.rendered.as_ref(), self.run());
                    host.set(&map! { "ansible_failed_task" => task, "ansible_failed_result" => ending.result.clone() });
                }
                if !guard.rescued && !guard.always {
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
}
