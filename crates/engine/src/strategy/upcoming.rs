//! Finds the tasks that follow the present one, so that hosts can be asked about them before their turn.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use churten_config::settings;
use churten_playbook::Keyword;
use churten_value::Str;

use super::batch::Batch;
use super::frame::{Frame, Member, Members, Stack, Work};
use super::task_round::{RunsOn, TaskRound};
use crate::executor::may_be_probed;
use crate::inherit::IncludeItems;
use crate::plan::{Builtin, Node, Task};
use crate::render::UpcomingTask;

const MOST_TASKS: usize = 32;

const MOST_FRAMES: usize = 64;

/// With more hosts than this for each fork, an answer would be too old by its turn.
const MOST_HOSTS_PER_FORK: usize = 25;

/// Any host's failure changes these.
const LISTS_OF_HOSTS: [&str; 5] =
    ["ansible_current_hosts", "ansible_failed_hosts", "ansible_play_batch", "ansible_play_hosts", "play_hosts"];

/// The next tasks, in runs that are each for the same hosts.
#[derive(Default)]
pub(super) struct Upcoming {
    stretches: Vec<Stretch>,
}

struct Stretch {
    /// By host.
    include_items: HashMap<Str, IncludeItems>,
    tasks: Vec<(Arc<Task>, Arc<[Str]>)>,
}

/// Follows the plan for as long as it is certain what comes next.
struct Walk {
    pending: Arc<[Str]>,
    found: Vec<(Arc<Task>, Arc<[Str]>)>,
    tasks_passed: usize,
}

/// The walk cannot tell what follows.
struct End;

impl Upcoming {
    pub fn after(batch: &Batch<'_>, round: &TaskRound, members: &Members, stack: &Stack) -> Self {
        let mut upcoming = Self::default();
        let mut walk = Walk { pending: LISTS_OF_HOSTS.map(Str::from).into(), found: Vec::new(), tasks_passed: 0 };
        if !looks_ahead(batch, round, members) || walk.pass(&round.task).is_err() {
            return upcoming;
        }
        for frame in stack.iter().rev().take(MOST_FRAMES) {
            let outcome = walk.frame(frame);
            if !walk.found.is_empty() {
                let by_host =
                    frame.members.iter().map(|member| (member.host.name.clone(), member.include_items.clone()));
                upcoming
                    .stretches
                    .push(Stretch { include_items: by_host.collect(), tasks: std::mem::take(&mut walk.found) });
            }
            if outcome.is_err() {
                break;
            }
        }
        upcoming
    }

    pub fn of(&self, member: &Member) -> Vec<UpcomingTask> {
        let mut tasks = Vec::new();
        for stretch in &self.stretches {
            let Some(include_items) = stretch.include_items.get(&member.host.name) else { continue };
            tasks.extend(stretch.tasks.iter().map(|(task, pending)| UpcomingTask {
                task: task.clone(),
                include_items: include_items.clone(),
                pending: pending.clone(),
            }));
        }
        tasks
    }
}

fn looks_ahead(batch: &Batch<'_>, round: &TaskRound, members: &Members) -> bool {
    let run = batch.run();
    let waits_for_person = round.debugger_trigger.is_some()
        || run.progress.is_stepping.load(Ordering::Relaxed)
        || run.progress.is_confirming.load(Ordering::Relaxed);
    // The names of these files are rendered for every scope, where nothing could stop a lookup.
    let has_computed_files = || {
        let mut names = batch.play.written.vars_files.iter().flatten().filter_map(|name| name.as_text());
        names.any(|name| name.is_template() && run.runtime.may_observe(name).world)
    };
    may_be_probed(&round.task)
        && run.config.flag(settings::CHURTEN_LOOKAHEAD)
        && batch.is_lockstep()
        && round.runs_on == RunsOn::EveryHost
        && !waits_for_person
        && batch.executor.journal().is_none()
        && run.config.compared_release().is_none()
        && members.len() <= MOST_HOSTS_PER_FORK * run.forks()
        && !has_computed_files()
}

impl Walk {
    fn frame(&mut self, frame: &Frame) -> Result<(), End> {
        match &frame.work {
            Work::Nodes { nodes, next } => self.nodes(nodes.get(*next..).unwrap_or_default()),
            Work::Always(nodes) => self.nodes(nodes),
            Work::Rescue(_) | Work::EndOfRole { .. } | Work::Merged => Ok(()),
            _ => Err(End),
        }
    }

    fn nodes(&mut self, nodes: &[Node]) -> Result<(), End> {
        for node in nodes {
            match node {
                Node::Task(task) if may_be_probed(task) => {
                    if task.context.written(Keyword::RunOnce).next().is_none() {
                        self.found.push((task.clone(), self.pending.clone()));
                    }
                    self.pass(task)?;
                }
                Node::Task(task) if task.is(Builtin::Debug) => self.pass(task)?,
                Node::Block(block) if block.retry.is_none() => {
                    self.nodes(&block.body)?;
                    self.nodes(&block.always)?;
                }
                Node::Role(_, nodes) => self.nodes(nodes)?,
                Node::Noop => {}
                _ => return Err(End),
            }
        }
        Ok(())
    }

    /// A task with `failed_when` may be there to keep some hosts from what follows.
    fn pass(&mut self, task: &Task) -> Result<(), End> {
        let registered = &task.written.register;
        if !registered.is_empty() {
            let names = registered.iter().map(|projection| projection.name.clone());
            self.pending = self.pending.iter().cloned().chain(names).collect();
        }
        self.tasks_passed += 1;
        if self.tasks_passed > MOST_TASKS || !task.written.failed_when.is_empty() { Err(End) } else { Ok(()) }
    }
}
