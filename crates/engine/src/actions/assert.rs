//! `assert` and `fail`.

use churten_playbook::as_items;
use churten_value::{Error, Result, Value, map};

use super::{check_names, given, switch};
use crate::task::{Call, Verdict, untrusted};

pub(super) fn assert(call: &Call<'_>) -> Result<Verdict> {
    check_names(call, &["fail_msg", "msg", "quiet", "success_msg", "that"])?;
    let message = |names: &[&str], usual: &str| match names.iter().find_map(|name| Some((name, given(call, name)?))) {
        None => Ok(usual.into()),
        Some((_, text)) if as_items(text).iter().all(|line| line.as_str().is_some()) => Ok(text.clone()),
        Some((name, other)) => {
            let message =
                format!("argument '{name}' is of type {}: a string or list of strings is required", other.type_name());
            Err(Error::failed(message).at(other.origin()))
        }
    };
    let (failure, success): (Value, Value) =
        (message(&["msg", "fail_msg"], "Assertion failed")?, message(&["success_msg"], "All assertions passed")?);
    let Some(that) = given(call, "that") else { return Ok(Verdict::refusal("missing required arguments: that")) };
    let always_shown = !switch(call, "quiet", false)?;
    for condition in conditions(call, that) {
        if !call.templar.condition(&condition)? {
            let result = map! { "failed" => true, "evaluated_to" => false, "assertion" => untrusted(&condition), "msg" => failure };
            return Ok(Verdict { always_shown, ..Verdict::of(result) });
        }
    }
    Ok(Verdict { always_shown, ..Verdict::of(map! { "msg" => success }) })
}

/// `that` is one condition, a list of them, or one template that gives such a list.
fn conditions(call: &Call<'_>, that: &Value) -> Vec<Value> {
    let whole_template =
        that.as_text().filter(|text| text.is_template() && text.starts_with('{') && text.ends_with('}'));
    match whole_template.map(|_| call.templar.render(that)) {
        Some(Ok(Some(Value::List(conditions)))) => conditions.into_vec(),
        _ => as_items(that),
    }
}

pub(super) fn fail(call: &Call<'_>) -> Result<Verdict> {
    if let Some(name) = call.args.keys().find(|name| name.as_str() != Some("msg")) {
        return Err(
            super::complaint(format!("Invalid options for {}: {name}", call.job.task.written.action)).at(name.origin())
        );
    }
    Ok(Verdict::failure(call.args.get("msg").cloned().unwrap_or_else(|| "Failed as requested from task".into())))
}
