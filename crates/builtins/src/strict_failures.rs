//! What filters and tests do with undefined values and errors, in the releases that do not pass them on.

use churten_jinja::{Args, Marker, is_lenient_undefined, undefined};
use churten_value::{List, Object, Result, Value};

use crate::plugin_kind::Kind;
use crate::text_results::raise;

/// The tests that look only at a value's type, with their answer for an undefined value.
const TYPE_TESTS: [(&str, bool); 13] = [
    ("none", false),
    ("string", false),
    ("mapping", false),
    ("number", false),
    ("integer", false),
    ("float", false),
    ("boolean", false),
    ("true", false),
    ("false", false),
    ("sequence", false),
    ("sameas", false),
    ("callable", true),
    ("escaped", true),
];

/// The filters that may give back an undefined input as it is.
const TAKE_UNDEFINED: [&str; 4] = ["default", "d", "from_yaml", "from_yaml_all"];

/// The filters that pick a value, which may be undefined.
const PICK: [&str; 8] = ["ternary", "first", "last", "min", "max", "random", "extract", "attr"];

/// The filters that move items about without looking at them, so that an undefined one stays among them.
const REARRANGE: [&str; 9] =
    ["list", "zip", "zip_longest", "product", "reverse", "batch", "dict2items", "items2dict", "dictsort"];

/// An undefined value that a filter is not to notice.
#[derive(Debug)]
struct Concealed(Value);

impl Object for Concealed {
    fn type_name(&self) -> &'static str {
        "AnsibleUndefined"
    }

    fn resolve(&self) -> Result<Option<Value>> {
        Ok(None)
    }
}

fn conceal(value: &Value) -> Value {
    replace_objects(value, &|object| {
        if Marker::is_undefined(object) { Value::object(Concealed(object.clone())) } else { object.clone() }
    })
}

fn reveal(value: &Value) -> Value {
    replace_objects(value, &|object| object.downcast::<Concealed>().map_or(object, |concealed| &concealed.0).clone())
}

fn replace_objects(value: &Value, replace: &dyn Fn(&Value) -> Value) -> Value {
    let inside = |item: &Value| replace_objects(item, replace);
    match value {
        _ if value.is_plain() => value.clone(),
        Value::List(items) => items.iter().map(inside).collect(),
        Value::Tuple(items) => Value::Tuple(items.iter().map(inside).collect()),
        Value::Map(entries) => Value::Map(entries.iter().map(|(key, item)| (key, inside(item))).collect()),
        Value::Object(_) => replace(value),
        _ => value.clone(),
    }
}

/// Applies a filter or a test, and fails unless an undefined result is one that it can give.
pub(crate) fn apply(
    kind: Kind,
    name: &str,
    mut input: Value,
    args: Args,
    run: impl FnOnce(Value, Args) -> Result<Value>,
) -> Result<Value> {
    // A filter in Python is handed an undefined value, and may hand it back.
    let is_in_python = kind.function(name).is_none();
    let name = name.rsplit('.').next().unwrap_or(name);
    let tests_definition = matches!(name, "default" | "d" | "defined" | "undefined");
    if tests_definition && is_lenient_undefined(&input) {
        input = undefined("the inline if-expression has no else");
    }
    let is_input_undefined = Marker::is_undefined(&input);
    if kind == Kind::Filter && is_input_undefined && name == "items" {
        return Ok(List::new().into());
    }
    if kind == Kind::Filter && !is_input_undefined && REARRANGE.contains(&name) {
        let args =
            args.try_map(|value| if Marker::of(value).is_some() { Ok(value.clone()) } else { Ok(conceal(value)) })?;
        return Ok(reveal(&raise(run(conceal(&input), args)?)?));
    }
    if is_input_undefined
        && kind == Kind::Test
        && let Some((_, answer)) = TYPE_TESTS.iter().find(|(test, _)| *test == name)
    {
        return Ok((*answer).into());
    }
    let result = run(input, args)?;
    let Some(error) = Marker::of(&result) else { return Ok(result) };
    let may_be_undefined =
        is_in_python || TAKE_UNDEFINED.contains(&name) || PICK.contains(&name) && !is_input_undefined;
    if kind == Kind::Filter && may_be_undefined && Marker::is_undefined(&result) {
        Ok(result)
    } else {
        Err(error.clone())
    }
}
