//! Finds out what a task would do to a host, for `--confirm`, by running it in check mode. It reports nothing.

use churten_events::{Outcome, Proposal, Status};
use churten_playbook::Keyword;
use churten_value::{Map, Value};

use super::item::{Item, NextStep, RunningTask};
use super::loop_items::LoopItems;
use super::loop_results::label;
use super::perform;
use crate::result::{ActionResult, without_credentials};
use crate::vars::{ReadBarrier, Scope};

/// One proposal for each item that would change something, or of which that is not known.
pub(super) fn predict<'a>(running: &'a RunningTask<'a>, scope: &Scope) -> Vec<Proposal> {
    let items = match LoopItems::resolve(running.host_task, scope) {
        Ok(Some(items)) => items,
        Ok(None) => return Vec::from_iter(predict_item(running, scope.clone(), None)),
        // The task will fail or be skipped without an action.
        Err(_) => return Vec::new(),
    };
    let mut proposals = Vec::new();
    for index in (0..items.len()).take_while(|_| !running.host_task.run().stop.is_raised()) {
        let mut scope = scope.clone();
        scope.item = Some(items.variables(index));
        if index > 0 {
            // The earlier items have no real results yet.
            scope.barrier = ReadBarrier::SideBySide;
        }
        proposals.extend(predict_item(running, scope, Some((index, items.item(index)))));
        if proposals.last().is_some_and(|proposal| proposal.outcome.status == Status::Unreachable) {
            break;
        }
    }
    proposals
}

fn predict_item<'a>(running: &'a RunningTask<'a>, scope: Scope, place: Option<(usize, Value)>) -> Option<Proposal> {
    let (mut item, step) = Item::prepare(running, scope);
    let is_later_item = place.as_ref().is_some_and(|(index, _)| *index > 0);
    let keyword = |item: &Item<'_>, keyword| item.task().context.flag(keyword, &item.vars.templar).unwrap_or(None);
    let shows_content = keyword(&item, Keyword::Diff) != Some(false);
    let mut result = match step {
        NextStep::Done(result) if is_later_item && result.status() == Status::Failed => {
            ActionResult::left_out("This item may depend on the earlier ones")
        }
        NextStep::Done(_) | NextStep::OnController(_) => return None,
        NextStep::OnHost(..) if item.rendered.check_mode || item.rendered.action.only_reads() => return None,
        // Nothing makes such a plugin heed check mode.
        NextStep::OnHost(..) if item.rendered.action.has_own_plugin() => {
            ActionResult::left_out("It is an action plugin")
        }
        NextStep::OnHost(..) => {
            item.rendered.check_mode = true;
            item.rendered.diff = shows_content;
            item.rendered.async_limit = None;
            item.plan_action().and_then(|step| perform::attempt(&item, step)).unwrap_or_else(ActionResult::from_error)
        }
    };
    if result.status() == Status::Ok {
        return None;
    }
    let label = place.map(|(_, value)| label(&mut item, &mut result).unwrap_or(value));
    let outcome = item.outcome(&result);
    let args = if shows_content { without_credentials(&outcome.args) } else { Map::new() };
    Some(Proposal { is_predicted: outcome.status == Status::Changed, outcome: Outcome { label, args, ..outcome } })
}
