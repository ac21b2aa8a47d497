//! Runs an item so that the journal has it, or takes its result from there.

use churten_events::Status;
use churten_transport::LinkError;
use churten_value::{Error, Result, Value};

use super::item::{Item, NextStep, RunningTask};
use super::{conditions, retries};
use crate::actions::{self, HostPlan};
use crate::journal::{EarlierItem, ItemKey, ItemRecord, TaskJournal};
use crate::result::ActionResult;
use crate::vars::Scope;

/// `index` is the item's place in its loop. `prepare` is called unless an earlier run has finished the item.
pub(super) fn run_item<'a>(
    running: &'a RunningTask<'a>,
    journal: &TaskJournal<'_>,
    key: &ItemKey,
    index: Option<usize>,
    scope: Scope,
    prepare: impl FnOnce(Scope) -> (Item<'a>, NextStep<'a>),
) -> (Item<'a>, ActionResult) {
    let stop = &running.host_task.run().stop;
    let task = running.host_task.task;
    // Nothing has used the results of an unfinished task, so its items that left the host alone take up any mend.
    let is_redone = |record: &ItemRecord| {
        let is_on_controller = task.is_include() || actions::controller_action(&task.action).is_some();
        journal.is_recording && (is_on_controller || record.was_skipped())
    };
    let (item, result) = match journal.earlier(key) {
        EarlierItem::Finished(record) if !is_redone(record) => replay_item(running, record, scope),
        earlier => {
            let (mut item, step) = prepare(scope);
            let step = match reach_host(&item, step, journal, key) {
                Ok(step) => step,
                Err(error) => {
                    stop.raise(Some(error));
                    return (item, ActionResult::from_error(Error::failed("The task did not run.")));
                }
            };
            let mut result = retries::finish(&mut item, step);
            if matches!(earlier, EarlierItem::MayHaveChanged) {
                count_as_changed(&item, &mut result);
            }
            (item, result)
        }
    };
    // What an interruption cut short stays unanswered.
    let is_cut_short = stop.is_raised() && matches!(result.status(), Status::Failed | Status::Unreachable);
    if !is_cut_short && let Err(error) = journal.finish_item(key, index, &item.rendered, &item.vars, &result) {
        stop.raise(Some(error));
    }
    (item, result)
}

/// Records that the item may run from now on. A host that cannot be reached before that has certainly not run it.
fn reach_host<'a>(
    item: &Item<'a>,
    step: NextStep<'a>,
    journal: &TaskJournal<'_>,
    key: &ItemKey,
) -> Result<NextStep<'a>> {
    let NextStep::OnHost(connection, plan) = &step else { return Ok(step) };
    if item.rendered.check_mode || item.rendered.action.only_reads() {
        return Ok(step);
    }
    if let (HostPlan::Request(_), Some(spec)) = (plan, connection.native_spec())
        && let Err(LinkError::Unreachable(reason)) = connection.open(spec)
    {
        return Ok(NextStep::Done(ActionResult::unreachable(&reason)));
    }
    journal.start_item(key)?;
    Ok(step)
}

/// The first run of the item may have made the change, and its handlers must not be lost.
fn count_as_changed(item: &Item<'_>, result: &mut ActionResult) {
    let is_false = |condition: &Value| condition.to_flag() == Some(false);
    if result.status() == Status::Ok && !item.task().written.changed_when.iter().any(is_false) {
        result.data.insert("changed", true);
    }
}

/// Nothing of the task is rendered, so no lookup is called again and no random value is drawn again.
pub(super) fn replay_item<'a>(
    running: &'a RunningTask<'a>,
    record: &ItemRecord,
    scope: Scope,
) -> (Item<'a>, ActionResult) {
    let mut item = Item::new(running, scope);
    record.restore_keywords(&mut item.rendered);
    let restored = record.restore();
    let delegated = restored.delegate.map_or(Ok(()), |name| item.vars.set_delegate(running.host_task, &name));
    let mut changes = restored.inventory_changes.iter();
    let applied = delegated
        .and_then(|()| changes.try_for_each(|change| actions::repeat_inventory_change(&item.action_context(), change)));
    if let Err(error) = applied {
        running.host_task.run().stop.raise(Some(error));
    }
    conditions::carry_variables(&item, &restored.result);
    (item, restored.result)
}
