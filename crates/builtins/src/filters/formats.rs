//! Filters that write and read JSON and YAML, with the keyword arguments of Python's libraries.

use churten_jinja::Depth::{Deep, Shallow, Vaulted};
use churten_jinja::{Arg, Args, is_omit};
use churten_value::{Error, Result, Value, check_size, json, yaml};

use super::filter::Filter;
use crate::Templar;

pub(super) const FILTERS: &[Filter] = &[
    Filter::new("to_json", Deep, |templar, input, args| to_json(templar, &input, args, false)).declining(),
    Filter::new("to_nice_json", Deep, |templar, input, args| to_json(templar, &input, args, true)).declining(),
    Filter::new("from_json", Deep, |_, input, args| from_json(&input, args)).declining(),
    Filter::new("to_yaml", Vaulted, |templar, input, args| to_yaml(templar, &input, args, false)).declining(),
    Filter::new("to_nice_yaml", Vaulted, |templar, input, args| to_yaml(templar, &input, args, true)).declining(),
    Filter::new("from_yaml", Shallow, |templar, input, args| {
        args.none().and_then(|()| from_yaml(templar, input, false))
    }),
    Filter::new("from_yaml_all", Shallow, |templar, input, args| {
        args.none().and_then(|()| from_yaml(templar, input, true))
    }),
];

fn check_profile(profile: &Arg) -> Result<()> {
    match &*profile.text_or("")? {
        "" | "tagless" => Ok(()),
        other => Err(Error::declined(format!("The JSON profile '{other}'"))),
    }
}

/// Fails if `omit` is anywhere in the value.
fn check_complete(value: &Value) -> Result<()> {
    match value {
        _ if value.is_plain() => Ok(()),
        Value::List(items) | Value::Tuple(items) => items.iter().try_for_each(check_complete),
        Value::Map(entries) => entries.values().try_for_each(check_complete),
        _ if is_omit(value) => Err(Error::failed("`omit` cannot be written as data.")),
        _ => Ok(()),
    }
}

/// The value with each vaulted text in it replaced.
fn replace_vaulted(value: &Value, replacement: &Result<Value>) -> Result<Value> {
    let replaced = match value {
        Value::List(items) | Value::Tuple(items) => {
            items.iter().map(|item| replace_vaulted(item, replacement)).collect()
        }
        Value::Map(entries) => entries
            .iter()
            .map(|(key, value)| Ok((key, replace_vaulted(value, replacement)?)))
            .collect::<Result<_>>()
            .map(Value::Map),
        _ if value.ciphertext().is_some() => replacement.clone(),
        _ => Ok(value.clone()),
    };
    Ok(replaced?.with_identity(value.identity()))
}

fn to_json(templar: &Templar, input: &Value, mut args: Args, nice: bool) -> Result<Value> {
    let indent = if nice { args.shift("indent") } else { args.take("indent") };
    let sort_keys = if nice { args.shift("sort_keys") } else { args.take("sort_keys") };
    let mut style = json::Style { sort_keys: sort_keys.flag_or(nice)?, ..json::Style::default() };
    style.sort_numbers_by_value = templar.rules().dumps_sort_keys_by_value;
    match indent.or(nice.then_some(4)) {
        Value::None => {}
        Value::Str(unit) => {
            style.indent = Some(1);
            style.indent_unit = unit.to_string();
        }
        _ => style.indent = Some(indent.size_or(4)?),
    }
    check_size(style.indent.unwrap_or(0))?;
    style.ensure_ascii = args.take("ensure_ascii").flag_or(true)?;
    style.allow_nan = args.take("allow_nan").flag_or(true)?;
    style.separators = match args.take("separators").optional(Arg::items)?.as_deref() {
        _ if nice => Some((",".into(), ": ".into())),
        Some([Value::Str(items), Value::Str(keys)]) => Some((items.to_string(), keys.to_string())),
        Some(_) => return Err(Error::failed("The argument 'separators' must be two strings.")),
        None => None,
    };
    // Ansible takes these, and they change nothing for the values that a template can hold.
    for idle in ["vault_to_text", "preprocess_unsafe", "skipkeys", "check_circular"] {
        args.take(idle);
    }
    let [profile] = args.bind(["profile"])?;
    check_profile(&profile)?;
    check_complete(input)?;
    json::to_string(input, &style).map(Value::from)
}

fn from_json(input: &Value, mut args: Args) -> Result<Value> {
    let strict = args.take("strict");
    let [profile] = args.bind(["profile"])?;
    check_profile(&profile)?;
    let text = match input {
        Value::Bytes(bytes) => churten_value::stray_bytes::decode(bytes).into(),
        other => Arg::input(other.clone()).text()?,
    };
    json::parse_with(&text, strict.flag_or(true)?)
}

/// The `%YAML` line, or nothing if no version is asked for.
fn version_directive(version: &Arg) -> Result<String> {
    match version.optional(Arg::items)?.as_deref() {
        None | Some([]) => Ok(String::new()),
        Some([Value::Int(1), Value::Int(minor @ (1 | 2))]) => Ok(format!("%YAML 1.{minor}\n")),
        Some(_) => Err(Error::failed("The argument 'version' must be [1, 1] or [1, 2].")),
    }
}

fn to_yaml(templar: &Templar, input: &Value, mut args: Args, nice: bool) -> Result<Value> {
    let small = |arg: Arg, default| Ok::<_, Error>(arg.optional(Arg::number)?.map_or(default, |number| number as i32));
    let flow = args.take("default_flow_style");
    let vaulted = args.take("vault_behavior").text_or(if templar.rules().yaml_keeps_values_vaulted {
        "keep_encrypted"
    } else {
        "decrypt"
    })?;
    let directive = version_directive(&args.take("version"))?;
    let style = yaml::Style {
        indent: if nice { small(args.shift("indent"), 4)? } else { small(args.take("indent"), 2)? },
        width: small(args.take("width"), 80)?,
        flow: match flow.or(nice.then_some(false)) {
            Value::None => None,
            flow => Some(flow.is_truthy()),
        },
        scalar_style: args.take("default_style").text_or("")?.chars().next(),
        sort_keys: args.take("sort_keys").flag_or(true)?,
        canonical: args.take("canonical").flag_or(false)?,
        explicit_start: args.take("explicit_start").flag_or(false)? || !directive.is_empty(),
        explicit_end: args.take("explicit_end").flag_or(false)?,
        keep_vaulted: vaulted == "keep_encrypted",
        anchors: true,
        ..yaml::Style::default()
    };
    let line_break = args.take("line_break").text_or("\n")?;
    for name in ["encoding", "tags"] {
        if args.take(name).given().is_some() {
            return Err(Error::declined(format!("The argument '{name}'")));
        }
    }
    args.rest()?;
    check_complete(input)?;
    let input = match &*vaulted {
        "" | "decrypt" | "keep_encrypted" => input.clone(),
        "redact" => replace_vaulted(input, &Ok("<redacted>".into()))?,
        "fail" => replace_vaulted(input, &Err(Error::failed("Attempted to dump a vaulted value")))?,
        _ => return Err(Error::failed("The vault parameter must be one of decrypt, keep_encrypted, redact, fail")),
    };
    churten_value::stray_bytes::refuse_in(&input)?;
    let text = directive + &yaml::dump(&input, &style)?;
    Ok(if matches!(&*line_break, "\r" | "\r\n") { text.replace('\n', &line_break) } else { text }.into())
}

fn from_yaml(templar: &Templar, input: Value, all: bool) -> Result<Value> {
    let source = yaml::Source { file: None, trusted: false, vault: None, notices: None };
    match &input {
        Value::Str(text) if all => yaml::load_all(text, &source).map(Value::from),
        Value::Str(text) => yaml::load(text, &source),
        Value::None if all && !templar.rules().filters_keep_null => Ok(churten_value::List::new().into()),
        Value::None => Ok(input),
        _ => {
            let name = if all { "from_yaml_all" } else { "from_yaml" };
            templar.deprecate(
                &format!("The {name} filter ignored non-string input of type '{}'.", input.type_name()),
                None,
            );
            Ok(input)
        }
    }
}
