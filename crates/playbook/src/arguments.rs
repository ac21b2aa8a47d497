//! Finds a task's action and arguments among the many ways to write them.

use churten_config::PluginName;
use churten_value::{Error, Level, Map, Notice, Result, Str, Value, nearest, pairs};

use crate::actions::is_builtin;
use crate::fields::Fields;
use crate::rules::ParseRules;

pub(crate) struct Invocation {
    pub action: Str,
    pub args: Map,
    /// `args` given as one template.
    pub templated_args: Option<Value>,
    pub local: bool,
}

/// Reads what is left of a task once its keywords are taken.
pub(crate) fn read(fields: &mut Fields, rules: &ParseRules<'_>) -> Result<Invocation> {
    let origin = fields.origin();
    let extra = fields.take("args");
    let remote = fields.take("action");
    let local = fields.take("local_action");
    let (action, own) = match (&remote, &local) {
        (Some(_), Some(_)) => return Err(Error::parse("action and local_action are mutually exclusive").at(&origin)),
        (Some(line), None) | (None, Some(line)) => from_line(line, rules).map_err(|error| error.at(&origin))?,
        (None, None) => from_key(fields)?,
    };
    if let Some(other) = fields.rest().keys().next().cloned() {
        let invalid = fields.invalid(&other);
        if invalid.help().is_none() && (rules.strict || is_builtin(&other.to_text())) {
            return Err(Error::parse(format!("conflicting action statements: {action}, {other}"))
                .at(other.origin())
                .with_help(format!("If '{other}' is an argument of '{action}', indent it under that key.")));
        }
        if rules.strict {
            return Err(invalid);
        }
        for key in fields.rest().keys() {
            rules.notices.notice(Notice::warning(format!("Ignoring invalid attribute: {key}")).at(key.origin()));
        }
    }
    if let Some(reserved) = own.keys().find(|key| key.as_str().is_some_and(|key| key.starts_with("_ansible_"))) {
        let message = format!(
            "Invalid parameter '{reserved}' for action '{action}': the prefix '_ansible_' is reserved for internal use only."
        );
        return Err(Error::parse(message).at(reserved.origin()));
    }
    let (mut args, templated_args) = match extra {
        None => (Map::new(), None),
        Some(Value::Map(args)) => (args, None),
        Some(Value::Str(text)) if text.is_template() => (Map::new(), Some(text.into())),
        Some(other) => {
            return Err(Error::parse("The value of the task `args` keyword is invalid.")
                .at(other.origin())
                .at(&origin)
                .with_help("Give a mapping, or a template that yields one."));
        }
    };
    args.update(&own);
    Ok(Invocation { action, args, templated_args, local: local.is_some() })
}

/// `copy: {src: a}` or `copy: src=a`.
fn from_key(fields: &mut Fields) -> Result<(Str, Map)> {
    let origin = fields.origin();
    let keywords = fields.asked().to_vec();
    // With several keys left, the action is the one that looks least like a misspelt keyword.
    let chosen = fields.rest().keys().min_by_key(|key| {
        let name = key.to_text();
        (!is_builtin(&name) && !name.contains('.'), nearest(&name, keywords.iter().copied()).is_some())
    });
    let Some(key) = chosen.cloned() else {
        return Err(Error::parse("no module/action detected in task.").at(&origin));
    };
    let action = key.to_text();
    let args = match fields.rest().remove(&key).unwrap_or_default() {
        Value::None => Map::new(),
        Value::Map(args) => args,
        Value::Str(text) => split(&action, &text)?,
        vaulted @ Value::Object(_) => churten_value::map! { "_raw_params" => vaulted },
        other => {
            let message = format!("unexpected parameter type in action '{action}': {}", other.type_name());
            return Err(Error::parse(message).at(key.origin()).suggesting(&action, keywords));
        }
    };
    Ok((action, args))
}

/// `action: copy src=a` or `action: {module: copy, src: a}`.
fn from_line(value: &Value, rules: &ParseRules<'_>) -> Result<(Str, Map)> {
    let mut args = value.as_map().cloned().unwrap_or_default();
    if value.as_map().is_some() {
        let message = "Using a mapping for `action` is deprecated.";
        rules.notices.notice(Notice::new(Level::Deprecation, message).at(value.origin()));
    }
    let Some(Value::Str(line)) = args.remove("module").or_else(|| Some(value.clone())) else {
        return Err(Error::parse("`action` takes a module's name, with its arguments after it.").at(value.origin()));
    };
    let words = pairs::split(&line).map_err(|error| error.at(line.origin()))?;
    let Some((name, rest)) = words.split_first() else {
        return Err(Error::parse("no module/action detected in task.").at(line.origin()));
    };
    let action = line.derive(name.trim());
    args.update(&split(&action, &line.derive(rest.join(" ")))?);
    match args.remove("args") {
        Some(Value::Map(more)) => args.update(&more),
        Some(Value::Str(more)) => args.update(&pairs::parse(&more, false)?),
        _ => {}
    }
    Ok((action, args))
}

fn split(action: &str, text: &Str) -> Result<Map> {
    let free_form = matches!(
        PluginName::shortest(action).trim_start_matches("ansible.windows."),
        "command" | "shell" | "raw" | "script" | "win_command" | "win_shell"
    );
    pairs::parse(text, free_form).map_err(|error| error.at(text.origin()).with_kind(churten_value::ErrorKind::Parse))
}
