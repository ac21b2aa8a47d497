//! `--confirm`: shows what a task would change on its hosts, and asks before any of them runs it.

use std::collections::HashSet;
use std::sync::atomic::{AtomicUsize, Ordering};

use churten_events::{Answer, Event, Proposal};
use churten_value::{Result, Str};
use parking_lot::Mutex;

use super::batch::Batch;
use super::frame::Members;
use super::task_round::TaskRound;
use crate::actions::controller_action;
use crate::context::catch_panic;

/// The hosts for which the person has skipped the task.
pub(super) fn ask(batch: &Batch<'_>, round: &TaskRound, members: &Members) -> Result<HashSet<Str>> {
    let run = batch.run();
    let is_asking = || run.progress.is_confirming.load(Ordering::Relaxed) && !run.stop.is_raised();
    if !is_asking() || round.task.is_include() || controller_action(&round.task.action).is_some() {
        return Ok(HashSet::new());
    }
    let proposals = predict_for_all(batch, round, members)?;
    // Under `free`, one host asks at a time, and another's answer may have settled the question.
    let _turn = run.progress.terminal_turn.lock();
    if proposals.is_empty() || !is_asking() {
        return Ok(HashSet::new());
    }
    run.emit(&Event::Proposed { task: &round.shown, proposals: &proposals });
    let answer = read_answer(batch, round)?;
    run.emit(&Event::Answered { task: &round.shown, answer });
    match answer {
        Answer::Yes => {}
        Answer::Skip => return Ok(proposals.into_iter().map(|proposal| proposal.outcome.host).collect()),
        Answer::All => run.progress.is_confirming.store(false, Ordering::Relaxed),
        Answer::Quit => {
            run.stop.raise(None);
            run.console.quit();
        }
    }
    Ok(HashSet::new())
}

/// In the order of the members.
fn predict_for_all(batch: &Batch<'_>, round: &TaskRound, members: &Members) -> Result<Vec<Proposal>> {
    let run = batch.run();
    let next_index = AtomicUsize::new(0);
    let predictions = Mutex::new(Vec::new());
    run.workers.run_copies(round.throttle.unwrap_or(usize::MAX).min(run.forks()).min(members.len()), || {
        loop {
            let index = next_index.fetch_add(1, Ordering::Relaxed);
            let Some(member) = members.get(index).filter(|_| !run.stop.is_raised()) else { break };
            let prediction = catch_panic(|| batch.executor.predict(batch.host_task(&round.task, &round.shown, member)));
            predictions.lock().push((index, prediction.flatten()));
        }
    });
    let mut predictions = predictions.into_inner();
    predictions.sort_by_key(|(index, _)| *index);
    let by_host = predictions.into_iter().map(|(_, prediction)| prediction).collect::<Result<Vec<_>>>()?;
    Ok(by_host.into_iter().flatten().collect())
}

/// No answer is taken for granted, so a stray Enter changes nothing.
fn read_answer(batch: &Batch<'_>, round: &TaskRound) -> Result<Answer> {
    let run = batch.run();
    let question = format!("Run '{}': (y)es, (s)kip, (a)ll the rest or (q)uit? ", round.shown.name.trim());
    loop {
        run.sink.flush();
        let Some(line) = run.console.ask(&question, false)? else { return Ok(Answer::Quit) };
        match line.trim().to_lowercase().as_str() {
            "y" | "yes" => return Ok(Answer::Yes),
            "s" | "skip" | "n" | "no" => return Ok(Answer::Skip),
            "a" | "all" => return Ok(Answer::All),
            "q" | "quit" => return Ok(Answer::Quit),
            _ => {}
        }
    }
}
