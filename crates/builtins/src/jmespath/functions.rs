//! The functions of the JMESPath specification.

use churten_jinja::ops::{self, Operator};
use churten_jinja::{access, methods, resolve};
use churten_value::{List, Map, Result, Str, Value, json, literal};

pub(super) fn kind(value: &Value) -> &'static str {
    match value {
        Value::Bool(_) => "boolean",
        Value::Int(_) | Value::BigInt(_) | Value::Float(_) => "number",
        Value::Str(_) => "string",
        Value::List(_) => "array",
        Value::Map(_) => "object",
        Value::None => "null",
        _ => "unknown",
    }
}

fn all_are(wanted: &str, items: &[Value]) -> bool {
    items.iter().all(|item| kind(item) == wanted)
}

/// Sorts by the keys, or takes the first item with the least or the greatest.
pub(super) fn arrange(name: &str, items: &List, keys: &[Value]) -> Result<Option<Value>> {
    if !all_are("number", keys) && !all_are("string", keys) {
        return Ok(None);
    }
    let keyed: Vec<(Value, &Value)> = keys.iter().cloned().zip(items).collect();
    let mut sorted = ops::sorted(&keyed, name.starts_with("max"))?.into_iter().map(|(_, item)| item);
    Ok(Some(if name.starts_with("sort") { sorted.collect() } else { sorted.next().into() }))
}

/// `None` if no function of this name takes such arguments.
pub(super) fn apply(name: &str, arguments: &[Value]) -> Result<Option<Value>> {
    use Value::{BigInt, Float, Int};
    let sum = |items: &List| items.iter().try_fold(Int(0), |sum, item| Operator::Add.apply(sum, item));
    Ok(Some(match (name, arguments) {
        ("abs", [number @ (Int(_) | BigInt(_))]) => ops::magnitude(number)?,
        ("abs", [Float(number)]) => number.abs().into(),
        ("ceil" | "floor", [number @ (Int(_) | BigInt(_))]) => number.clone(),
        ("ceil", [Float(number)]) => ops::truncate(number.ceil())?,
        ("floor", [Float(number)]) => ops::truncate(number.floor())?,
        ("sum", [Value::List(items)]) if all_are("number", items) => sum(items)?,
        ("avg", [Value::List(items)]) if items.is_empty() => Value::None,
        ("avg", [Value::List(items)]) if all_are("number", items) => {
            Operator::Divide.apply(sum(items)?, &items.len().into())?
        }
        ("sort" | "min" | "max", [Value::List(items)]) => return arrange(name, items, items),
        ("contains", [whole @ (Value::List(_) | Value::Str(_)), part]) => ops::contains(whole, part)?.into(),
        ("starts_with", [Value::Str(text), Value::Str(start)]) => text.starts_with(&**start).into(),
        ("ends_with", [Value::Str(text), Value::Str(end)]) => text.ends_with(&**end).into(),
        ("join", [Value::Str(glue), Value::List(items)]) if all_are("string", items) => {
            methods::text::join(&items.iter().map(Value::to_text).collect::<Vec<Str>>(), glue)?.into()
        }
        ("keys", [Value::Map(entries)]) => entries.keys().collect(),
        ("values", [Value::Map(entries)]) => entries.values().collect(),
        ("length", [sized @ (Value::Str(_) | Value::List(_) | Value::Map(_))]) => access::length(sized)?.into(),
        ("merge", [_, ..]) if all_are("object", arguments) => {
            arguments.iter().filter_map(Value::as_map).flatten().collect::<Map>().into()
        }
        ("not_null", [_, ..]) => arguments.iter().find(|value| !value.is_none()).into(),
        ("reverse", [Value::Str(text)]) => text.chars().rev().collect::<String>().into(),
        ("reverse", [Value::List(items)]) => items.iter().rev().collect(),
        ("to_array", [Value::List(_)])
        | ("to_string", [Value::Str(_)])
        | ("to_number", [Int(_) | BigInt(_) | Float(_)]) => arguments[0].clone(),
        ("to_array", [value]) => vec![value].into(),
        ("to_string", [value]) => json::to_string(
            &resolve(value)?,
            &json::Style { separators: Some((",".into(), ":".into())), ..json::Style::default() },
        )?
        .into(),
        ("to_number", [Value::Str(text)]) => {
            literal::any_integer(text, 10).or_else(|| literal::float(text).map(Float)).into()
        }
        ("to_number", [_]) => Value::None,
        ("type", [value]) => kind(value).into(),
        _ => return Ok(None),
    }))
}
