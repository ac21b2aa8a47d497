//! Which values Ansible accepts for each `type` of an option, and what it makes of them.

use churten_value::{MAX_DIGITS, Map, Value, json, literal};

/// `None` if the value is not accepted, or if there is no such type.
pub(super) fn convert(value: &Value, type_name: &str) -> Option<Value> {
    match (type_name, value) {
        ("raw", _) | ("list", Value::List(_)) | ("dict", Value::Map(_)) => Some(value.clone()),
        ("str" | "path", Value::None) => Some("".into()),
        ("str" | "path", _) => Some(value.to_text().into()),
        ("bool", _) => value.to_flag().map(Value::from),
        ("int", Value::Int(_) | Value::BigInt(_) | Value::Bool(_)) => Some(value.clone()),
        ("int", Value::Float(number)) if number.fract() == 0.0 => Value::from_whole_part(*number),
        ("int", Value::Str(text)) => whole_number(text),
        ("float", Value::Str(text)) => literal::float(text).map(Value::from),
        ("float", _) => value.as_f64().map(Value::from),
        ("list", Value::Str(text)) => Some(text.split(',').collect()),
        ("list", Value::Int(_) | Value::BigInt(_) | Value::Float(_) | Value::Bool(_)) => {
            Some([value.to_text()].into_iter().collect())
        }
        ("dict", Value::Str(text)) if text.starts_with('{') => {
            let parsed = json::parse(text).ok().or_else(|| literal::parse(text))?;
            parsed.as_map().cloned().map(Value::from)
        }
        ("dict", Value::Str(text)) if text.contains('=') => key_value_pairs(text).map(Value::from),
        ("json" | "jsonarg", Value::Str(text)) => Some(text.trim().into()),
        ("json" | "jsonarg", Value::List(_) | Value::Tuple(_) | Value::Map(_)) => {
            json::to_string(value, &json::Style::default()).ok().map(Value::from)
        }
        ("bytes" | "bits", _) => churten_builtins::human_to_bytes(&value.to_text(), "B", type_name == "bits").ok(),
        _ => None,
    }
}

/// The exact value of a decimal number such as `1_000`, `2.0` or `1e3`, if it has no fraction.
fn whole_number(text: &str) -> Option<Value> {
    let text = text.trim().replace('_', "");
    let (number, exponent) = text.split_once(['e', 'E']).unwrap_or((&text, "0"));
    let unsigned = number.strip_prefix(['+', '-']).unwrap_or(number);
    let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
    let digits = [whole, fraction].concat();
    if digits.is_empty() || !digits.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let exponent: i64 = exponent.parse().ok()?;
    let significant = digits.trim_end_matches('0');
    if significant.is_empty() {
        return Some(Value::Int(0));
    }
    let zeros = exponent.checked_add(whole.len() as i64 - significant.len() as i64)?;
    let zeros = usize::try_from(zeros).ok()?;
    if zeros > MAX_DIGITS {
        return None;
    }
    let sign = if number.starts_with('-') { "-" } else { "" };
    Value::from_digits(&[sign, significant, &"0".repeat(zeros)].concat(), 10)
}

/// Reads `a=1, b="two words"`. Commas and spaces separate the pairs, unless they are quoted or follow a backslash.
fn key_value_pairs(text: &str) -> Option<Map> {
    let mut fields = vec![String::new()];
    let mut open_quote = None;
    let mut characters = text.trim().chars();
    while let Some(character) = characters.next() {
        match (character, open_quote) {
            ('\\', _) => fields.last_mut()?.extend(characters.next()),
            ('\'' | '"', None) => open_quote = Some(character),
            (_, Some(quote)) if quote == character => open_quote = None,
            (',' | ' ', None) => fields.push(String::new()),
            _ => fields.last_mut()?.push(character),
        }
    }
    fields.iter().filter(|field| !field.is_empty()).map(|field| field.split_once('=')).collect()
}
