//! Checks a mapping of values against the options that describe it, and then each option's own sub-options.

use churten_playbook::as_items;
use churten_value::{Map, Value};

use super::conversion::convert;
use super::relations::{exclusion_problem, names, requirement_problems};

/// One entry of an `options` mapping.
struct OptionSpec {
    name: String,
    settings: Map,
}

/// `rules` is the option that holds these, and `within` the names that lead to it.
pub(super) fn problems(options: &Map, rules: &Map, mut values: Map, within: &[String]) -> Vec<String> {
    let mut errors = Vec::new();
    let mut specs = Vec::new();
    for (name, settings) in options {
        match settings.as_map() {
            Some(settings) => specs.push(OptionSpec { name: name.to_string(), settings: settings.clone() }),
            None => errors.push(format!("the specification of the option '{name}' must be a dictionary")),
        }
    }
    let place = if within.is_empty() { String::new() } else { format!(" found in {}", within.join(" -> ")) };
    let placed = |problem: String| problem + &place;
    let unsupported = unsupported_problem(&specs, &values, within);
    errors.extend(specs.iter().find_map(OptionSpec::specification_problem));
    for spec in &specs {
        spec.apply_aliases(&mut values);
    }
    errors.extend(exclusion_problem(rules, &values).map(placed));
    let mut missing = Vec::new();
    for spec in specs.iter().filter(|spec| spec.settings.is_set("required")) {
        if !values.contains_key(spec.name.as_str()) && spec.setting("default").is_none() {
            missing.push(spec.name.as_str());
        }
    }
    if !missing.is_empty() {
        missing.sort_unstable();
        errors.push(placed(format!("missing required arguments: {}", missing.join(", "))));
    }
    for spec in &specs {
        errors.extend(spec.convert_value(&mut values, within));
    }
    for spec in &specs {
        errors.extend(spec.choice_problem(&mut values).map(placed));
    }
    errors.extend(requirement_problems(rules, &values).into_iter().map(placed));
    for spec in &specs {
        errors.extend(spec.sub_option_problems(&values, within));
    }
    errors.extend(unsupported);
    errors
}

fn unsupported_problem(specs: &[OptionSpec], values: &Map, within: &[String]) -> Option<String> {
    let mut supported: Vec<String> = specs.iter().map(|spec| spec.name.clone()).collect();
    let mut aliases: Vec<String> = specs.iter().flat_map(|spec| names(spec.setting("aliases"))).collect();
    let mut unsupported = Vec::new();
    for name in values.keys().map(Value::to_string) {
        if !supported.contains(&name) && !aliases.contains(&name) {
            unsupported.push([within, &[name]].concat().join("."));
        }
    }
    if unsupported.is_empty() {
        return None;
    }
    unsupported.sort();
    supported.sort();
    aliases.sort();
    let aliases = if aliases.is_empty() { String::new() } else { format!(" ({})", aliases.join(", ")) };
    Some(format!("{}. Supported parameters include: {}{aliases}.", unsupported.join(", "), supported.join(", ")))
}

impl OptionSpec {
    /// A setting that is null counts as left out.
    fn setting(&self, name: &str) -> Option<&Value> {
        self.settings.get(name).filter(|value| !value.is_none())
    }

    fn specification_problem(&self) -> Option<String> {
        if self.settings.is_set("required") && self.setting("default").is_some() {
            Some(format!("internal error: required and default are mutually exclusive for {}", self.name))
        } else if self.setting("aliases").is_some_and(|aliases| aliases.as_list().is_none()) {
            Some("internal error: aliases must be a list or tuple".into())
        } else {
            None
        }
    }

    fn apply_aliases(&self, values: &mut Map) {
        for alias in names(self.setting("aliases")) {
            if let Some(value) = values.get(alias.as_str()).cloned() {
                values.insert(self.name.as_str(), value);
            }
        }
    }

    /// Puts the option's value or default into `values`, as its type. A value that does not fit stays as it is.
    fn convert_value(&self, values: &mut Map, within: &[String]) -> Vec<String> {
        let name = self.name.as_str();
        let Some(value) = values.get(name).or(self.setting("default")).cloned() else { return Vec::new() };
        if value.is_none() && !self.settings.is_set("required") && self.setting("default").is_none() {
            return Vec::new();
        }
        if self.settings.is_set("no_log") {
            churten_vault::secrets::register_value(&value);
        }
        let place = if within.is_empty() { String::new() } else { format!(" found in '{}'", within.join(" -> ")) };
        let type_name = self.setting("type").map_or("str".into(), Value::to_text);
        let converted = convert(&value, &type_name);
        values.insert(name, converted.as_ref().unwrap_or(&value));
        let Some(converted) = converted else {
            let found = value.type_name();
            let stop = if within.is_empty() { "" } else { "." };
            return vec![format!(
                "argument '{name}' is of type {found}{place}{stop} and we were unable to convert to {type_name}"
            )];
        };
        if !self.settings.is_set("elements") {
            return Vec::new();
        }
        let Value::List(items) = &converted else {
            return vec![format!(
                "Invalid type {type_name} for option '{name}'{place}, elements value check is supported only with 'list' type"
            )];
        };
        let element_type = self.setting("elements").map(Value::to_text).unwrap_or_default();
        let mut errors = Vec::new();
        let mut elements = Vec::new();
        for item in items {
            match convert(item, &element_type) {
                Some(element) => elements.push(element),
                None => errors.push(format!(
                    "Elements value for option '{name}'{place} is of type {} and we were unable to convert to {element_type}",
                    item.type_name()
                )),
            }
        }
        values.insert(name, elements);
        errors
    }

    fn choice_problem(&self, values: &mut Map) -> Option<String> {
        let name = self.name.as_str();
        let written = self.setting("choices")?;
        let Some(choices) = written.as_list() else {
            return Some(format!("internal error: choices for argument {name} are not iterable: {written}"));
        };
        let all = names(Some(written)).join(", ");
        let value = values.get(name)?;
        if let Value::List(items) = value {
            let wrong: Vec<_> = items.iter().filter(|item| !choices.contains(item)).map(Value::to_string).collect();
            if wrong.is_empty() {
                return None;
            }
            let wrong = wrong.join(", ");
            return Some(format!("value of {name} must be one or more of: {all}. Got no match for: {wrong}"));
        }
        if choices.contains(value) {
            return None;
        }
        let Some(choice) = choice_for_boolean(value, choices) else {
            return Some(format!("value of {name} must be one of: {all}, got: {value}"));
        };
        values.insert(name, choice);
        None
    }

    fn sub_option_problems(&self, values: &Map, within: &[String]) -> Vec<String> {
        let Some(options) = self.setting("options").and_then(Value::as_map) else { return Vec::new() };
        let types = (self.settings.get_str("type"), self.settings.get_str("elements"));
        if !matches!(types, (Some("dict"), _) | (Some("list"), Some("dict"))) {
            return Vec::new();
        }
        let entries = match values.get(self.name.as_str()) {
            None | Some(Value::None) if self.settings.is_set("apply_defaults") => vec![Map::new().into()],
            value => value.map(as_items).unwrap_or_default(),
        };
        let within = [within, std::slice::from_ref(&self.name)].concat();
        let mut errors = Vec::new();
        for entry in entries {
            match entry.as_map() {
                Some(entry) => errors.extend(problems(options, &self.settings, entry.clone(), &within)),
                None => errors.push(format!("value of '{}' must be of type dict or list of dicts", self.name)),
            }
        }
        errors
    }
}

/// YAML makes a boolean of `yes`, and the type `str` makes `True` of that. It stands for the choice that spells the
/// same boolean in lower case, if only one does.
fn choice_for_boolean(value: &Value, choices: &[Value]) -> Option<Value> {
    if !matches!(value.as_str()?, "True" | "False") {
        return None;
    }
    let is_lower_case = |choice: &Value| choice.as_str().is_none_or(|text| text == text.trim().to_lowercase());
    let mut alike = choices.iter().filter(|choice| choice.to_flag() == value.to_flag() && is_lower_case(choice));
    let first = alike.next()?;
    if alike.all(|other| other == first) { Some(first.clone()) } else { None }
}
