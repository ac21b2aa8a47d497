//! `validate_argument_spec`: checks a role's or a play's variables against their specification.

use churten_playbook::as_items;
use churten_value::{Error, Map, Result, Value, json, literal, map};

use super::context::ActionContext;
use crate::result::ActionResult;

pub(super) fn validate(context: &ActionContext<'_>) -> Result<ActionResult> {
    context.check_argument_names(&["argument_spec", "provided_arguments", "validate_args_context"])?;
    let mapping = |name: &str| match context.args().get(name) {
        None => Ok(None),
        Some(Value::Map(entries)) => Ok(Some(entries.clone())),
        Some(other) => {
            Err(Error::failed(format!("Incorrect type for {name}, expected dict and got {}", other.type_name())))
        }
    };
    let options =
        mapping("argument_spec")?.ok_or_else(|| Error::failed("\"argument_spec\" arg is required in args"))?;
    let mut values = Map::new();
    for name in options.keys() {
        if let Some(value) = context.templar().variable(&name.to_text())? {
            values.insert(name, value);
        }
    }
    context.run().combine(&mut values, &mapping("provided_arguments")?.unwrap_or_default());
    let errors = problems(&options, &Map::new(), &values, &[]);
    let mut result = map! { "validate_args_context" => mapping("validate_args_context")?.unwrap_or_default() };
    result.update(&if errors.is_empty() {
        map! { "msg" => "The arg spec validation passed" }
    } else {
        map! {
            "failed" => true, "msg" => format!("Validation of arguments failed:\n{}", errors.join("\n")),
            "argument_spec_data" => options, "argument_errors" => errors,
        }
    });
    Ok(ActionResult::of(result))
}

fn names(value: Option<&Value>) -> Vec<String> {
    value.map(as_items).unwrap_or_default().iter().map(Value::to_string).collect()
}

/// `rules` is the option that holds these, and `within` the names that lead to it.
fn problems(options: &Map, rules: &Map, given: &Map, within: &[String]) -> Vec<String> {
    let place = if within.is_empty() { String::new() } else { format!(" found in {}", within.join(" -> ")) };
    let options: Vec<(String, Map)> =
        options.iter().map(|(name, option)| (name.to_string(), option.as_map().cloned().unwrap_or_default())).collect();
    let mut values = given.clone();
    let mut known = Vec::new();
    let mut errors = Vec::new();
    for (name, option) in &options {
        let aliases = names(option.get("aliases"));
        if let Some(value) = aliases.iter().rev().find_map(|alias| given.get(alias.as_str())) {
            values.insert(name.as_str(), value);
        }
        known.extend(aliases.into_iter().chain([name.clone()]));
    }
    let exclusive = groups(rules, "mutually_exclusive").filter(|group| present(group, &values) > 1);
    errors.extend(exclusive.map(|group| format!("parameters are mutually exclusive: {}{place}", group.join("|"))));
    for (name, option) in &options {
        if let Some(default) =
            option.get("default").filter(|default| !default.is_none() && !values.contains_key(name.as_str()))
        {
            values.insert(name.as_str(), default);
        }
    }
    let mut missing: Vec<&str> = options
        .iter()
        .filter(|(name, option)| option.is_set("required") && !values.contains_key(name.as_str()))
        .map(|(name, _)| name.as_str())
        .collect();
    missing.sort_unstable();
    if !missing.is_empty() {
        errors.push(format!("missing required arguments: {}{place}", missing.join(", ")));
    }
    for (name, option) in &options {
        let is_checked = |value: &&Value| {
            !value.is_none()
                || option.is_set("required")
                || option.get("default").is_some_and(|default| !default.is_none())
        };
        if let Some(value) = values.get(name.as_str()).filter(is_checked) {
            if option.is_set("no_log") {
                churten_vault::secrets::register_value(value);
            }
            errors.extend(option_problems(name, option, value, within, &place));
        }
    }
    errors.extend(dependency_problems(rules, &values).into_iter().map(|problem| problem + &place));
    let mut unknown: Vec<String> = given.keys().map(Value::to_string).filter(|name| !known.contains(name)).collect();
    unknown.iter_mut().for_each(|name| *name = [within, std::slice::from_ref(name)].concat().join("."));
    unknown.sort();
    known.sort();
    if !unknown.is_empty() {
        errors.push(format!("{}. Supported parameters include: {}.", unknown.join(", "), known.join(", ")));
    }
    errors
}

fn groups(rules: &Map, rule: &str) -> impl Iterator<Item = Vec<String>> {
    rules.get(rule).map(as_items).unwrap_or_default().into_iter().map(|group| names(Some(&group)))
}

fn present(group: &[String], values: &Map) -> usize {
    group.iter().filter(|name| values.contains_key(name.as_str())).count()
}

fn dependency_problems(rules: &Map, values: &Map) -> Vec<String> {
    let absent = |group: Vec<String>| {
        group.into_iter().filter(|name| !values.contains_key(name.as_str())).collect::<Vec<_>>().join(", ")
    };
    let together =
        groups(rules, "required_together").filter(|group| (1..group.len()).contains(&present(group, values)));
    let mut errors: Vec<String> =
        together.map(|group| format!("parameters are required together: {}", group.join(", "))).collect();
    let one_of = groups(rules, "required_one_of").filter(|group| present(group, values) == 0);
    errors.extend(one_of.map(|group| format!("one of the following is required: {}", group.join(", "))));
    for rule in rules.get("required_if").map(as_items).unwrap_or_default() {
        let [key, value, needed, any @ ..] = &as_items(&rule)[..] else { continue };
        let needed = names(Some(needed));
        let any = any.first().is_some_and(Value::is_truthy);
        if values.get(key) == Some(value) && present(&needed, values) < if any { 1 } else { needed.len() } {
            errors.push(format!(
                "{key} is {value} but {} of the following are missing: {}",
                if any { "any" } else { "all" },
                absent(needed)
            ));
        }
    }
    for (key, needed) in rules.get("required_by").and_then(Value::as_map).into_iter().flatten() {
        let lacking = absent(names(Some(needed)));
        if values.get(key).is_some_and(|value| !value.is_none()) && !lacking.is_empty() {
            errors.push(format!("missing parameter(s) required by '{key}': {lacking}"));
        }
    }
    errors
}

fn option_problems(name: &str, option: &Map, value: &Value, within: &[String], place: &str) -> Vec<String> {
    let kind = option.get_str("type").unwrap_or("str");
    let Some(mut value) = convert(value, kind) else {
        return vec![format!(
            "argument '{name}' is of type {}{place} and we were unable to convert to {kind}",
            value.type_name()
        )];
    };
    if let Some(kind) = option.get_str("elements") {
        let Value::List(items) = &value else {
            return vec![format!(
                "Invalid type for option '{name}', elements value check is supported only with 'list' type"
            )];
        };
        let unfit = |item: &Value| {
            format!(
                "Elements value for option '{name}'{place} is of type {} and we were unable to convert to {kind}",
                item.type_name()
            )
        };
        match items.iter().map(|item| convert(item, kind).ok_or_else(|| unfit(item))).collect() {
            Ok(items) => value = items,
            Err(error) => return vec![error],
        }
    }
    let mut errors = Vec::new();
    if let Some(choices) = option.get("choices").and_then(Value::as_list) {
        // YAML makes a boolean of `yes`, which then matches whichever choice spells the same.
        let matches = |value: &Value| {
            let spelt = value.as_str().filter(|text| matches!(*text, "True" | "False")).and(value.to_flag());
            choices.iter().any(|choice| choice == value || spelt.is_some() && choice.to_flag() == spelt)
        };
        let all = names(option.get("choices")).join(", ");
        let wrong = as_items(&value).into_iter().filter(|value| !matches(value));
        let wrong = wrong.map(|value| value.to_string()).collect::<Vec<_>>();
        if !wrong.is_empty() {
            errors.push(match kind {
                "list" => {
                    format!(
                        "value of {name} must be one or more of: {all}. Got no match for: {}{place}",
                        wrong.join(", ")
                    )
                }
                _ => format!("value of {name} must be one of: {all}, got: {value}{place}"),
            });
        }
    }
    if let Some(inner) = option.get("options").and_then(Value::as_map) {
        let within = [within, &[name.to_owned()]].concat();
        errors.extend(
            as_items(&value).iter().filter_map(Value::as_map).flat_map(|entry| problems(inner, option, entry, &within)),
        );
    }
    errors
}

/// The value as a type, if Ansible would take it for one.
fn convert(value: &Value, kind: &str) -> Option<Value> {
    let number = || value.as_f64().or_else(|| value.as_str()?.trim().parse().ok());
    match (kind, value) {
        ("raw", _) | ("list", Value::List(_)) | ("dict", Value::Map(_)) => Some(value.clone()),
        ("str" | "path", Value::None) => Some("".into()),
        ("str" | "path", _) => Some(value.to_text().into()),
        ("bool", _) => value.to_flag().map(Value::from),
        ("int", _) => number().filter(|number: &f64| number.fract() == 0.0).map(|number| (number as i64).into()),
        ("float", _) => number().map(Value::from),
        ("list", Value::Str(text)) => Some(text.split(',').collect()),
        ("list", Value::Int(_) | Value::BigInt(_) | Value::Float(_) | Value::Bool(_)) => {
            Some([value.to_text()].into_iter().collect())
        }
        ("dict", Value::Str(text)) if text.starts_with('{') => json::parse(text).ok().or_else(|| literal::parse(text)),
        ("dict", Value::Str(text)) => text
            .split([',', ' '])
            .filter(|pair| !pair.is_empty())
            .map(|pair| pair.split_once('='))
            .collect::<Option<Map>>()
            .map(Value::from),
        ("json" | "jsonarg", Value::Str(_) | Value::List(_) | Value::Map(_)) => Some(value.clone()),
        ("bytes" | "bits", _) => {
            value.to_string().trim_start().starts_with(|c: char| c.is_ascii_digit() || c == '.').then(|| value.clone())
        }
        _ => None,
    }
}
