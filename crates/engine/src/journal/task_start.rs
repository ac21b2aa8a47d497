//! Decides whether a host replays a task or runs it, and refuses a task that has changed before the run's stop.

use churten_value::{Error, Notice, Result, Str};

use super::entries::{Entry, HostEntry, TaskRecord};
use super::fingerprints;
use super::history::Step;
use super::mending::Relation;
use super::opening::refusal;
use super::run_journal::Journal;
use super::task_journal::TaskJournal;
use crate::plan::Builtin;
use crate::render::HostTask;
use crate::vars::Scope;

pub(crate) enum TaskStart<'a> {
    Replay(Box<Step>),
    Run(TaskJournal<'a>),
    /// The task only reads what it needs afresh, so it runs and leaves no record.
    RunUnrecorded,
    /// The task is new, and the host had got past its place.
    Skip,
}

impl Journal {
    /// An error says what has changed before the place at which the run stopped.
    pub fn begin_task<'a>(&'a self, host_task: HostTask<'a>, scope: &Scope) -> Result<TaskStart<'a>> {
        let task = host_task.task;
        register_passwords(scope)?;
        // The user may mend a variable in its file. The tasks that read it are compared one by one.
        if task.is(Builtin::IncludeVars) {
            return Ok(TaskStart::RunUnrecorded);
        }
        let record = self.record_of(task, host_task.failure_handling);
        let name = &host_task.host.name;
        loop {
            let mut hosts = self.hosts.lock();
            let own = hosts.entry(name.clone()).or_default();
            let Some(next) = own.pending.front() else {
                let tasks = self.tasks.lock();
                let is_this = |step: &Step| matches!(tasks.relation(&record, step), Relation::Same | Relation::Mended);
                let continued = own.unfinished.iter().position(is_this);
                let earlier = continued.map(|index| own.unfinished.remove(index));
                own.position += 1;
                drop((tasks, hosts));
                if let Some(step) = &earlier {
                    self.warn_of_items_before_mend(step, &record, host_task, scope)?;
                }
                self.file.append(&Entry::Host(name.to_string(), HostEntry::Task(record, continued)))?;
                return Ok(TaskStart::Run(TaskJournal::new(self, host_task, true, earlier)));
            };
            let relation = self.tasks.lock().relation(&record, next);
            // Under `gathering = smart`, the cache may have had the facts then and lack them now.
            if relation != Relation::Same && task.is(Builtin::GatherFacts) && next.task.action != record.action {
                return Ok(TaskStart::RunUnrecorded);
            }
            refuse_unless_mendable(relation, &record, next, name).map_err(|error| error.at(task.origin()))?;
            if relation == Relation::Added {
                self.note_passed_change(format!("The task '{}' is new.", record.title), name);
                return Ok(TaskStart::Skip);
            }
            let Some(step) = own.take_next() else { continue };
            drop(hosts);
            if relation == Relation::Removed {
                keep_variables(&step, host_task);
                continue;
            }
            return self.take_up(step, relation, host_task, scope);
        }
    }

    fn take_up<'a>(
        &'a self,
        step: Step,
        relation: Relation,
        host_task: HostTask<'a>,
        scope: &Scope,
    ) -> Result<TaskStart<'a>> {
        let name = &host_task.host.name;
        let title = &step.task.title;
        let change = if relation == Relation::Same { self.first_change(&step, scope)? } else { None };
        if let Some(change) = &change
            && !step.may_be_mended
        {
            let reason = format!("the {change} has changed since {name} finished the task '{title}', which read it.");
            return Err(refusal(reason).at(host_task.task.origin()));
        }
        if step.must_run_again() {
            return Ok(TaskStart::Run(TaskJournal::new(self, host_task, false, Some(step))));
        }
        if let Some(change) = change {
            self.note_passed_change(format!("The task '{title}' reads the {change}, which has changed."), name);
        } else if relation == Relation::Mended {
            self.note_passed_change(format!("The task '{title}' has changed."), name);
        }
        Ok(TaskStart::Replay(Box::new(step)))
    }

    /// Names the first variable or file that the task read and that has changed.
    fn first_change(&self, step: &Step, scope: &Scope) -> Result<Option<String>> {
        let Some(end) = &step.end else { return Ok(None) };
        let run_end = self.end_times.get(&step.generation).copied().unwrap_or(0);
        fingerprints::first_change(end, scope, &self.salt, run_end)
    }

    /// `step` is the unfinished loop that `task` takes up.
    fn warn_of_items_before_mend(
        &self,
        step: &Step,
        task: &TaskRecord,
        host_task: HostTask<'_>,
        scope: &Scope,
    ) -> Result<()> {
        if !step.items.is_empty() && (step.task.digest != task.digest || self.first_change(step, scope)?.is_some()) {
            let title = &task.title;
            let message =
                format!("The task '{title}' was mended. Items that it had finished on a host do not run again.");
            host_task.run().notice(Notice::warning(message));
        }
        Ok(())
    }

    fn note_passed_change(&self, change: String, host: &Str) {
        self.passed_changes.lock().entry(change).or_default().push(host.clone());
    }
}

fn refuse_unless_mendable(relation: Relation, task: &TaskRecord, next: &Step, host: &str) -> Result<(), Error> {
    let [present, recorded] = [&task.title, &next.task.title];
    Err(refusal(match relation {
        Relation::Same => return Ok(()),
        Relation::Unrelated => format!("{host} has reached the task '{present}', where it had run '{recorded}'."),
        _ if next.may_be_mended => return Ok(()),
        Relation::Mended if next.must_run_again() => return Ok(()),
        Relation::Mended => format!("the task '{recorded}' has changed since {host} finished it."),
        Relation::Added => {
            format!("the task '{present}' is new, and stands before '{recorded}', which {host} has finished.")
        }
        Relation::Removed => format!("the task '{recorded}', which {host} has finished, is no longer there."),
    }))
}

/// What a task did to a host stays when the task is removed, so its facts and its notifications do too.
fn keep_variables(step: &Step, host_task: HostTask<'_>) {
    for item in &step.items {
        let restored = item.restore();
        if restored.delegate.is_none() {
            host_task.host.variables.apply(&restored.result.changes, host_task.run());
        }
        if item.changed {
            host_task.host.progress.lock().notifications.extend(item.notified());
        }
    }
}

/// A password is otherwise known as a secret only once a login or a change of user has needed it.
fn register_passwords(scope: &Scope) -> Result<()> {
    let variables =
        churten_config::settings::all().filter(|setting| setting.is_secret).flat_map(|setting| setting.vars);
    for name in variables {
        scope.defined(name)?.filter(|value| value.is_plain()).iter().for_each(churten_vault::secrets::register_value);
    }
    Ok(())
}
