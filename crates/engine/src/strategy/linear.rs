//! `linear`: the hosts share one stack, so all finish a task before any starts the next.

use churten_value::Result;

use super::batch::Batch;
use super::frame::Stack;
use super::step::step;

pub(super) fn run(batch: &Batch<'_>, mut stack: Stack) -> Result<()> {
    while !stack.is_empty() && !batch.run().stop.is_raised() {
        step(batch, &mut stack)?;
    }
    Ok(())
}
