//! The methods of lists and mappings.
//! As in Ansible, `extend` and `update` fail at the first undefined item, and keep what they added before it.

use churten_value::{Error, List, Map, Result, Value, check_items};

use crate::cell::{Cell, share};
use crate::{Arg, Args, Marker, access, ops, resolve, shallow};

/// Changes a cell's content. Any other value has no name, so the change is made to a copy and lost.
fn change<T>(owner: &Value, run: impl FnOnce(&mut Value) -> T) -> Result<T> {
    Ok(match owner.downcast::<Cell>() {
        Some(cell) => cell.change(run),
        None => run(&mut shallow(owner)?),
    })
}

fn change_list<T>(owner: &Value, run: impl FnOnce(&mut Vec<Value>) -> T) -> Result<T> {
    change(owner, |value| match value {
        Value::List(items) => run(items.to_mut()),
        _ => run(&mut Vec::new()),
    })
}

fn change_map<T>(owner: &Value, run: impl FnOnce(&mut Map) -> T) -> Result<T> {
    change(owner, |value| match value {
        Value::Map(entries) => run(entries),
        _ => run(&mut Map::new()),
    })
}

pub(super) fn on_list(owner: &Value, name: &str, mut args: Args) -> Result<Value> {
    let items = || access::iterate(owner);
    let locate = |items: &[Value], wanted: &Value| {
        ops::find(items, wanted)?
            .ok_or_else(|| Error::failed(format!("{} is not in list", resolve(wanted).unwrap_or_default().repr())))
    };
    match name {
        "copy" => return args.none().and_then(|()| items()).map(|items| Value::List(items).with_identity(None)),
        "count" => {
            let wanted = args.one("value")?;
            return items()?
                .iter()
                .map(|item| ops::equal(item, &wanted).map(usize::from))
                .sum::<Result<usize>>()
                .map(Value::from);
        }
        "index" => {
            let [wanted, start, stop] = args.bind(["value", "start", "stop"])?;
            let items = access::defined_items(owner)?;
            let span = super::text::span(items.len(), &start, &stop)?;
            let wanted = wanted.required()?;
            if let Some(text) = wanted.as_str().filter(|_| items.is_plain())
                && let Some(position) = items.position_of_text(text).filter(|position| span.contains(position))
            {
                return Ok(position.into());
            }
            return Ok((span.start + locate(items.get(span.clone()).unwrap_or_default(), &wanted)?).into());
        }
        "pop" => {
            let [index] = args.bind(["index"])?;
            let index = Value::from(index.int_or(-1)?);
            let popped = change_list(owner, |items| access::position(&index, items.len()).map(|at| items.remove(at)))?;
            return popped.ok_or_else(|| Error::failed("pop index out of range"));
        }
        "append" | "extend" => {
            let added = args.one("object")?;
            let added = if name == "append" { List::from(vec![added]) } else { access::iterate(&added)? };
            let failure = added.iter().find_map(Marker::of).cloned();
            let added = added
                .iter()
                .take_while(|item| Marker::of(item).is_none())
                .cloned()
                .map(share)
                .collect::<Result<Vec<_>>>()?;
            change_list(owner, |items| check_items(items.len() + added.len()).map(|()| items.extend(added)))??;
            failure.map_or(Ok(()), Err)?;
        }
        "insert" => {
            let [index, item] = args.bind(["index", "object"])?;
            let index = index.int()?;
            let item = share(item.required()?)?;
            change_list(owner, |items| {
                let length = items.len() as i64;
                items.insert((if index < 0 { index + length } else { index }).clamp(0, length) as usize, item);
            })?;
        }
        "remove" => {
            let at = locate(&items()?, &args.one("value")?)?;
            change_list(owner, |items| items.remove(at))?;
        }
        "sort" => {
            let reverse = args.take("reverse").flag_or(false)?;
            args.none()?;
            let keyed = items()?.iter().map(|item| Ok((resolve(item)?, item.clone()))).collect::<Result<Vec<_>>>()?;
            let sorted = ops::sorted(&keyed, reverse)?.into_iter().map(|(_, item)| item).collect();
            change_list(owner, |items| *items = sorted)?;
        }
        "reverse" => args.none().and_then(|()| change_list(owner, |items| items.reverse()))?,
        _ => args.none().and_then(|()| change_list(owner, Vec::clear))?,
    }
    Ok(Value::None)
}

pub(super) fn on_mapping(owner: &Value, name: &str, args: Args) -> Result<Value> {
    let entries = |args: Args| args.none().and_then(|()| Arg::input(owner.clone()).map());
    match name {
        "keys" => args.none().and_then(|()| access::iterate(owner)).map(Value::List),
        "values" => Ok(defined(entries(args)?)?.values().collect()),
        "items" => Ok(defined(entries(args)?)?.iter().map(|(key, value)| access::tuple([key, value])).collect()),
        "copy" => entries(args).map(|entries| Value::Map(entries).with_identity(None)),
        "clear" => args.none().and_then(|()| change_map(owner, |entries| *entries = Map::new())).map(|()| Value::None),
        "update" => {
            let (given, failure) = entries_from(args)?;
            let added =
                given.iter().map(|(key, value)| Ok((key.clone(), share(value.clone())?))).collect::<Result<Map>>()?;
            change_map(owner, |entries| entries.update(&added))?;
            failure.map_or(Ok(Value::None), Err)
        }
        "popitem" => {
            let last = args.none().and_then(|()| change_map(owner, |entries| entries.to_mut().pop()))?;
            last.map(|(key, value)| access::tuple([key, value])).ok_or_else(|| Error::failed("dictionary is empty"))
        }
        "fromkeys" => {
            let [keys, value] = args.bind(["iterable", "value"])?;
            keys.items()?
                .iter()
                .map(|key| Ok((access::key(key)?, value.or(Value::None))))
                .collect::<Result<Map>>()
                .map(Value::Map)
        }
        _ => {
            let [key, default] = args.bind(["key", "default"])?;
            let key = access::key(&key.required()?)?;
            match name {
                "get" => Ok(access::entry(owner, &key)?.or(default.value).unwrap_or_default()),
                "pop" => change_map(owner, |entries| entries.remove(&key))?
                    .or(default.value)
                    .ok_or_else(|| Error::failed(format!("there is no key {}", key.repr()))),
                _ => {
                    let default = share(default.or(Value::None))?;
                    change_map(owner, |entries| entries.to_mut().entry(key).or_insert(default).clone())
                }
            }
        }
    }
}

/// The methods that move values about, as they work where an undefined value may be among those. `None` for any other call.
pub fn call_keeping_undefined(owner: &Value, name: &str, args: &Args) -> Result<Option<Value>> {
    let is_list = owner.type_name() == "list";
    let shared = |values: &[Value]| values.iter().cloned().map(share).collect::<Result<Vec<_>>>();
    let extend = |added: Vec<Value>| {
        change_list(owner, |items| check_items(items.len() + added.len()).map(|()| items.extend(added)))?
    };
    let entries = || Arg::input(owner.clone()).map();
    match (name, &args.positional[..]) {
        _ if !args.named.is_empty() => return Ok(None),
        ("append", [item]) if is_list => extend(shared(std::slice::from_ref(item))?)?,
        ("extend", [items]) if is_list => extend(shared(&access::iterate(items)?)?)?,
        ("update", [given]) if access::is_mapping(owner) && access::is_mapping(given) => {
            let given = Arg::input(given.clone()).map()?;
            let added = given.iter().map(|(key, value)| Ok((key, share(value.clone())?))).collect::<Result<Map>>()?;
            change_map(owner, |entries| entries.update(&added))?;
        }
        ("values", []) if access::is_mapping(owner) => return Ok(Some(entries()?.values().collect())),
        ("items", []) if access::is_mapping(owner) => {
            return Ok(Some(entries()?.iter().map(|(key, value)| access::tuple([key, value])).collect()));
        }
        _ => return Ok(None),
    }
    Ok(Some(Value::None))
}

/// Python's `dict(...)`.
pub fn mapping_from(args: Args) -> Result<Map> {
    entries_from(args).and_then(|(entries, failure)| failure.map_or(Ok(entries), Err))
}

/// Of a mapping with a marker in it, the entries before that one, and its error.
fn entries_from(mut args: Args) -> Result<(Map, Option<Error>)> {
    let named = std::mem::take(&mut args.named);
    let [source] = args.bind(["iterable"])?;
    let pair = |pair: &Value| match &access::iterate(pair)?[..] {
        [key, value] => Ok((access::key(key)?, value.clone())),
        other => {
            Err(Error::failed(format!("dictionary update sequence element has length {}; 2 is required", other.len())))
        }
    };
    let mut entries = match &source.value {
        None => Map::new(),
        Some(value) if access::is_mapping(value) => {
            let entries = source.map()?;
            if let Some(failure) = entries.values().find_map(Marker::of) {
                return Ok((
                    entries.iter().take_while(|(_, value)| Marker::of(value).is_none()).collect(),
                    Some(failure.clone()),
                ));
            }
            entries
        }
        Some(_) => source.items()?.iter().map(pair).collect::<Result<_>>()?,
    };
    entries.update(&named.into_iter().collect());
    Ok((entries, None))
}

fn defined(entries: Map) -> Result<Map> {
    access::whole(&entries.clone().into()).map(|_| entries)
}
