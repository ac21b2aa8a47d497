//! The `pause` and `break_when` of a looped block. They come between its items' tasks, so `break_when` sees their results.

use std::sync::Arc;
use std::time::Duration;

use churten_value::Result;

use super::batch::Batch;
use super::frame::{BlockLoop, Enclosing, Frame, Member, Members, Stack, Work, running_members};
use super::repetition::{self, Failure, all_hold};
use crate::keywords::{render_keyword, to_float};
use crate::plan::{Nodes, Task};

pub(super) fn begin(
    batch: &Batch<'_>,
    block_loop: &Arc<BlockLoop>,
    nodes: &Nodes,
    members: &Members,
    enclosing: Enclosing,
    stack: &mut Stack,
) -> Result<()> {
    let mut entering = Vec::new();
    let mut failures = Vec::new();
    let mut longest_pause = Duration::ZERO;
    for member in running_members(members).iter() {
        let has_broken_off = block_loop.has_broken_off.lock().get(&member.host.name).copied();
        let pause = match has_broken_off {
            Some(true) => continue,
            Some(false) if !batch.is_replaying(&member.host) => pause(batch, &block_loop.task, member),
            _ => Ok(Duration::ZERO),
        };
        match pause {
            Ok(pause) => {
                longest_pause = longest_pause.max(pause);
                entering.push(member.clone());
            }
            Err(error) => failures.push(Failure::here(batch, member, error)),
        }
    }
    let entering = Members::from(entering);
    stack.push(Frame::new(Work::EndOfBlockItem(block_loop.clone()), &entering, enclosing));
    stack.push(Frame::new(Work::start_of(nodes), &entering, enclosing));
    repetition::fail_hosts(batch, &block_loop.task, failures, enclosing, stack)?;
    // An interruption ends the wait, and the strategy then starts nothing more.
    let _ = batch.run().sleep(longest_pause);
    Ok(())
}

fn pause(batch: &Batch<'_>, task: &Task, member: &Member) -> Result<Duration> {
    let Some(written) = &task.written.loop_control.pause else { return Ok(Duration::ZERO) };
    let value = render_keyword("pause", written, &repetition::templar(batch, task, member)?)?;
    let seconds = value.map(|value| to_float("pause", &value)).transpose()?;
    Ok(Duration::try_from_secs_f64(seconds.unwrap_or(0.0)).unwrap_or_default())
}

pub(super) fn end(
    batch: &Batch<'_>,
    block_loop: &BlockLoop,
    members: &Members,
    enclosing: Enclosing,
    stack: &mut Stack,
) -> Result<()> {
    let task = &block_loop.task;
    let conditions = &task.written.loop_control.break_when;
    let mut failures = Vec::new();
    for member in running_members(members).iter() {
        let holds = if conditions.is_empty() {
            Ok(false)
        } else {
            all_hold("break_when", conditions, &repetition::templar(batch, task, member)?)
        };
        block_loop.has_broken_off.lock().insert(member.host.name.clone(), !matches!(holds, Ok(false)));
        failures.extend(holds.err().map(|error| Failure::here(batch, member, error)));
    }
    repetition::fail_hosts(batch, task, failures, enclosing, stack)
}
