//! The rules that relate an option's sub-options to each other, such as `required_if`.

use churten_playbook::as_items;
use churten_value::{Map, Value};

pub(super) fn names(value: Option<&Value>) -> Vec<String> {
    value.map(as_items).unwrap_or_default().iter().map(Value::to_string).collect()
}

fn groups(rules: &Map, rule: &str) -> impl Iterator<Item = Vec<String>> {
    rules.get(rule).map(as_items).unwrap_or_default().into_iter().map(|group| names(Some(&group)))
}

fn count_present(group: &[String], values: &Map) -> usize {
    group.iter().filter(|name| values.contains_key(name.as_str())).count()
}

pub(super) fn exclusion_problem(rules: &Map, values: &Map) -> Option<String> {
    let broken = groups(rules, "mutually_exclusive").filter(|group| count_present(group, values) > 1);
    let broken: Vec<String> = broken.map(|group| group.join("|")).collect();
    if broken.is_empty() { None } else { Some(format!("parameters are mutually exclusive: {}", broken.join(", "))) }
}

/// As in Ansible, only the first breach of each kind of rule is reported.
pub(super) fn requirement_problems(rules: &Map, values: &Map) -> Vec<String> {
    let mut problems = Vec::new();
    let is_incomplete = |group: &Vec<String>| (1..group.len()).contains(&count_present(group, values));
    if let Some(group) = groups(rules, "required_together").find(is_incomplete) {
        problems.push(format!("parameters are required together: {}", group.join(", ")));
    }
    if let Some(group) = groups(rules, "required_one_of").find(|group| count_present(group, values) == 0) {
        problems.push(format!("one of the following is required: {}", group.join(", ")));
    }
    let conditions = rules.get("required_if").map(as_items).unwrap_or_default();
    problems.extend(conditions.iter().find_map(|rule| required_if_problem(rule, values)));
    problems.extend(required_by_problem(rules, values));
    problems
}

fn required_if_problem(rule: &Value, values: &Map) -> Option<String> {
    let parts = as_items(rule);
    let (key, value, needed, one_is_enough) = match &parts[..] {
        [key, value, needed] => (key, value, needed, false),
        [key, value, needed, any] => (key, value, needed, any.is_truthy()),
        _ => return Some(format!("a rule of required_if must have three or four items, got: {rule}")),
    };
    let mut missing = names(Some(needed));
    let needed_count = missing.len();
    missing.retain(|name| !values.contains_key(name.as_str()));
    if values.get(key) != Some(value) || missing.is_empty() || (one_is_enough && missing.len() < needed_count) {
        return None;
    }
    let quantity = if one_is_enough { "any" } else { "all" };
    Some(format!("{key} is {value} but {quantity} of the following are missing: {}", missing.join(", ")))
}

/// This is the one rule for which a null counts as absent.
fn required_by_problem(rules: &Map, values: &Map) -> Option<String> {
    let has_value = |name: &str| values.get(name).is_some_and(|value| !value.is_none());
    for (key, needed) in rules.get("required_by")?.as_map()? {
        let mut missing = names(Some(needed));
        missing.retain(|name| !has_value(name));
        if has_value(&key.to_text()) && !missing.is_empty() {
            return Some(format!("missing parameter(s) required by '{key}': {}", missing.join(", ")));
        }
    }
    None
}
