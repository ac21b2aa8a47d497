//! Text that is fit for HTML already, and is not escaped again. What is added to it is escaped first.

use churten_value::regex::{Flags, Regex};
use churten_value::{Object, Result, Str, Value};

use crate::methods::text;
use crate::ops::Operator;
use crate::{Arg, Args, access, format, resolve, shallow};

/// To all that does not ask, it is a string.
#[derive(Debug)]
pub(crate) struct Markup(Str);

impl Markup {
    pub fn value(text: impl Into<Str>) -> Value {
        Value::object(Self(text.into()))
    }

    pub fn of(value: &Value) -> Option<&Str> {
        value.downcast::<Self>().map(|markup| &markup.0)
    }

    /// A part of `whole`, which is escaped text if the whole is.
    pub fn like(whole: &Value, part: Value) -> Value {
        if Self::of(whole).is_some() { marked(&part) } else { part }
    }
}

impl Object for Markup {
    fn type_name(&self) -> &'static str {
        "Markup"
    }

    fn resolve(&self) -> Result<Option<Value>> {
        Ok(Some((&self.0).into()))
    }
}

pub(crate) fn escape_html(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&#34;").replace('\'', "&#39;")
}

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

/// A string, or each string of a list or tuple, as escaped text.
fn marked(value: &Value) -> Value {
    match value {
        Value::Str(text) => Markup::value(text.clone()),
        Value::List(items) => items.iter().map(marked).collect(),
        Value::Tuple(items) => access::tuple(items.iter().map(marked)),
        other => other.clone(),
    }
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
