//! Starts the strategy that a play has chosen.

use std::sync::Arc;

use churten_value::Result;

use super::batch::{Batch, BatchEnd, BatchRules};
use super::frame::first_stack;
use super::kind::Strategy;
use super::{free, linear, lost_handlers};
use crate::executor::Executor;
use crate::host::{Host, HostState};
use crate::plan::Nodes;
use crate::vars::PlayContext;

/// Takes the hosts of one `serial` batch through `nodes`.
pub(crate) fn run_batch(
    play: &Arc<PlayContext>,
    hosts: &[Arc<Host>],
    nodes: &Nodes,
    rules: BatchRules<'_>,
    executor: &dyn Executor,
) -> Result<BatchEnd> {
    let batch = Batch::new(play, hosts, nodes, rules, executor);
    if let Some(journal) = executor.journal() {
        journal.add_tasks(nodes, rules.handlers)?;
    }
    let ran = run_strategy(&batch);
    lost_handlers::note_all(&batch);
    ran?;
    Ok(*batch.end.lock())
}

fn run_strategy(batch: &Batch<'_>) -> Result<()> {
    let Batch { hosts, nodes, rules, .. } = batch;
    let unreachable: Vec<_> = hosts.iter().filter(|host| host.state() == HostState::Unreachable).cloned().collect();
    batch.positions.lock().park(&unreachable, first_stack(&unreachable, nodes));
    match rules.strategy {
        Strategy::Linear | Strategy::Debug => linear::run(batch, first_stack(hosts, nodes))?,
        Strategy::Free | Strategy::HostPinned => free::run(batch, nodes),
    }
    while let Some(stack) = batch.next_postponed_work() {
        linear::run(batch, stack)?;
    }
    batch.run().stop.take_error()
}
