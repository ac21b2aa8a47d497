//! The `meta` actions, which act on the play and not on a host's system.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use churten_events::{Event, Outcome, Status};
use churten_value::{Error, Notice, Result, map};

use super::Batch;
use super::frame::{Cohort, Guard, Member, Stack};
use crate::plan::Task;
use crate::task::Job;

const META_ACTIONS: [&str; 10] = [
    "clear_facts",
    "clear_host_errors",
    "end_batch",
    "end_host",
    "end_play",
    "end_role",
    "flush_handlers",
    "noop",
    "refresh_inventory",
    "reset_connection",
];

/// As in Ansible, the name is never templated, and a wrong one ends the run only when it is reached.
pub(crate) fn check_meta_action(action: &str, task: &Task) -> Result<()> {
    if META_ACTIONS.contains(&action) {
        return Ok(());
    }
    Err(Error::failed(format!("invalid meta action requested: {action}"))
        .at(task.origin())
        .suggesting(action, META_ACTIONS))
}

/// Whether the first host to reach the action decides it for the whole play.
pub(super) fn is_play_wide(action: &str) -> bool {
    !matches!(action, "noop" | "reset_connection" | "end_host" | "flush_handlers" | "end_role")
}

impl Batch {
    pub(super) fn meta(
        &self,
        action: &str,
        task: &Arc<Task>,
        shown: &Arc<churten_events::Task>,
        members: &Cohort,
        guard: Guard,
        stack: &mut Stack,
    ) -> Result<()> {
        let run = self.run();
        let is_unconditional = matches!(action, "noop" | "refresh_inventory" | "reset_connection");
        if is_unconditional && !task.place.when.is_empty() {
            run.notice(Notice::warning(format!("{action} task does not support when conditional")).at(task.origin()));
        }
        let mut flushing = Vec::new();
        for member in members.iter().take(if is_play_wide(action) { 1 } else { usize::MAX }) {
            run.emit(&Event::TaskStart(shown));
            check_meta_action(action, task)?;
            if !is_unconditional && !self.is_due(task, member)? {
                self.skip(action, shown, member);
                continue;
            }
            let name = &member.host.name;
            let said = match action {
                "flush_handlers" => {
                    flushing.push(member.clone());
                    format!("triggered running handlers for {name}")
                }
                "end_host" => {
                    let play = &mut member.host.standing.lock().play;
                    (play.ended, play.removed) = (true, true);
                    format!("ending play for {name}")
                }
                "end_role" => {
                    member.host.standing.lock().play.leaving_role = true;
                    format!("ending role {} for {name}", shown.role.as_deref().unwrap_or_default())
                }
                "reset_connection" => {
                    Job {
                        stage: &self.stage,
                        task,
                        shown,
                        host: &member.host,
                        items: &member.items,
                        session: Default::default(),
                    }
                    .reset_link()?;
                    "reset connection".into()
                }
                _ => self.for_the_play(action)?.into(),
            };
            run.say(2, || format!("META: {said}"));
        }
        self.stage.roster.lock().changed();
        if !flushing.is_empty() {
            self.flush(&flushing.into(), guard, stack).map_err(|error| error.at(task.origin()))?;
        }
        self.check_failure_rate(&[], stack);
        Ok(())
    }

    fn is_due(&self, task: &Task, member: &Member) -> Result<bool> {
        let templar = self.scope(task, member)?.templar();
        for condition in &task.place.when {
            if !templar.condition(condition).map_err(|error| error.at(condition.origin()))? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn skip(&self, action: &str, shown: &Arc<churten_events::Task>, member: &Member) {
        let name = &member.host.name;
        let consequence = match action {
            "flush_handlers" => format!("not running handlers for {name}"),
            "clear_facts" => format!("not clearing facts and fact cache for {name}"),
            "clear_host_errors" => format!("not clearing host error state for {name}"),
            "end_batch" => "continuing current batch".into(),
            "end_play" => "continuing play".into(),
            "end_role" => format!("continuing role {} for {name}", shown.role.as_deref().unwrap_or_default()),
            _ => format!("continuing execution for {name}"),
        };
        let reason = format!("{action} conditional evaluated to False, {consequence}");
        let message = if action == "end_host" { reason.replace("False", "false") } else { action.into() };
        self.run().say(2, || format!("META: {reason}"));
        self.run().emit(&Event::Done(&Outcome {
            task: shown.clone(),
            host: name.clone(),
            delegate: None,
            status: Status::Skipped,
            result: map! { "changed" => false, "skipped" => true, "msg" => message, "skip_reason" => reason },
            label: None,
            looped: false,
            ignored: false,
            always_shown: false,
            error: None,
            notices: Vec::new(),
        }));
    }

    fn for_the_play(&self, action: &str) -> Result<&'static str> {
        let run = self.run();
        Ok(match action {
            "refresh_inventory" => {
                run.inventory.write().refresh()?;
                run.known_hosts().iter().for_each(|host| host.reread_inventory());
                self.hosts.iter().filter(|host| !run.inventory.read().has_host(&host.name)).for_each(|host| {
                    let play = &mut host.standing.lock().play;
                    (play.ended, play.removed) = (true, true);
                });
                "inventory successfully refreshed"
            }
            "clear_facts" => self.hosts.iter().try_for_each(|host| host.clear_facts(run)).map(|()| "facts cleared")?,
            "clear_host_errors" => {
                self.clear_errors();
                "cleared host errors"
            }
            "end_batch" | "end_play" => {
                self.hosts.iter().for_each(|host| host.standing.lock().play.ended = true);
                self.play_ended.fetch_or(action == "end_play", Ordering::Relaxed);
                if action == "end_play" { "ending play" } else { "ending batch" }
            }
            _ => "noop",
        })
    }

    /// A host that had failed is back in the next play. One that was unreachable goes on in this one.
    fn clear_errors(&self) {
        self.struck.lock().clear();
        for host in &self.hosts {
            let mut standing = host.standing.lock();
            if standing.unreachable {
                self.revived.lock().insert(host.name.clone());
            }
            standing.play.ended |= standing.failed || standing.unreachable;
            (standing.failed, standing.struck, standing.unreachable, standing.play.forgiven) =
                (false, false, false, true);
        }
    }
}
