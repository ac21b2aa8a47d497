//! `debug`: shows a message or an expression's value.

use churten_value::{Error, Result, Value, map};

use super::{check_names, given, integer};
use crate::task::{Call, Verdict, untrusted};

pub(super) fn debug(call: &Call<'_>) -> Result<Verdict> {
    check_names(call, &["msg", "var", "verbosity"])?;
    if call.args.contains_key("msg") && call.args.contains_key("var") {
        return Ok(Verdict::refusal("parameters are mutually exclusive: msg|var"));
    }
    if integer(call, "verbosity")?.unwrap_or(0) > call.run().options.verbosity.into() {
        let reason = "Verbosity threshold not met.";
        return Ok(Verdict::of(map! { "skipped" => true, "skipped_reason" => reason, "msg" => reason }));
    }
    let (key, value, notices) = match given(call, "var").filter(|var| var.as_str() != Some("")) {
        None => ("msg".into(), call.args.get("msg").cloned().unwrap_or_else(|| "Hello world!".into()), Vec::new()),
        Some(var @ Value::Str(expression)) => {
            let explain =
                |error: Error| error.context("Error while resolving `var` expression.").at(expression.origin());
            let (value, notices) = call.templar.evaluate_lenient(expression).map_err(explain)?;
            (untrusted(var), value, notices)
        }
        Some(other) => {
            let message =
                format!("argument 'var' is of type {}, and must be the text of an expression.", other.type_name());
            return Err(Error::failed(message).with_help("Leave out the {{ }}, or use 'msg'."));
        }
    };
    let mut verdict = Verdict { notices, ..Verdict::of(map! {}).shown() };
    if !(matches!(key.as_str(), Some("failed" | "changed")) || key.as_str() == Some("msg") && value.is_none()) {
        verdict.data.insert(key, value);
    }
    Ok(verdict)
}
