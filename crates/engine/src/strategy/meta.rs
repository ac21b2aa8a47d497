//! The `meta` actions, which act on the play and not on a host's system.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use churten_events::{Event, Status};
use churten_value::{Error, Notice, Result, map};

use super::batch::{Batch, BatchEnd};
use super::frame::{Enclosing, Member, Members, Stack};
use super::{fatal, flush};
use crate::host::{Host, HostState};
use crate::plan::{MetaAction, Task};
use crate::render::HostTask;

pub(super) fn run(
    batch: &Batch<'_>,
    task: &Arc<Task>,
    shown: &Arc<churten_events::Task>,
    members: &Members,
    enclosing: Enclosing,
    stack: &mut Stack,
) -> Result<()> {
    let run = batch.run();
    let action = match task.meta_action() {
        Ok(Some(action)) => action,
        invalid => {
            run.emit(&Event::TaskStart(shown));
            invalid?;
            let message = "invalid meta action requested: 'meta' cannot be the result of a template";
            return Err(Error::failed(message).at(task.origin()));
        }
    };
    if action.is_unconditional() && !task.context.when.is_empty() {
        let message = format!("{} task does not support when conditional", action.name());
        run.notice(Notice::warning(message).at(task.origin()));
    }
    let mut flushing = Vec::new();
    for member in members.iter().take(if action.is_play_wide() { 1 } else { usize::MAX }) {
        let host_task = batch.host_task(task, shown, member);
        run.emit(&Event::TaskStart(shown));
        if !action.is_unconditional() && !conditions_hold(batch, task, member)? {
            report_skipped(action, host_task);
            continue;
        }
        if action == MetaAction::FlushHandlers {
            flushing.push(member.clone());
        }
        let ends_play = matches!(action, MetaAction::EndHost | MetaAction::EndBatch | MetaAction::EndPlay);
        if ends_play && enclosing.is_in_outermost_rescue && run.config.rules().ending_in_a_rescue_keeps_the_failure {
            let rescued = if action.is_play_wide() { &members[..] } else { std::slice::from_ref(member) };
            rescued.iter().for_each(|member| member.host.change_state(HostState::fail));
        }
        let description = perform(batch, action, host_task)?;
        run.say(2, || format!("META: {description}"));
    }
    if !flushing.is_empty() {
        flush::begin(batch, &flushing.into(), enclosing, stack).map_err(|error| error.at(task.origin()))?;
    }
    fatal::check_max_fail_percentage(batch, &[], stack);
    Ok(())
}

fn conditions_hold(batch: &Batch<'_>, task: &Task, member: &Member) -> Result<bool> {
    let templar = batch.scope(task, member)?.templar();
    for condition in &task.context.when {
        if !templar.condition(condition).map_err(|error| error.at(condition.origin()))? {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Gives what `-vv` says of it.
fn perform(batch: &Batch<'_>, action: MetaAction, host_task: HostTask<'_>) -> Result<String> {
    let host = host_task.host;
    Ok(match action {
        MetaAction::Noop => "noop".into(),
        MetaAction::FlushHandlers => format!("triggered running handlers for {}", host.name),
        MetaAction::EndHost => {
            end_host(batch, host);
            format!("ending play for {}", host.name)
        }
        MetaAction::EndRole => {
            host.change_state(|state| HostState::LeavingRole { has_failed: state.has_failed() });
            format!("ending role {} for {}", host_task.shown.role.as_deref().unwrap_or_default(), host.name)
        }
        MetaAction::EndBatch => {
            batch.hosts.iter().for_each(|host| host.change_state(HostState::end_play));
            "ending batch".into()
        }
        MetaAction::EndPlay => {
            batch.hosts.iter().for_each(|host| host.change_state(HostState::end_play));
            batch.end_with(BatchEnd::NextPlay);
            "ending play".into()
        }
        MetaAction::ResetConnection => {
            batch.executor.reset_connection(host_task)?;
            "reset connection".into()
        }
        MetaAction::RefreshInventory => {
            refresh_inventory(batch)?;
            "inventory successfully refreshed".into()
        }
        MetaAction::ClearFacts => {
            batch.hosts.iter().try_for_each(|host| host.variables.clear_facts(batch.run()))?;
            "facts cleared".into()
        }
        MetaAction::ClearHostErrors => {
            clear_host_errors(batch);
            if let Some(journal) = batch.executor.journal() {
                batch.hosts.iter().try_for_each(|host| journal.note_errors_cleared(host))?;
            }
            "cleared host errors".into()
        }
    })
}

fn report_skipped(action: MetaAction, host_task: HostTask<'_>) {
    let host = &host_task.host.name;
    let consequence = match action {
        MetaAction::FlushHandlers => format!("not running handlers for {host}"),
        MetaAction::ClearFacts => format!("not clearing facts and fact cache for {host}"),
        MetaAction::ClearHostErrors => format!("not clearing host error state for {host}"),
        MetaAction::EndBatch => "continuing current batch".into(),
        MetaAction::EndPlay => "continuing play".into(),
        MetaAction::EndRole => {
            format!("continuing role {} for {host}", host_task.shown.role.as_deref().unwrap_or_default())
        }
        _ => format!("continuing execution for {host}"),
    };
    let reason = format!("{} conditional evaluated to False, {consequence}", action.name());
    let message = if action == MetaAction::EndHost { reason.replace("False", "false") } else { action.name().into() };
    host_task.run().say(2, || format!("META: {reason}"));
    let data = map! { "changed" => false, "skipped" => true, "msg" => message, "skip_reason" => reason };
    host_task.run().emit(&Event::Done(&host_task.outcome(Status::Skipped, data)));
}

fn end_host(batch: &Batch<'_>, host: &Host) {
    host.change_state(HostState::end_play);
    batch.remove_from_play_hosts(host);
}

fn refresh_inventory(batch: &Batch<'_>) -> Result<()> {
    let inventory = &batch.run().inventory;
    inventory.write().refresh()?;
    for host in batch.play.hosts.all() {
        host.variables.reread_inventory();
    }
    for host in batch.hosts.iter().filter(|host| !inventory.read().has_host(&host.name)) {
        end_host(batch, host);
    }
    Ok(())
}

/// A host that had failed is back in the next play. One that was unreachable goes on in this one.
fn clear_host_errors(batch: &Batch<'_>) {
    batch.errors_cleared.fetch_add(1, Ordering::Relaxed);
    batch.failed.lock().clear();
    for host in batch.hosts {
        if host.state() == HostState::Unreachable {
            batch.positions.lock().revive(host);
        }
        host.change_state(HostState::clear_errors);
        batch.play.hosts.failed.lock().remove(&host.name);
    }
    batch.play.play_hosts.lock().forget_lists();
}
