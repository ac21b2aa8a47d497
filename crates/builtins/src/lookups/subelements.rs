//! Pairs each mapping with every item of a list inside it. The mapping in the pair no longer has that list.

use churten_jinja::access::{self, defined_items};
use churten_jinja::{resolve, shallow};
use churten_value::{Error, List, Map, Result, Value, check_depth};

use super::lookup::LookupCall;

fn is_skipped(result: &Map) -> bool {
    result.get("skipped").is_some_and(|skipped| skipped.as_bool() != Some(false))
}

pub(super) fn run(query: LookupCall<'_>) -> Result<Vec<Value>> {
    let misused = || Error::failed("It expects a list of two or three terms: first a dict or a list, second a string.");
    let (source, path, flags) = match &query.terms[..] {
        [source, Value::Str(path)] => (source, path, Map::new()),
        [source, Value::Str(path), flags] => match resolve(flags)? {
            Value::Map(flags) => (source, path, flags),
            _ => return Err(Error::failed("the optional third item must be a dict, such as {skip_missing: true}")),
        },
        _ => return Err(misused()),
    };
    let elements = match shallow(source)? {
        Value::Map(result) if is_skipped(&result) => List::new(),
        Value::Map(entries) => entries.values().collect(),
        Value::List(items) => items,
        _ => return Err(misused()),
    };
    let keys: Vec<&str> = path.split('.').collect();
    check_depth(keys.len())?;
    let skip_missing = flags.get("skip_missing").and_then(Value::to_flag).unwrap_or(false);
    let mut pairs = Vec::new();
    for element in &elements {
        let Value::Map(mut element) = shallow(element)? else {
            return Err(Error::failed(format!("subelements lookup expects a dictionary, got '{}'", resolve(element)?)));
        };
        if !is_skipped(&element) {
            let items = take(&mut element, &keys, skip_missing)?;
            pairs.extend(items.iter().map(|item| access::tuple([&element.clone().into(), item])));
        }
    }
    Ok(pairs)
}

/// Removes the list at the end of the keys. Ansible skips a missing key, and looks for the next one at the same level.
fn take(holder: &mut Map, keys: &[&str], skip_missing: bool) -> Result<List> {
    let Some((key, rest)) = keys.split_first() else { return Ok(List::new()) };
    let misfit = |wanted, found: &Value| {
        Err(Error::failed(format!("the key {key} should point to a {wanted}, got '{}'", resolve(found)?)))
    };
    match holder.get(*key).map(shallow).transpose()? {
        Some(list @ Value::List(_)) if rest.is_empty() => {
            holder.remove(*key);
            defined_items(&list)
        }
        Some(other) if rest.is_empty() => misfit("list", &other),
        Some(Value::Map(mut inner)) => {
            let items = take(&mut inner, rest, skip_missing);
            holder.insert(*key, inner);
            items
        }
        _ if skip_missing => take(holder, rest, skip_missing),
        Some(other) => misfit("dictionary", &other),
        None => Err(Error::failed(format!(
            "could not find '{key}' key in iterated item '{}'",
            resolve(&holder.clone().into())?
        ))),
    }
}
