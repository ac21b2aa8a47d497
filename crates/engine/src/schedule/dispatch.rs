//! Runs one task for the hosts that have reached it, `forks` of them at a time.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use churten_builtins::Templar;
use churten_events::Event;
use churten_playbook::{Keyword, Resolved};
use churten_value::{Error, Notice, Result, Value};
use parking_lot::Mutex;

use super::frame::{Cohort, Guard, Member, Stack};
use super::{Batch, Strategy};
use crate::plan::Task;
use crate::pool::catch_fault;
use crate::scope::{Scope, View};
use crate::task::{Ending, Job};

/// A task on the controller that takes longer than this for one host is waiting for something.
const SLOW: Duration = Duration::from_millis(20);

/// One run of a task, with the keywords that its first host decides for all.
pub(super) struct Round {
    pub task: Arc<Task>,
    pub shown: Arc<churten_events::Task>,
    /// Only the first host runs it.
    pub once: bool,
    /// That is by `run_once`, which also hands the result to the other hosts.
    pub shared: bool,
    pub fatal: bool,
}

impl Batch {
    pub(super) fn scope(&self, task: &Task, member: &Member) -> Result<Scope> {
        Scope::new(
            &self.stage,
            View { host: Some(&member.host), place: Some(&task.place), items: member.items.clone(), exports: None },
        )
    }

    pub(super) fn task(
        self: &Arc<Self>,
        task: &Arc<Task>,
        members: &Cohort,
        guard: Guard,
        stack: &mut Stack,
    ) -> Result<()> {
        let Some(first) = members.first() else { return Ok(()) };
        self.stage.vars_files.lock().clear();
        let (run, place, templar) = (self.run(), &task.place, self.scope(task, first)?.templar());
        let shown = self.describe(task, &templar);
        if let Some(action) = task.meta() {
            return self.meta(action, task, &shown, members, guard, stack);
        }
        if task.action.is_none() && shown.resolved_action == "meta" {
            run.emit(&Event::TaskStart(&shown));
            return Err(Error::failed("invalid meta action requested: 'meta' cannot be the result of a template")
                .at(task.origin()));
        }
        if !self.is_wanted(&shown)? {
            return Ok(());
        }
        let shared = place.flag(Keyword::RunOnce, &templar)?.unwrap_or(false);
        let mut round = Round {
            once: shared || self.acts_once(task, &templar),
            shared,
            fatal: place.flag(Keyword::AnyErrorsFatal, &templar)?.unwrap_or(run.defaults.any_errors_fatal),
            task: task.clone(),
            shown,
        };
        let throttle = place.number(Keyword::Throttle, &templar)?.map(|most| most as usize).filter(|most| *most > 0);
        if self.strategy != Strategy::Linear {
            self.leave_lockstep(&mut round, &templar)?;
        }
        // While a scope lives, its host's variables can be changed only by copying them.
        drop(templar);
        let members = if round.once { members.iter().take(1).cloned().collect() } else { members.clone() };
        let round = Arc::new(round);
        let endings = self.throttled(task, throttle, || {
            run.emit(&Event::TaskStart(&round.shown));
            self.perform(&round, &members, throttle.unwrap_or(usize::MAX).min(run.defaults.forks))
        });
        run.check_fatal()?;
        self.conclude(&round, &members, endings, guard, stack)
    }

    /// A templated action is the first host's.
    fn action(&self, task: &Task, templar: &Templar) -> Option<Arc<Resolved>> {
        task.action.clone().or_else(|| {
            let name = templar.render(&task.written.action.clone().into()).ok()??;
            self.run().project.action(&name.to_text(), &task.place.collections).ok()
        })
    }

    fn acts_once(&self, task: &Task, templar: &Templar) -> bool {
        self.action(task, templar).is_some_and(|action| task.acts_once(&action, self.run()))
    }

    fn describe(&self, task: &Task, templar: &Templar) -> Arc<churten_events::Task> {
        let (run, written) = (self.run(), &task.written);
        let name = written.name.as_ref().and_then(|name| {
            let (rendered, notices) =
                if name.is_plain() { (Some(name.clone()), Vec::new()) } else { templar.render_lenient(name) };
            notices.into_iter().for_each(|notice| run.notice(notice));
            rendered
        });
        let action = self.action(task, templar);
        Arc::new(churten_events::Task {
            id: if self.strategy == Strategy::Linear { run.id() } else { task.id },
            name: task.title(name.as_ref()),
            action: written.action.clone(),
            resolved_action: action
                .as_ref()
                .map_or(&*written.action, |action| action.builtin().unwrap_or(&action.name))
                .into(),
            args: written.args.clone(),
            role: task.place.role.as_ref().map(|role| role.role.location.full_name()),
            origin: written.origin.clone(),
            tags: task.place.tags.clone(),
            handler: task.handler,
            check_mode: task
                .place
                .written(Keyword::CheckMode)
                .next()
                .and_then(Value::as_bool)
                .unwrap_or(run.options.check),
            no_log: task.place.may_be_on(Keyword::NoLog) || run.defaults.no_log,
        })
    }

    /// Asks, under `--step`.
    fn is_wanted(&self, shown: &churten_events::Task) -> Result<bool> {
        let run = self.run();
        if !run.stepping.load(Ordering::Relaxed) {
            return Ok(true);
        }
        run.sink.flush();
        let kind = if shown.handler { "HANDLER" } else { "TASK" };
        let question = format!("Perform task: {kind}: {} (N)o/(y)es/(c)ontinue: ", shown.name);
        let answer = run
            .console
            .ask(&question, false, None)?
            .ok_or_else(|| Error::failed("--step got no answer: the input has ended."))?;
        run.emit(&Event::Banner(&question));
        let answer = answer.trim().to_lowercase();
        let goes_on = matches!(answer.as_str(), "c" | "continue");
        run.stepping.fetch_and(!goes_on, Ordering::Relaxed);
        Ok(goes_on || matches!(answer.as_str(), "y" | "yes"))
    }

    fn leave_lockstep(&self, round: &mut Round, templar: &Templar) -> Result<()> {
        if self.acts_once(&round.task, templar) {
            let action = &round.task.written.action;
            return Err(Error::failed(format!(
                "The '{action}' module bypasses the host loop, which is currently not supported in the free strategy."
            ))
            .at(round.task.origin()));
        }
        round.shared = false;
        for (keyword, is_set) in [("run_once", &mut round.once), ("any_errors_fatal", &mut round.fatal)] {
            if std::mem::take(is_set) {
                let message = format!(
                    "Using {keyword} with the free strategy is not supported, as each host runs its tasks on its own."
                );
                self.run().notice(Notice::warning(message).at(round.task.origin()));
            }
        }
        Ok(())
    }

    fn throttled<T>(&self, task: &Task, most: Option<usize>, work: impl FnOnce() -> T) -> T {
        let Some(most) = most.filter(|_| self.strategy != Strategy::Linear) else { return work() };
        let (counts, freed) = &self.throttled;
        let mut held = counts.lock();
        freed.wait_while(&mut held, |counts| counts.get(&task.id).is_some_and(|count| *count >= most));
        *held.entry(task.id).or_default() += 1;
        drop(held);
        let done = work();
        counts.lock().entry(task.id).and_modify(|count| *count -= 1);
        freed.notify_all();
        done
    }

    fn perform_for(&self, round: &Round, member: &Member) -> Option<Ending> {
        let job = Job {
            stage: &self.stage,
            task: &round.task,
            shown: &round.shown,
            host: &member.host,
            items: &member.items,
            session: Default::default(),
        };
        if self.run().is_stopping() {
            return None;
        }
        match catch_fault(|| job.perform()) {
            Ok(ending) => ending.map_err(|error| self.run().stop(Some(error))).ok(),
            Err(fault) => Some(job.end_with_fault(fault)),
        }
    }

    /// An ending for each member, unless the run stopped first.
    fn perform(self: &Arc<Self>, round: &Arc<Round>, members: &Cohort, width: usize) -> Vec<Option<Ending>> {
        let mut endings = Vec::with_capacity(members.len());
        let mut is_quick = round.task.is_quick();
        while let Some(member) =
            members.get(endings.len()).filter(|_| is_quick || width == 1 || endings.len() + 1 == members.len())
        {
            let start = Instant::now();
            endings.push(self.perform_for(round, member));
            is_quick &= start.elapsed() < SLOW;
        }
        let (done, left) = (endings.len(), members.len() - endings.len());
        if left == 0 {
            return endings;
        }
        endings.resize_with(members.len(), || None);
        let shared = Arc::new((AtomicUsize::new(done), Mutex::new(endings)));
        let (batch, round, members, work) = (self.clone(), round.clone(), members.clone(), shared.clone());
        self.run().pool.together(width.min(left), move || {
            let (next, endings) = &*work;
            while let Some(index) = Some(next.fetch_add(1, Ordering::Relaxed)).filter(|index| *index < members.len()) {
                let ending = batch.perform_for(&round, &members[index]);
                endings.lock()[index] = ending;
            }
            batch.run().sink.flush();
        });
        std::mem::take(&mut *shared.1.lock())
    }
}
