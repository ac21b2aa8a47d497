//! Filters that pick values or pass them on, and so may meet undefined ones.

use churten_value::{Error, Result, Value};

use super::filter::Filter;
use crate::Depth::{Lazy, Raw};
use crate::{Arg, Args, Environment, Marker, access, attributes, undefined};

pub(super) static FILTERS: &[Filter] = &[
    Filter::new("default", Raw, |_, input, args| default(input, args)),
    Filter::new("d", Raw, |_, input, args| default(input, args)),
    Filter::new("attr", Lazy, |_, input, args| attribute(&input, args)),
    Filter::new("map", Lazy, |environment, input, args| map(environment, &input, args)),
    Filter::new("select", Lazy, |environment, input, args| select(environment, &input, args, false, true)),
    Filter::new("reject", Lazy, |environment, input, args| select(environment, &input, args, false, false)),
    Filter::new("selectattr", Lazy, |environment, input, args| select(environment, &input, args, true, true)),
    Filter::new("rejectattr", Lazy, |environment, input, args| select(environment, &input, args, true, false)),
];

fn default(input: Value, args: Args) -> Result<Value> {
    let [fallback, boolean] = args.bind(["default_value", "boolean"])?;
    let Value::Bool(if_false) = boolean.or(false) else {
        return Err(Error::failed("'boolean' must be of type 'bool'."));
    };
    Ok(if Marker::is_undefined(&input) || if_false && !access::truth(&input)? { fallback.or("") } else { input })
}

fn attribute(input: &Value, args: Args) -> Result<Value> {
    let name = access::text(&args.one("name")?)?;
    if matches!(input, Value::Object(_)) && !access::is_mapping(input) {
        return attributes::attribute(input, &name.into());
    }
    let absent = || undefined(format!("object of type '{}' has no attribute '{name}'", input.type_name()));
    Ok(attributes::property(input, &name).unwrap_or_else(absent))
}

/// The way to a value inside an item, from an argument such as `'disks.0.size'`.
pub(super) struct Path(Vec<Value>);

impl Path {
    pub fn new(attribute: &Arg) -> Self {
        let step = |step: &str| step.parse::<u64>().map_or_else(|_| step.into(), Value::from);
        Self(match attribute.given() {
            Some(Value::Str(path)) => path.split('.').map(step).collect(),
            other => other.into_iter().cloned().collect(),
        })
    }

    pub fn follow(&self, item: &Value, default: Option<&Value>) -> Result<Value> {
        self.0.iter().try_fold(item.clone(), |value, step| {
            let found = attributes::item(&value, step)?;
            Ok(default.filter(|_| Marker::of(&found).is_some()).cloned().unwrap_or(found))
        })
    }
}

/// Jinja takes anything false, such as `None`, as having no items.
fn items(input: &Value) -> Result<churten_value::List> {
    if access::truth(input)? { access::iterate(input) } else { Ok(Default::default()) }
}

fn map(environment: &dyn Environment, input: &Value, mut args: Args) -> Result<Value> {
    if args.positional.is_empty() {
        let [attribute, default] = args.bind(["attribute", "default"])?;
        attribute.required()?;
        let path = Path::new(&attribute);
        return items(input)?.iter().map(|item| path.follow(item, default.given())).collect();
    }
    let name = args.shift("name").text()?;
    items(input)?.iter().map(|item| environment.filter(&name, item.clone(), args.clone())).collect()
}

fn select(
    environment: &dyn Environment,
    input: &Value,
    mut args: Args,
    by_attribute: bool,
    keep: bool,
) -> Result<Value> {
    let path =
        if by_attribute { Path::new(&Arg::input(args.shift("attribute").required()?)) } else { Path(Vec::new()) };
    let test = args.shift("test").optional(Arg::text)?;
    let mut kept = Vec::new();
    for item in &items(input)? {
        let subject = path.follow(item, None)?;
        let verdict = match &test {
            Some(test) => environment.test(test, subject, args.clone())?,
            None => subject,
        };
        if access::truth(&verdict)? == keep {
            kept.push(item.clone());
        }
    }
    Ok(kept.into())
}
