//! The operators and methods of escaped text.

use churten_value::regex::{Flags, Regex};
use churten_value::{Result, Str, Value};

use super::text;
use crate::markup::{Markup, escape_html, marked};
use crate::operator::Operator;
use crate::{Arg, Args, access, format, resolve, shallow};

pub(crate) fn escaped(value: &Value) -> Result<Str> {
    match Markup::of(value) {
        Some(text) => Ok(text.clone()),
        None => Ok(escape_html(&access::text(value)?).into()),
    }
}

pub(crate) fn strip_tags(text: &str) -> Result<Value> {
    let (text, _) = Regex::new("(?s)<!--.*?-->|<.*?>", Flags::default())?.replace(text, "", 0)?;
    Ok(html_escape::decode_html_entities(&text.split_whitespace().collect::<Vec<_>>().join(" ")).into())
}

/// An operator of which at least one operand is escaped text.
pub(crate) fn operate(operator: Operator, left: &Value, right: &Value) -> Result<Value> {
    if let (Operator::Modulo, Some(pattern)) = (operator, Markup::of(left)) {
        let values = if Markup::of(right).is_some() { right.clone() } else { shallow(right)? };
        return format::percent_escaping(pattern, &values).map(Markup::value);
    }
    let plain = operator.apply(shallow(left)?, &shallow(right)?)?;
    Ok(match operator {
        Operator::Add => Markup::value([escaped(left)?.as_str(), &escaped(right)?].concat()),
        Operator::Multiply => marked(&plain),
        _ => plain,
    })
}

/// A method of escaped text.
pub(crate) fn call(own: &Str, name: &str, mut args: Args) -> Result<Value> {
    match name {
        "escape" => return escaped(&args.one("s")?).map(Markup::value),
        "unescape" => return args.none().map(|()| html_escape::decode_html_entities(own.as_str()).into()),
        "striptags" => return args.none().and_then(|()| strip_tags(own)),
        "format" => return format::braces_escaping(own, &args).map(Markup::value),
        "format_map" => {
            let entries = Arg::input(args.one("mapping")?).map()?;
            let named = entries.iter().map(|(key, value)| (key.to_text(), value.clone())).collect();
            return call(own, "format", Args { positional: Vec::new(), named });
        }
        "join" => {
            let parts = access::iterate(&args.one("iterable")?)?.iter().map(escaped).collect::<Result<Vec<_>>>()?;
            return text::join(&parts, own).map(Markup::value);
        }
        // The second argument of these goes into the text.
        "replace" | "center" | "ljust" | "rjust" => {
            if let Some(added) = args.positional.get_mut(1) {
                *added = escaped(added)?.into();
            }
        }
        _ => {}
    }
    Ok(marked(&text::call(own, name, args.try_map(resolve)?)?))
}
