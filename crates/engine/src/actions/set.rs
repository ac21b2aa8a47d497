//! `set_fact` and `set_stats`.

use churten_playbook::check_variable_name;
use churten_value::{Map, Result, Value, map};

use super::{check_names, given, switch};
use crate::task::{Call, Verdict};

/// The entries, with each name rendered and checked.
fn named<'v>(call: &Call<'_>, entries: impl Iterator<Item = (&'v Value, &'v Value)>) -> Result<Map> {
    let entry = |(name, value): (&Value, &Value)| {
        let name = if name.is_plain() { name.clone() } else { call.templar.render(name)?.unwrap_or_default() };
        check_variable_name(&name).map(|()| (name, value.clone()))
    };
    entries.map(entry).collect()
}

pub(super) fn set_fact(call: &Call<'_>) -> Result<Verdict> {
    let facts = named(call, call.args.iter().filter(|(name, _)| name.as_str() != Some("cacheable")))?;
    if facts.is_empty() {
        return Ok(Verdict::refusal(
            "No key/value pairs provided, at least one is required for this action to succeed",
        ));
    }
    let mut verdict = Verdict::of(map! { "ansible_facts" => facts.clone() });
    verdict.changes.facts = switch(call, "cacheable", false)?.then(|| facts.clone());
    verdict.changes.set = Some(facts);
    Ok(verdict)
}

pub(super) fn set_stats(call: &Call<'_>) -> Result<Verdict> {
    check_names(call, &["aggregate", "data", "per_host"])?;
    let data = match given(call, "data") {
        None => Map::new(),
        Some(Value::Map(data)) => named(call, data.iter())?,
        Some(_) => return Ok(Verdict::failure("The 'data' option needs to be a dictionary/hash")),
    };
    let stats = map! { "data" => data, "per_host" => switch(call, "per_host", false)?, "aggregate" => switch(call, "aggregate", true)? };
    Ok(Verdict::of(map! { "ansible_stats" => stats }))
}
