//! Reads and reshapes a result as the mapping that `register` stores.

use churten_events::Status;
use churten_value::{Map, Value};

pub(super) fn status_of(data: &Map, is_excused: bool) -> Status {
    let marks = [
        ("unreachable", Status::Unreachable),
        ("failed", Status::Failed),
        ("skipped", Status::Skipped),
        ("changed", Status::Changed),
    ];
    let holds = |(key, status): &(&str, Status)| data.is_set(key) && !(is_excused && *status == Status::Failed);
    marks.into_iter().find(holds).map_or(Status::Ok, |(_, status)| status)
}

/// Adds a loop's variables to a result, whose own keys win.
pub(crate) fn add_loop_variables(result: &mut Map, variables: &Map) {
    for (name, value) in variables.iter().filter(|(_, value)| !value.is_none()) {
        result.to_mut().entry(name.clone()).or_insert_with(|| value.clone());
    }
}

/// What callbacks may see of a result under `no_log`.
pub(crate) fn censored(data: &Map) -> Map {
    let kept = ["attempts", "changed", "retries", "warnings", "deprecations", "exception"];
    let mut shown: Map = data.iter().filter(|(key, _)| key.as_str().is_some_and(|key| kept.contains(&key))).collect();
    shown.insert(
        "censored",
        "the output has been hidden due to the fact that 'no_log: true' was specified for this result",
    );
    shown
}

/// Arguments with a placeholder for each whose name suggests a secret. Only a module that has run says which are.
pub(crate) fn without_credentials(args: &Map) -> Map {
    let is_credential = |name: &str| ["pass", "secret", "token"].iter().any(|word| name.to_lowercase().contains(word));
    let shown = |name: &Value, value: &Value| match value {
        Value::Map(inner) => without_credentials(inner).into(),
        _ if name.as_str().is_some_and(is_credential) => churten_vault::secrets::PLACEHOLDER.into(),
        _ => value.clone(),
    };
    args.iter().map(|(name, value)| (name, shown(name, value))).collect()
}

/// Python's `splitlines`.
pub(super) fn split_lines(text: &str) -> Value {
    let ends = |c| matches!(c, '\n' | '\r' | '\x0b' | '\x0c' | '\x1c'..='\x1e' | '\u{85}' | '\u{2028}' | '\u{2029}');
    text.replace("\r\n", "\n").split_terminator(ends).collect()
}
