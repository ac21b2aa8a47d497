//! Fails hosts because others have: `any_errors_fatal`, `run_once` and `max_fail_percentage`.

use std::collections::HashSet;
use std::sync::Arc;

use churten_events::Event;

use super::batch::{Batch, BatchEnd};
use super::frame::Stack;
use crate::host::{Host, HostState};
use crate::render::FailureHandling;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum FatalCause {
    /// As in Ansible, the other hosts also lose the next section of their block.
    RunOnce,
    Other,
}

/// `handling` is what becomes of the failure that is the cause.
pub(super) fn fail_all_but(
    batch: &Batch<'_>,
    failed: &[Arc<Host>],
    cause: FatalCause,
    handling: FailureHandling,
    stack: &mut Stack,
) {
    let failed: HashSet<_> = failed.iter().map(|host| &host.name).collect();
    let mut failing = Vec::new();
    for host in batch.hosts {
        let state = host.state();
        if failed.contains(&host.name) || state == HostState::Unreachable {
            continue;
        }
        failing.push((host.name.clone(), state.has_failed()));
        batch.note_failure(host, batch.journal_position(host), handling);
        host.change_state(HostState::fail_for_another);
        batch.remove_from_play_hosts(host);
        batch.fail_for_good(host);
    }
    batch.positions.lock().fail_in_place(failing, cause == FatalCause::RunOnce, stack);
}

/// In older releases, the other hosts follow one that failed a `run_once` task into its `rescue` or `always`.
pub(super) fn fail_along_with(batch: &Batch<'_>, failed: &[Arc<Host>], handling: FailureHandling, stack: &mut Stack) {
    let mut failing = Vec::new();
    for host in batch.hosts {
        let state = host.state();
        if failed.iter().any(|other| Arc::ptr_eq(other, host)) || state == HostState::Unreachable {
            continue;
        }
        failing.push((host.name.clone(), state.has_failed()));
        batch.note_failure(host, batch.journal_position(host), handling);
        host.change_state(HostState::fail_for_another);
        batch.remove_from_play_hosts(host);
    }
    batch.positions.lock().fail_in_place(failing, false, stack);
}

/// In older releases nothing runs after a fatal error, not even a forced handler.
pub(super) fn end_run_at_once(batch: &Batch<'_>, failed: &[Arc<Host>], stack: &mut Stack) {
    abort(batch, failed, stack);
    stack.clear();
    batch.positions.lock().forget_sent_back();
}

/// `failed` has the hosts that failed the latest task.
pub(super) fn check_max_fail_percentage(batch: &Batch<'_>, failed: &[Arc<Host>], stack: &mut Stack) {
    let Some(most) = batch.rules.max_fail_percentage else { return };
    let failed_share = batch.failed.lock().len() as f64 / batch.hosts.len() as f64;
    if !batch.is_lockstep() || failed_share <= most / 100.0 {
        return;
    }
    abort(batch, failed, stack);
    let reachable = batch.hosts.iter().filter(|host| host.state() != HostState::Unreachable).count();
    if batch.failed.lock().len() >= reachable {
        batch.run().emit(&Event::NoHostsRemaining);
        stack.clear();
        batch.positions.lock().forget_sent_back();
    }
}

/// Ends the playbook with this batch.
pub(super) fn abort(batch: &Batch<'_>, failed: &[Arc<Host>], stack: &mut Stack) {
    fail_all_but(batch, failed, FatalCause::Other, FailureHandling::default(), stack);
    batch.run().emit(&Event::NoHostsRemaining);
    batch.end_with(BatchEnd::Abort);
}
