//! `free` and `host_pinned`: each host has its own stack, and goes on without waiting for the others.
//! Under `free` a worker turns to another host after each task. Under `host_pinned` it stays until its host has finished.

use std::collections::VecDeque;

use churten_events::Event;
use parking_lot::Mutex;

use super::batch::Batch;
use super::frame::{Stack, first_stack};
use super::kind::Strategy;
use super::step::{Stepped, step};
use crate::context::catch_panic;
use crate::host::HostState;
use crate::plan::Nodes;

pub(super) fn run(batch: &Batch<'_>, nodes: &Nodes) {
    let run = batch.run();
    let waiting: Mutex<VecDeque<Stack>> =
        Mutex::new(batch.hosts.chunks(1).map(|host| first_stack(host, nodes)).collect());
    run.workers.run_copies(run.forks().min(batch.hosts.len()), || {
        let mut next_stack = waiting.lock().pop_front();
        while let Some(mut stack) = next_stack {
            take_turn(batch, &mut stack);
            if run.stop.is_raised() {
                break;
            }
            let mut waiting = waiting.lock();
            if !stack.is_empty() {
                waiting.push_back(stack);
            }
            next_stack = waiting.pop_front();
        }
        run.sink.flush();
    });
    if batch.hosts.iter().all(|host| host.state() == HostState::Unreachable) {
        run.emit(&Event::NoHostsRemaining);
    }
}

fn take_turn(batch: &Batch<'_>, stack: &mut Stack) {
    let stop = &batch.run().stop;
    while !stack.is_empty() && !stop.is_raised() {
        match catch_panic(|| step(batch, stack)).flatten() {
            Ok(Stepped::RanTask) if batch.rules.strategy == Strategy::Free => return,
            Ok(_) => {}
            Err(error) => stop.raise(Some(error)),
        }
    }
}
