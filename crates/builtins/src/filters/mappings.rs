//! Filters that merge, take apart and build mappings. Entries that they do not read stay unrendered.

use churten_jinja::Depth::Lazy;
use churten_jinja::{Arg, Args, access, methods, ops, resolve, shallow};
use churten_value::{Error, Map, Result, Value, check_depth, map};

use super::filter::Filter;

pub(super) const FILTERS: &[Filter] = &[
    Filter::new("combine", Lazy, |_, input, args| combine_all(input, args)),
    Filter::new("dict2items", Lazy, |_, input, args| to_items(&input, args)),
    Filter::new("items2dict", Lazy, |_, input, args| from_items(&input, args)),
    Filter::new("extract", Lazy, |_, input, args| extract(input, args)),
    Filter::new("rekey_on_member", Lazy, |_, input, args| rekey(&input, args)),
    Filter::new("subelements", Lazy, |_, input, args| subelements(&input, args)),
    Filter::new("community.general.dict", Lazy, |_, input, args| {
        args.none().and_then(|()| methods::mapping_from(vec![input].into())).map(Value::Map)
    }),
    Filter::new("community.general.dict_kv", Lazy, |_, input, args| {
        Ok(map! { access::key(&args.one("key")?)? => input }.into())
    }),
];

/// `high` over `low`, as `hash_behaviour=merge` has it when `recursive`.
pub fn combine(low: &Map, high: &Map, recursive: bool) -> Map {
    let mut merged = low.clone();
    for (key, value) in high {
        match (low.get(key), value) {
            (Some(Value::Map(low)), Value::Map(high)) if recursive => merged.insert(key, combine(low, high, true)),
            _ => merged.insert(key, value),
        };
    }
    merged
}

struct Merge {
    recursive: bool,
    lists: churten_value::Str,
}

impl Merge {
    fn mappings(&self, low: &Value, high: &Value, depth: usize) -> Result<Value> {
        check_depth(depth)?;
        let (Value::Map(mut merged), Value::Map(over)) = (access::whole(low)?, access::whole(high)?) else {
            let low = low.type_name();
            let high = high.type_name();
            return Err(Error::failed(format!(
                "failed to combine variables, expected dicts but got a '{low}' and a '{high}'."
            )));
        };
        // Ansible takes equal mappings as one, even where lists would be joined.
        if self.lists != "replace" && ops::equal(low, high).unwrap_or(false) {
            return Ok(over.into());
        }
        for (key, high) in &over {
            let value = match merged.get(key) {
                Some(low) if self.recursive && access::is_mapping(low) && access::is_mapping(high) => {
                    self.mappings(low, high, depth + 1)?
                }
                Some(low) if low.type_name() == "list" && high.type_name() == "list" => self.lists(low, high)?,
                _ => high.clone(),
            };
            merged.insert(key, value);
        }
        Ok(merged.into())
    }

    fn lists(&self, low: &Value, high: &Value) -> Result<Value> {
        match &*self.lists {
            "replace" => return Ok(high.clone()),
            "keep" => return Ok(low.clone()),
            _ => {}
        }
        let mut kept = Vec::new();
        let high = access::iterate(high)?;
        for item in &access::iterate(low)? {
            if !self.lists.ends_with("_rp") || ops::find(&high, item)?.is_none() {
                kept.push(item.clone());
            }
        }
        Ok(if self.lists.starts_with("append") { [&kept[..], &high[..]] } else { [&high[..], &kept[..]] }
            .concat()
            .into())
    }
}

fn combine_all(input: Value, mut args: Args) -> Result<Value> {
    const WAYS: [&str; 6] = ["replace", "keep", "append", "prepend", "append_rp", "prepend_rp"];
    let merge =
        Merge { recursive: args.take("recursive").flag_or(false)?, lists: args.take("list_merge").text_or("replace")? };
    if !WAYS.contains(&&*merge.lists) {
        return Err(Error::failed(format!("'list_merge' can only be one of {}.", WAYS.join(", "))));
    }
    let mut mappings = Vec::new();
    for term in [input].into_iter().chain(args.rest()?) {
        if access::is_list(&term) { mappings.extend_from_slice(&access::iterate(&term)?) } else { mappings.push(term) }
    }
    mappings.retain(|mapping| !is_null(mapping));
    let highest = access::whole(&mappings.pop().unwrap_or_else(|| Map::new().into()))?;
    mappings.iter().rev().try_fold(highest, |high, low| merge.mappings(low, &high, 0))
}

/// What Ansible drops when it flattens a list.
pub(crate) fn is_null(value: &Value) -> bool {
    value.is_none() || matches!(value.as_str(), Some("None" | "null"))
}

fn to_items(input: &Value, args: Args) -> Result<Value> {
    let [key_name, value_name] = args.bind(["key_name", "value_name"])?;
    let Value::Map(entries) = access::whole(input)? else {
        return Err(Error::failed(format!(
            "dict2items requires a dictionary, got <class '{}'> instead.",
            input.type_name()
        )));
    };
    let key_name = access::key(&key_name.or("key"))?;
    let value_name = access::key(&value_name.or("value"))?;
    Ok(entries.iter().map(|(key, value)| map! { &key_name => key, &value_name => value }).collect())
}

fn from_items(input: &Value, args: Args) -> Result<Value> {
    let [key_name, value_name] = args.bind(["key_name", "value_name"])?;
    if !access::is_list(input) {
        return Err(Error::failed(format!("items2dict requires a list, got <class '{}'> instead.", input.type_name())));
    }
    let key_name = key_name.or("key");
    let value_name = value_name.or("value");
    let pair = |item: &Value| match (access::entry(item, &key_name)?, access::entry(item, &value_name)?) {
        (Some(key), Some(value)) => Ok((access::key(&key)?, value)),
        _ if access::is_mapping(item) => Err(Error::failed(format!(
            "items2dict requires each dictionary in the list to contain the keys '{key_name}' and '{value_name}', got {} instead.",
            resolve(input)?
        ))),
        _ => {
            Err(Error::failed(format!("items2dict requires a list of dictionaries, got {} instead.", resolve(input)?)))
        }
    };
    access::iterate(input)?.iter().map(pair).collect::<Result<Map>>().and_then(|entries| access::whole(&entries.into()))
}

fn extract(key: Value, args: Args) -> Result<Value> {
    let [container, more] = args.bind(["container", "morekeys"])?;
    let more = match more.given() {
        Some(keys) if keys.type_name() == "list" => access::iterate(keys)?,
        other => other.into_iter().collect(),
    };
    [&key]
        .into_iter()
        .chain(&more)
        .try_fold(container.required()?, |value, key| churten_jinja::attributes::item(&value, key))
}

/// A list's items or a mapping's values.
fn members(input: &Value) -> Result<Option<Vec<Value>>> {
    Ok(match shallow(input)? {
        Value::Map(entries) => Some(entries.values().cloned().collect()),
        other => other.as_list().map(|items| items.to_vec()),
    })
}

fn rekey(input: &Value, args: Args) -> Result<Value> {
    let [key, duplicates] = args.bind(["key", "duplicates"])?;
    let key = key.required()?;
    let duplicates = duplicates.text_or("error")?;
    if duplicates != "error" && duplicates != "overwrite" {
        return Err(Error::failed(format!("duplicates parameter to rekey_on_member has unknown value '{duplicates}'")));
    }
    let mut keyed = Map::new();
    for item in members(input)?.ok_or_else(|| Error::failed("Type is not a valid list, set, or dict"))? {
        if !access::is_mapping(&shallow(&item)?) {
            return Err(Error::failed("List item is not a valid dict"));
        }
        let member =
            access::entry(&item, &key)?.ok_or_else(|| Error::failed(format!("Key {} was not found.", key.repr())))?;
        if keyed.insert(access::key(&member)?, item).is_some() && duplicates == "error" {
            return Err(Error::failed(format!("Key {} is not unique, cannot convert to dict.", member.repr())));
        }
    }
    Ok(keyed.into())
}

fn subelements(input: &Value, args: Args) -> Result<Value> {
    let [path, skip_missing] = args.bind(["subelement_obj", "skip_missing"])?;
    let elements = members(input)?.ok_or_else(|| Error::failed("obj must be a list of dicts or a nested dict"))?;
    let path = match path.required()? {
        Value::Str(dotted) => dotted.split('.').collect(),
        keys if access::is_list(&keys) => Arg::input(keys).items()?,
        other => {
            return Err(Error::failed(format!("subelements must be a list or a string, got {}", other.type_name())));
        }
    };
    let mut pairs = Vec::new();
    'elements: for element in &elements {
        let mut inner = element.clone();
        for key in &path {
            inner = match access::entry(&inner, key)? {
                Some(found) => found,
                None if !access::is_mapping(&inner) => return Err(misfit(key, "dictionary", &inner)?),
                None if skip_missing.flag_or(false)? => continue 'elements,
                None => {
                    return Err(Error::failed(format!(
                        "could not find {} key in iterated item {}",
                        key.repr(),
                        resolve(&inner)?.repr()
                    )));
                }
            };
        }
        if inner.type_name() != "list" {
            return Err(misfit(path.last().unwrap_or(&Value::None), "list", &inner)?);
        }
        pairs.extend(access::iterate(&inner)?.iter().map(|item| access::tuple([element, item])));
    }
    Ok(pairs.into())
}

fn misfit(key: &Value, wanted: &str, found: &Value) -> Result<Error> {
    Ok(Error::failed(format!("the key {} should point to a {wanted}, got {}", key.repr(), resolve(found)?.repr())))
}
