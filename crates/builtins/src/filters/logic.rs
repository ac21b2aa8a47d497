//! Filters that decide: on truth, on type, and on whether a value is defined.

use churten_jinja::Depth::{Raw, Shallow};
use churten_jinja::{Args, Marker, access};
use churten_value::{Error, Result, Value};

use super::filter::Filter;
use crate::{Templar, taint};

pub(super) const FILTERS: &[Filter] = &[
    Filter::new("bool", Shallow, boolean),
    Filter::new("ternary", Raw, |_, input, args| ternary(&input, args)),
    Filter::new("mandatory", Raw, |_, input, args| mandatory(input, args)),
    Filter::new("type_debug", Raw, |templar, input, args| {
        let name = if templar.rules().type_debug_names_classes { class_name(&input) } else { type_name(&input) };
        args.none().map(|()| name.into())
    }),
];

fn boolean(templar: &Templar, input: Value, args: Args) -> Result<Value> {
    args.none()?;
    if input.is_none() && templar.rules().filters_keep_null {
        return Ok(input);
    }
    let word =
        matches!(input, Value::Str(_) | Value::Int(_) | Value::Bool(_)).then(|| input.to_string().to_lowercase());
    Ok(match word.as_deref() {
        Some("yes" | "on" | "true" | "1") => true.into(),
        Some("no" | "off" | "false" | "0") => false.into(),
        _ => {
            let result = Value::Bool(input == 1.into());
            let shown = churten_jinja::resolve(&input)?.repr();
            templar.deprecate(
                &format!("The `bool` filter coerced invalid value {shown} ({}) to {result}.", input.type_name()),
                None,
            );
            result
        }
    })
}

fn ternary(input: &Value, args: Args) -> Result<Value> {
    let [if_true, if_false, if_none] = args.bind(["true_val", "false_val", "none_val"])?;
    let if_true = if_true.required()?;
    let if_false = if_false.required()?;
    Ok(match if_none.given() {
        _ if Marker::of(input).is_some() => input.clone(),
        Some(value) if input.is_none() => value.clone(),
        _ if access::truth(input)? => if_true,
        _ => if_false,
    })
}

fn mandatory(input: Value, args: Args) -> Result<Value> {
    let [message] = args.bind(["msg"])?;
    let Some(error) = Marker::of(&input).filter(|_| Marker::is_undefined(&input)) else { return Ok(input) };
    Err(Error::failed(match (message.given(), error.undefined_name()) {
        (Some(message), _) => access::text(message)?.to_string(),
        (None, Some(name)) => format!("Mandatory variable '{name}' not defined."),
        (None, None) => "Mandatory variable not defined.".into(),
    }))
}

fn class_name(input: &Value) -> &'static str {
    match input {
        _ if Marker::is_undefined(input) => "AnsibleUndefined",
        _ if input.ciphertext().is_some() => "AnsibleVaultEncryptedUnicode",
        Value::Str(text) => match (text.stays_text(), !text.is_trusted() && taint::is_tainted()) {
            (true, true) => "NativeJinjaUnsafeText",
            (true, false) => "NativeJinjaText",
            (false, true) => "AnsibleUnsafeText",
            (false, false) if text.origin().is_some() => "AnsibleUnicode",
            (false, false) => "str",
        },
        other => other.type_name(),
    }
}

fn type_name(input: &Value) -> &'static str {
    match input {
        Value::Object(object) if object.ciphertext().is_some() => {
            if object.resolve().is_ok() {
                "str"
            } else {
                "VaultExceptionMarker"
            }
        }
        other => other.type_name(),
    }
}
