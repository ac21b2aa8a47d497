//! Tests of truth and of what a collection holds.

use churten_jinja::Depth::{Deep, Lazy};
use churten_jinja::predicates::is;
use churten_jinja::{Args, access, ops};
use churten_value::{Result, Value};
use foldhash::HashSet;

use super::test::Test;

pub(super) const TESTS: &[Test] = &[
    Test::new("truthy", Lazy, |_, input, args| truth(&input, args).map(Value::Bool)),
    Test::new("falsy", Lazy, |_, input, args| Ok((!truth(&input, args)?).into())),
    Test::new("any", Lazy, |_, input, args| is(args, has(&input, true)?)),
    Test::new("all", Lazy, |_, input, args| is(args, !has(&input, false)?)),
    Test::new("contains", Lazy, |_, input, args| ops::contains(&input, &args.one("value")?).map(Value::Bool)),
    Test::new("subset", Lazy, |_, input, args| is_subset(&input, &args.one("b")?)),
    Test::new("issubset", Lazy, |_, input, args| is_subset(&input, &args.one("b")?)),
    Test::new("superset", Lazy, |_, input, args| is_subset(&args.one("b")?, &input)),
    Test::new("issuperset", Lazy, |_, input, args| is_subset(&args.one("b")?, &input)),
    Test::new("nan", Deep, |_, input, args| is(args, input.as_f64().is_some_and(f64::is_nan))),
    Test::new("isnan", Deep, |_, input, args| is(args, input.as_f64().is_some_and(f64::is_nan))),
    Test::new("vault_encrypted", Lazy, |_, input, args| is(args, input.ciphertext().is_some())),
];

fn truth(input: &Value, args: Args) -> Result<bool> {
    let [convert] = args.bind(["convert_bool"])?;
    let flag = if convert.flag_or(false)? { churten_jinja::shallow(input)?.to_flag() } else { None };
    flag.map_or_else(|| access::truth(input), Ok)
}

/// Whether some item has this truth. Later items are not looked at.
fn has(input: &Value, wanted: bool) -> Result<bool> {
    access::iterate(input)?.iter().try_fold(false, |found, item| Ok(found || access::truth(item)? == wanted))
}

fn is_subset(part: &Value, whole: &Value) -> Result<Value> {
    let set = |value| access::iterate(value)?.iter().map(access::key).collect::<Result<HashSet<Value>>>();
    Ok(set(part)?.is_subset(&set(whole)?).into())
}
