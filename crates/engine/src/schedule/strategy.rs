//! The orders in which hosts may take their steps.

use std::collections::VecDeque;
use std::sync::Arc;

use churten_value::{Error, Level, Notice, Result, Value};
use parking_lot::Mutex;

use super::Batch;
use super::frame::{self, Stack};
use crate::plan::Nodes;
use crate::pool::catch_fault;
use crate::run::Run;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Strategy {
    Linear,
    Free,
    HostPinned,
}

impl Strategy {
    pub fn named(name: &Value, run: &Run) -> Result<Self> {
        let full = name.to_text();
        let short = full.trim_start_matches("ansible.builtin.").trim_start_matches("ansible.legacy.");
        let last = short.rsplit('.').next().unwrap_or(short);
        let plain = if last == "mitogen" { Some("linear") } else { last.strip_prefix("mitogen_") };
        if let Some(plain) = plain {
            run.notice(Notice::new(
                Level::Info,
                format!("The strategy '{full}' runs as '{plain}': Churten needs no Mitogen."),
            ));
        }
        match plain.unwrap_or(short) {
            "linear" => Ok(Self::Linear),
            "free" => Ok(Self::Free),
            "host_pinned" => Ok(Self::HostPinned),
            _ => Err(Error::unsupported(format!("Invalid play strategy specified: {full}"))
                .at(name.origin())
                .with_help("Churten runs 'linear', 'free' and 'host_pinned', and no strategy plugin.")),
        }
    }
}

impl Batch {
    pub fn run_through(self: &Arc<Self>, nodes: &Nodes) -> Result<()> {
        let absent: Vec<_> = self.hosts.iter().filter(|host| host.standing.lock().unreachable).cloned().collect();
        self.parked.lock().push((absent.clone(), Self::start(&absent, nodes)));
        match self.strategy {
            Strategy::Linear => self.finish(Self::start(&self.hosts, nodes))?,
            _ => self.each_alone(nodes),
        }
        let next_late = || self.positions.lock().next_late();
        while let Some(stack) = next_late().or_else(|| self.next_revived()) {
            self.finish(stack)?;
        }
        self.run().check_fatal()
    }

    fn finish(self: &Arc<Self>, mut stack: Stack) -> Result<()> {
        while !stack.is_empty() && !self.run().is_stopping() {
            self.step(&mut stack)?;
        }
        Ok(())
    }

    fn each_alone(self: &Arc<Self>, nodes: &Nodes) {
        let waiting: VecDeque<Stack> = self.hosts.chunks(1).map(|host| Self::start(host, nodes)).collect();
        let (batch, waiting) = (self.clone(), Mutex::new(waiting));
        self.run().pool.together(self.run().defaults.forks.min(self.hosts.len()), move || {
            let mut held = waiting.lock().pop_front();
            while let Some(mut stack) = held.take().filter(|_| !batch.run().is_stopping()) {
                let ran = catch_fault(|| batch.step(&mut stack)).flatten().unwrap_or_else(|error| {
                    batch.run().stop(Some(error));
                    false
                });
                held = if stack.is_empty() {
                    waiting.lock().pop_front()
                } else if ran && batch.strategy == Strategy::Free {
                    let mut waiting = waiting.lock();
                    waiting.push_back(stack);
                    waiting.pop_front()
                } else {
                    Some(stack)
                };
            }
            batch.run().sink.flush();
        });
    }

    /// Hosts whose errors were cleared go on from where they were lost, after the others.
    fn next_revived(&self) -> Option<Stack> {
        let (mut parked, mut revived) = (self.parked.lock(), self.revived.lock());
        let at = parked.iter().position(|(hosts, _)| hosts.iter().any(|host| revived.contains(&host.name)))?;
        let (mut hosts, stack) = parked.remove(at);
        hosts.retain(|host| revived.remove(&host.name));
        let is_over = self.play_ended.load(std::sync::atomic::Ordering::Relaxed);
        hosts.iter().for_each(|host| host.standing.lock().play.ended = is_over);
        frame::split(&stack, 1, |host| hosts.iter().any(|back| back.name == host.name).then_some(0)).pop()
    }
}
