//! `assert` and `fail`.

use churten_playbook::as_items;
use churten_value::{Error, Result, Value, map};

use super::context::{ActionContext, argument_error};
use crate::keywords::{is_one_template, untrusted};
use crate::result::ActionResult;

pub(super) fn assert(context: &ActionContext<'_>) -> Result<ActionResult> {
    context.check_argument_names(&["fail_msg", "msg", "quiet", "success_msg", "that"])?;
    let message = |names: &[&str], usual: &str| match names
        .iter()
        .find_map(|name| Some((name, context.argument(name)?)))
    {
        None => Ok(usual.into()),
        Some((_, text)) if as_items(text).iter().all(|line| line.as_str().is_some()) => Ok(text.clone()),
        Some((name, other)) => {
            let message =
                format!("argument '{name}' is of type {}: a string or list of strings is required", other.type_name());
            Err(Error::failed(message).at(other.origin()))
        }
    };
    let failure: Value = message(&["msg", "fail_msg"], "Assertion failed")?;
    let success: Value = message(&["success_msg"], "All assertions passed")?;
    let Some(that) = context.args().get("that") else {
        return Ok(ActionResult::refusal("missing required arguments: that"));
    };
    let always_shown = !context.flag_argument("quiet", false)?;
    for condition in conditions(context, that) {
        let holds = match context.templar().condition(&condition) {
            Ok(holds) => holds,
            Err(error) => return Ok(ActionResult::from_evaluation_error(error)),
        };
        if !holds {
            let result = map! { "failed" => true, "evaluated_to" => false, "assertion" => untrusted(&condition), "msg" => failure };
            return Ok(ActionResult { always_shown, ..ActionResult::of(result) });
        }
    }
    Ok(ActionResult { always_shown, ..ActionResult::of(map! { "msg" => success }) })
}

/// `that` is one condition, a list of them, or one template that gives such a list.
fn conditions(context: &ActionContext<'_>, that: &Value) -> Vec<Value> {
    let listed = if is_one_template(that) { context.templar().items_as_written(that) } else { None };
    match listed {
        Some(conditions) => conditions,
        None if that.is_none() => vec![Value::None],
        None => as_items(that),
    }
}

pub(super) fn fail(context: &ActionContext<'_>) -> Result<ActionResult> {
    if let Some(name) = context.args().keys().find(|name| name.as_str() != Some("msg")) {
        return Err(
            argument_error(format!("Invalid options for {}: {name}", context.task().written.action)).at(name.origin())
        );
    }
    Ok(ActionResult::failure(
        context.args().get("msg").cloned().unwrap_or_else(|| "Failed as requested from task".into()),
    ))
}
