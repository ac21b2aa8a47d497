//! `set_fact` and `set_stats`.

use churten_playbook::check_variable_name;
use churten_value::{Map, Result, Value, map};

use super::context::ActionContext;
use crate::result::ActionResult;

/// The entries, with each name rendered and checked.
fn named<'v>(context: &ActionContext<'_>, entries: impl Iterator<Item = (&'v Value, &'v Value)>) -> Result<Map> {
    let entry = |(name, value): (&Value, &Value)| {
        let name = if name.is_plain() { name.clone() } else { context.templar().render(name)?.unwrap_or_default() };
        check_variable_name(&name).map(|()| (name, value.clone()))
    };
    entries.map(entry).collect()
}

pub(super) fn set_fact(context: &ActionContext<'_>) -> Result<ActionResult> {
    let mut facts = named(context, context.args().iter().filter(|(name, _)| name.as_str() != Some("cacheable")))?;
    if context.templar().rules().set_fact_reads_booleans || context.run().config.compared_release().is_some() {
        for (name, value) in facts.to_mut() {
            *value = context.templar().fact(value, name.origin().or(context.task().origin()))?;
        }
    }
    if facts.is_empty() {
        return Ok(ActionResult::refusal(
            "No key/value pairs provided, at least one is required for this action to succeed",
        ));
    }
    let mut result = ActionResult::of(map! { "ansible_facts" => facts.clone() });
    result.changes.facts = context.flag_argument("cacheable", false)?.then(|| facts.clone());
    result.changes.set = Some(facts);
    Ok(result)
}

pub(super) fn set_stats(context: &ActionContext<'_>) -> Result<ActionResult> {
    context.check_argument_names(&["aggregate", "data", "per_host"])?;
    let data = match context.argument("data") {
        None => Map::new(),
        Some(Value::Map(data)) => named(context, data.iter())?,
        Some(_) => return Ok(ActionResult::failure("The 'data' option needs to be a dictionary/hash")),
    };
    let stats = map! { "data" => data, "per_host" => context.flag_argument("per_host", false)?, "aggregate" => context.flag_argument("aggregate", true)? };
    Ok(ActionResult::of(map! { "ansible_stats" => stats }))
}
