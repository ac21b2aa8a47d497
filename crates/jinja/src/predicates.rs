//! Jinja's own tests.

use churten_value::{Result, Value};

use crate::Depth::{Lazy, Raw};
use crate::eval::Callable;
use crate::marker::LenientUndefined;
use crate::methods::text;
use crate::operator::{Comparison, Operator};
use crate::{Args, Environment, Marker, Plugin, access, shallow};

pub type Test = Plugin<dyn Environment>;

pub static TESTS: &[Test] = &[
    Test::new("defined", Raw, |_, value, args| defined(value, args, true)),
    Test::new("undefined", Raw, |_, value, args| defined(value, args, false)),
    Test::new("none", Lazy, |_, value, args| is(args, value.is_none())),
    Test::new("boolean", Lazy, |_, value, args| is(args, value.as_bool().is_some())),
    Test::new("true", Lazy, |_, value, args| is(args, value.as_bool() == Some(true))),
    Test::new("false", Lazy, |_, value, args| is(args, value.as_bool() == Some(false))),
    Test::new("integer", Lazy, |_, value, args| is(args, value.is_integer())),
    Test::new("float", Lazy, |_, value, args| is(args, matches!(value, Value::Float(_)))),
    Test::new("number", Lazy, |_, value, args| is(args, value.as_f64().is_some())),
    Test::new("string", Lazy, |_, value, args| is(args, !is_collection(&value) && shallow(&value)?.as_str().is_some())),
    Test::new("mapping", Lazy, |_, value, args| is(args, access::is_mapping(&value))),
    Test::new("sequence", Lazy, |_, value, args| is(args, is_collection(&value) || access::length(&value).is_ok())),
    Test::new("iterable", Lazy, |_, value, args| is(args, is_collection(&value) || access::length(&value).is_ok())),
    Test::new("callable", Lazy, |_, value, args| {
        is(args, value.downcast::<Callable>().is_some() || matches!(value.type_name(), "Joiner" | "LoopContext"))
    }),
    Test::new("escaped", Lazy, |_, value, args| is(args, value.type_name() == "Markup")),
    Test::new("lower", Lazy, |_, value, args| is(args, text::is(&access::text(&value)?, "islower"))),
    Test::new("upper", Lazy, |_, value, args| is(args, text::is(&access::text(&value)?, "isupper"))),
    Test::new("odd", Lazy, |_, value, args| is(args, Operator::Modulo.apply(value, &2.into())? == 1.into())),
    Test::new("even", Lazy, |_, value, args| is(args, Operator::Modulo.apply(value, &2.into())? == 0.into())),
    Test::new("divisibleby", Lazy, |_, value, args| {
        Ok((Operator::Modulo.apply(value, &args.one("num")?)? == 0.into()).into())
    }),
    Test::new("sameas", Lazy, |_, value, args| Ok(is_same(&value, &args.one("other")?).into())),
    Test::new("filter", Lazy, |environment, value, args| is(args, environment.has_filter(&access::text(&value)?))),
    Test::new("test", Lazy, |environment, value, args| is(args, environment.has_test(&access::text(&value)?))),
    Test::new("in", Lazy, |_, value, args| Ok(Comparison::In.holds(&value, &args.one("seq")?)?.into())),
    Test::new("==", Lazy, |_, value, args| compare(Comparison::Equal, &value, args)),
    Test::new("eq", Lazy, |_, value, args| compare(Comparison::Equal, &value, args)),
    Test::new("equalto", Lazy, |_, value, args| compare(Comparison::Equal, &value, args)),
    Test::new("!=", Lazy, |_, value, args| compare(Comparison::NotEqual, &value, args)),
    Test::new("ne", Lazy, |_, value, args| compare(Comparison::NotEqual, &value, args)),
    Test::new(">", Lazy, |_, value, args| compare(Comparison::Greater, &value, args)),
    Test::new("gt", Lazy, |_, value, args| compare(Comparison::Greater, &value, args)),
    Test::new("greaterthan", Lazy, |_, value, args| compare(Comparison::Greater, &value, args)),
    Test::new(">=", Lazy, |_, value, args| compare(Comparison::GreaterOrEqual, &value, args)),
    Test::new("ge", Lazy, |_, value, args| compare(Comparison::GreaterOrEqual, &value, args)),
    Test::new("<", Lazy, |_, value, args| compare(Comparison::Less, &value, args)),
    Test::new("lt", Lazy, |_, value, args| compare(Comparison::Less, &value, args)),
    Test::new("lessthan", Lazy, |_, value, args| compare(Comparison::Less, &value, args)),
    Test::new("<=", Lazy, |_, value, args| compare(Comparison::LessOrEqual, &value, args)),
    Test::new("le", Lazy, |_, value, args| compare(Comparison::LessOrEqual, &value, args)),
];

/// The answer of a test that takes no arguments.
pub fn is(args: Args, answer: bool) -> Result<Value> {
    args.none().map(|()| answer.into())
}

fn is_collection(value: &Value) -> bool {
    access::is_list(value) || access::is_mapping(value)
}

/// An error that is not about an undefined value passes through.
fn defined(value: Value, args: Args, wanted: bool) -> Result<Value> {
    let is_undefined = Marker::is_undefined(&value) || value.downcast::<LenientUndefined>().is_some();
    if Marker::of(&value).is_some() && !is_undefined { Ok(value) } else { is(args, is_undefined != wanted) }
}

fn compare(comparison: Comparison, value: &Value, args: Args) -> Result<Value> {
    Ok(comparison.holds(value, &args.one("other")?)?.into())
}

fn is_same(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::List(a), Value::List(b)) => a.ptr_eq(b),
        (Value::Map(a), Value::Map(b)) => a.ptr_eq(b),
        _ => a.type_name() == b.type_name() && a == b,
    }
}
