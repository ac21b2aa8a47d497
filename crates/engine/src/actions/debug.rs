//! `debug`: shows a message or an expression's value.

use churten_value::{Error, ErrorKind, Result, Value, map};

use super::context::ActionContext;
use crate::keywords::untrusted;
use crate::result::ActionResult;

pub(super) fn debug(context: &ActionContext<'_>) -> Result<ActionResult> {
    context.check_argument_names(&["msg", "var", "verbosity"])?;
    if context.args().contains_key("msg") && context.args().contains_key("var") {
        return Ok(ActionResult::refusal("parameters are mutually exclusive: msg|var"));
    }
    if context.integer_argument("verbosity")?.unwrap_or(0) > context.run().options.verbosity.into() {
        let reason = "Verbosity threshold not met.";
        return Ok(ActionResult::of(map! { "skipped" => true, "skipped_reason" => reason, "msg" => reason }));
    }
    let (key, value, notices) = match context.argument("var").filter(|var| var.as_str() != Some("")) {
        None => ("msg".into(), context.args().get("msg").cloned().unwrap_or_else(|| "Hello world!".into()), Vec::new()),
        Some(var) if context.templar().rules().debug_var_is_a_template => {
            let (key, value) = variable_as_template(context, var)?;
            (key, value, Vec::new())
        }
        Some(var @ Value::Str(expression)) => {
            let explain =
                |error: Error| error.context("Error while resolving `var` expression.").at(expression.origin());
            let (value, notices) = context.templar().evaluate_lenient(expression).map_err(explain)?;
            (untrusted(var), value, notices)
        }
        Some(other) => {
            let message =
                format!("argument 'var' is of type {}, and must be the text of an expression.", other.type_name());
            return Err(Error::failed(message).with_help("Leave out the {{ }}, or use 'msg'."));
        }
    };
    let mut result = ActionResult { notices, ..ActionResult::of(map! {}).always_shown() };
    let is_hidden_null = key.as_str() == Some("msg") && value.is_none() && !context.templar().rules().debug_hides_less;
    if !(matches!(key.as_str(), Some("failed" | "changed")) || is_hidden_null) {
        result.data.insert(key, value);
    }
    Ok(result)
}

/// The key and the value that are shown, in the releases that put `var` between `{{` and `}}`.
fn variable_as_template(context: &ActionContext<'_>, var: &Value) -> Result<(Value, Value)> {
    let undefined = "VARIABLE IS NOT DEFINED!";
    let key = match var {
        Value::List(_) | Value::Map(_) => format!("<class '{}'>", var.type_name()).into(),
        other => other.to_string().into(),
    };
    let value = match var {
        Value::Str(expression) if !expression.is_trusted() => format!("{{{{{expression}}}}}").into(),
        Value::Str(expression) => match context.templar().evaluate_as_template(expression) {
            Err(error) if error.kind() == ErrorKind::Undefined && context.run().options.verbosity > 0 => {
                format!("{undefined}: {error}").into()
            }
            Err(error) if error.kind() == ErrorKind::Undefined => undefined.into(),
            value => value?,
        },
        _ => undefined.into(),
    };
    Ok((key, value))
}
