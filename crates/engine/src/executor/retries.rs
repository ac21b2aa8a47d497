//! Attempts an item until its `until` holds, or its `retries` are used up.

use std::time::Duration;

use churten_events::{Event, Status};
use churten_release::Rules;
use churten_value::{Error, Result, Value, map};

use super::item::{Item, NextStep};
use super::{conditions, perform};
use crate::keywords::render_number;
use crate::result::{ActionResult, add_loop_variables};

/// Does all that is left to do for a prepared item.
pub(super) fn finish<'a>(item: &mut Item<'a>, step: NextStep<'a>) -> ActionResult {
    match step {
        NextStep::Done(result) => result,
        step => attempt_until_done(item, step).unwrap_or_else(ActionResult::from_error),
    }
}

/// The seconds between two attempts.
pub(super) fn delay(item: &Item<'_>) -> Result<f64> {
    let delay = render_number("delay", item.task().written.delay.as_ref(), &item.vars.templar)?.unwrap_or(5.0);
    Ok(if delay < 0.0 { 1.0 } else { delay })
}

fn attempt_until_done<'a>(item: &mut Item<'a>, mut step: NextStep<'a>) -> Result<ActionResult> {
    let run = item.host_task().run();
    let written = &item.task().written;
    let default_retries = if written.until.is_empty() { 0.0 } else { 3.0 };
    let rules = run.config.rules();
    let written_retries =
        if rules.retries_need_until && written.until.is_empty() { None } else { written.retries.as_ref() };
    let retries = render_number("retries", written_retries, &item.vars.templar)?.unwrap_or(default_retries) as u64;
    let delay = Duration::try_from_secs_f64(delay(item)?).unwrap_or(Duration::MAX);
    let mut attempt = 1;
    loop {
        let mut result = perform::attempt(item, step)?;
        if retries > 0 && !result.is_final {
            result.data.insert("attempts", attempt);
        }
        conditions::apply(item, &mut result);
        if retries == 0 || result.is_final {
            return Ok(result);
        }
        match is_done(item, &result) {
            Ok(true) => return Ok(result),
            Ok(false) => {}
            Err(error) => return Ok(ActionResult::from_evaluation_error(error)),
        }
        if attempt > retries {
            give_up(&mut result, retries, rules);
            return Ok(result);
        }
        result.data.update(&map! { "retries" => retries.saturating_add(1), "attempts" => attempt + 1 });
        if let Some(variables) = &item.vars.scope.item {
            add_loop_variables(&mut result.data, variables);
        }
        let left = retries - attempt + u64::from(rules.spent_retries_are_registered_as_failed);
        run.emit(&Event::Retry { outcome: &item.outcome(&result), left });
        run.sleep(delay)?;
        attempt += 1;
        step = item.plan_action()?;
    }
}

fn is_done(item: &mut Item<'_>, result: &ActionResult) -> Result<bool> {
    let until = &item.task().written.until;
    if until.is_empty() {
        return Ok(result.status() != Status::Failed);
    }
    conditions::all_hold(item, &result.data, until).map_err(|error| error.context("An 'until' expression failed."))
}

fn give_up(result: &mut ActionResult, retries: u64, rules: &Rules) {
    result.data.insert("attempts", retries);
    // `failed_when` has the last word, even over a condition that never held.
    if result.data.get("failed_when_result") == Some(&false.into()) {
        if rules.spent_retries_are_registered_as_failed {
            result.data.insert("failed", true);
            result.is_excused = true;
        }
        return;
    }
    let message = result.data.get("msg").filter(|message| message.is_truthy()).map(Value::to_string);
    let reason = message.unwrap_or_else(|| format!("The condition did not hold after {retries} retries."));
    result.data.insert("failed", true);
    result.error.get_or_insert(Error::failed(reason));
}
