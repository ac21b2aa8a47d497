//! Finds a module's result among what it printed.

use churten_release::Rules;
use churten_value::{Map, Value, json, map};

use crate::host::program::ProgramOutput;
use crate::module_utils::{ModuleError, fail};

pub(super) fn no_interpreter(interpreter: &str, error: &std::io::Error) -> ModuleError {
    let output = map! { "rc" => 127, "module_stdout" => "", "module_stderr" => format!("{interpreter}: {error}") };
    fail(format!("The module interpreter '{interpreter}' was not found.")).over(&output)
}

pub(super) fn read(ran: &ProgramOutput, rules: &Rules) -> Map {
    let mut starts =
        ran.stdout.split_inclusive('\n').scan(0, |at, line| Some((std::mem::replace(at, *at + line.len()), line)));
    let rest =
        starts.find(|(_, line)| line.trim_start().starts_with('{')).map_or("", |(at, _)| ran.stdout[at..].trim_start());
    let Ok((Value::Map(parsed), length)) = json::parse_prefix(rest) else {
        let reason = if rest.is_empty() { "No start of json char found" } else { "What it printed is not valid JSON." };
        let message = if rules.python_modules_crash_with_module_failure {
            "MODULE FAILURE\nSee stdout/stderr for the exact error".to_owned()
        } else {
            format!("Module result deserialization failed: {reason}")
        };
        return map! { "failed" => true, "msg" => message, "rc" => ran.rc, "module_stdout" => &ran.stdout, "module_stderr" => &ran.stderr };
    };
    let mut result: Map = parsed.iter().map(|(name, value)| (name, plain(value))).collect();
    if let Some(summary) = parsed.get("exception").and_then(event) {
        let trace = summary.get("formatted_traceback").filter(|trace| trace.is_truthy());
        result.insert("exception", trace.cloned().unwrap_or_else(|| "(traceback unavailable)".into()));
        result.to_mut().entry("msg".into()).or_insert_with(|| summary.get("msg").cloned().unwrap_or_default());
    }
    if let Some(junk) = rest.get(length..).map(str::trim).filter(|junk| !junk.is_empty()) {
        let warnings = result.get("warnings").and_then(Value::as_list).cloned().unwrap_or_default();
        let warning = format!("Module invocation had junk after the JSON data: {junk}");
        result.insert("warnings", warnings.iter().cloned().chain([warning.into()]).collect::<Value>());
    }
    result
}

/// What a warning or an error says, since ansible-core 2.19.
fn event(summary: &Value) -> Option<&Map> {
    summary.as_map().filter(|summary| summary.contains_key("__ansible_type"))?.get("event")?.as_map()
}

/// The value without the tags that ansible-core 2.19 and later put on it.
fn plain(value: &Value) -> Value {
    match value {
        Value::List(items) => items.iter().map(plain).collect(),
        Value::Map(entries) => {
            match (entries.get_str("__ansible_type"), event(value).and_then(|event| event.get("msg"))) {
                (Some("DeprecationSummary"), Some(message)) => deprecation(entries, message).into(),
                (_, Some(message)) => message.clone(),
                (Some(_), None) if entries.contains_key("value") => entries.get("value").map(plain).unwrap_or_default(),
                _ => entries.iter().map(|(name, value)| (name, plain(value))).collect::<Map>().into(),
            }
        }
        other => other.clone(),
    }
}

/// An entry of a result's `deprecations`.
fn deprecation(summary: &Map, message: &Value) -> Map {
    let mut entry = map! { "msg" => message };
    let deprecator = summary.get("deprecator").and_then(Value::as_map);
    if let Some(deprecator) = deprecator {
        let name = deprecator.get_str("resolved_name");
        entry.insert("collection_name", name.map(|name| name.split('.').take(2).collect::<Vec<_>>().join(".")));
    }
    for name in ["version", "date"] {
        if let Some(when) = summary.get(name).filter(|when| !when.is_none()) {
            entry.insert(name, when);
        }
    }
    if let Some(deprecator) = deprecator {
        let field = |name| deprecator.get(name).map(plain);
        entry.insert("deprecator", map! { "resolved_name" => field("resolved_name"), "type" => field("type") });
    }
    entry
}
