//! Tests of a task's registered result.

use churten_jinja::Depth::Lazy;
use churten_jinja::predicates::is;
use churten_jinja::{Args, access};
use churten_value::{Error, Result, Value};

use super::test::Test;
use crate::Templar;

pub(super) const TESTS: &[Test] = &[
    Test::new("failed", Lazy, |_, result, args| is(args, says(&result, "failed")?)),
    Test::new("failure", Lazy, |_, result, args| is(args, says(&result, "failed")?)),
    Test::new("succeeded", Lazy, |_, result, args| is(args, !says(&result, "failed")?)),
    Test::new("success", Lazy, |_, result, args| is(args, !says(&result, "failed")?)),
    Test::new("successful", Lazy, |_, result, args| is(args, !says(&result, "failed")?)),
    Test::new("unreachable", Lazy, |_, result, args| is(args, says(&result, "unreachable")?)),
    Test::new("reachable", Lazy, |_, result, args| is(args, !says(&result, "unreachable")?)),
    Test::new("skipped", Lazy, |_, result, args| is(args, says(&result, "skipped")?)),
    Test::new("skip", Lazy, |_, result, args| is(args, says(&result, "skipped")?)),
    Test::new("changed", Lazy, |_, result, args| is(args, changed(&result)?)),
    Test::new("change", Lazy, |_, result, args| is(args, changed(&result)?)),
    Test::new("timedout", Lazy, |_, result, args| is(args, timed_out(&result)?)),
    Test::new("started", Lazy, |templar, result, args| job(templar, &result, "started", args)),
    Test::new("finished", Lazy, |templar, result, args| job(templar, &result, "finished", args)),
];

fn field(result: &Value, name: &str) -> Result<Option<Value>> {
    if !access::is_mapping(result) {
        return Err(Error::failed(format!("The '{name}' test expects a dictionary")));
    }
    access::entry(result, &name.into())
}

fn says(result: &Value, name: &str) -> Result<bool> {
    access::truth(&field(result, name)?.unwrap_or_default())
}

fn changed(result: &Value) -> Result<bool> {
    match (field(result, "changed")?, field(result, "results")?) {
        (None, Some(items)) if access::is_list(&items) => access::iterate(&items)?
            .iter()
            .filter(|item| access::is_mapping(item))
            .try_fold(false, |any, item| Ok(any || says(item, "changed")?)),
        (changed, _) => access::truth(&changed.unwrap_or_default()),
    }
}

fn timed_out(result: &Value) -> Result<bool> {
    Ok(says(result, "timedout")? && says(&field(result, "timedout")?.unwrap_or_default(), "period")?)
}

fn job(templar: &Templar, result: &Value, stage: &str, args: Args) -> Result<Value> {
    let reached = field(result, stage)?.unwrap_or_else(|| {
        templar.warn(format!("The '{stage}' test expects an async task, but a non-async task was tested"));
        true.into()
    });
    is(args, access::truth(&reached)?)
}
