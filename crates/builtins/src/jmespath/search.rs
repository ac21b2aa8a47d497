//! Applies a query's tree to a value. Whatever does not fit gives null.

use churten_jinja::access::{self, defined_items};
use churten_jinja::ops::{self, Comparison};
use churten_jinja::{Marker, shallow};
use churten_value::{Error, List, Result, Value, check_items};

use super::functions::{apply, arrange, kind};
use super::parser::Node;

fn is_true(value: &Value) -> Result<bool> {
    Ok(matches!(value, Value::Int(_) | Value::BigInt(_) | Value::Float(_)) || access::truth(value)?)
}

/// Null for a value that is no list.
fn over_list(value: &Value, apply: impl FnOnce(List) -> Result<Value>) -> Result<Value> {
    if value.type_name() == "list" { apply(defined_items(value)?) } else { Ok(Value::None) }
}

fn entry(value: &Value, key: &Value) -> Result<Value> {
    let found = access::entry(value, key)?.unwrap_or_default();
    Marker::of(&found).cloned().map_or(Ok(found), Err)
}

pub(super) fn search(node: &Node, value: &Value) -> Result<Value> {
    match node {
        Node::Current => Ok(value.clone()),
        Node::Constant(constant) => Ok(constant.clone()),
        Node::Field(name) if access::is_mapping(value) => entry(value, name),
        Node::Index(index) if value.type_name() == "list" => entry(value, &(*index).into()),
        Node::Values if access::is_mapping(value) => {
            Ok(shallow(value)?.as_map().into_iter().flat_map(|entries| entries.values()).collect())
        }
        Node::Field(_) | Node::Index(_) | Node::Values => Ok(Value::None),
        Node::Slice(bounds) => over_list(value, |items| access::slice(&items.into(), bounds)),
        Node::Flatten => over_list(value, flatten),
        Node::Where(condition) => over_list(value, |items| {
            let kept = |item| Ok(is_true(&search(condition, item)?)?.then_some(item));
            items.iter().filter_map(|item| kept(item).transpose()).collect()
        }),
        Node::Each(each) => over_list(value, |items| {
            items.iter().map(|item| search(each, item)).filter(|found| !matches!(found, Ok(Value::None))).collect()
        }),
        Node::Then(both) => search(&both[1], &search(&both[0], value)?),
        Node::Binary(operator @ ("||" | "&&"), both) => {
            let left = search(&both[0], value)?;
            if is_true(&left)? == (*operator == "||") { Ok(left) } else { search(&both[1], value) }
        }
        Node::Binary(operator, both) => compare(operator, &search(&both[0], value)?, &search(&both[1], value)?),
        Node::Not(inner) => Ok((!is_true(&search(inner, value)?)?).into()),
        Node::List(_) | Node::Mapping(_) if value.is_none() => Ok(Value::None),
        Node::List(items) => items.iter().map(|item| search(item, value)).collect(),
        Node::Mapping(entries) => {
            entries.iter().map(|(key, node)| Ok((key, search(node, value)?))).collect::<Result<_>>().map(Value::Map)
        }
        Node::Call(name, arguments) => call(&name.to_text(), arguments, value),
        Node::Reference(_) => Err(Error::failed("`&` belongs only in an argument of map, sort_by, min_by or max_by.")),
    }
}

fn flatten(items: List) -> Result<Value> {
    let mut flat = Vec::new();
    for item in &items {
        if item.type_name() == "list" {
            flat.extend_from_slice(&defined_items(item)?)
        } else {
            flat.push(item.clone())
        }
        check_items(flat.len())?;
    }
    Ok(flat.into())
}

/// Unlike in Python, a boolean equals no number. Strings can be ordered, as in Python's library.
fn compare(operator: &str, left: &Value, right: &Value) -> Result<Value> {
    let is_ordered =
        |value: &Value| matches!(value, Value::Int(_) | Value::BigInt(_) | Value::Float(_) | Value::Str(_));
    let comparison = match operator {
        "==" | "!=" => {
            let equal = left.as_bool().is_some() == right.as_bool().is_some() && ops::equal(left, right)?;
            return Ok((equal == (operator == "==")).into());
        }
        _ if !is_ordered(left) || !is_ordered(right) => return Ok(Value::None),
        "<" => Comparison::Less,
        "<=" => Comparison::LessOrEqual,
        ">" => Comparison::Greater,
        _ => Comparison::GreaterOrEqual,
    };
    comparison.holds(left, right).map(Value::Bool)
}

pub(super) fn call(name: &str, arguments: &[Node], current: &Value) -> Result<Value> {
    let open = |node: &Node, value: &Value| match shallow(&search(node, value)?)? {
        list @ Value::List(_) => defined_items(&list).map(Value::List),
        other => Ok(other),
    };
    let (result, given) = match (name, arguments) {
        ("map", [Node::Reference(each), list]) | ("sort_by" | "min_by" | "max_by", [list, Node::Reference(each)]) => {
            let given = open(list, current)?;
            let result = match &given {
                Value::List(items) if name == "map" => {
                    Some(items.iter().map(|item| search(each, item)).collect::<Result<_>>()?)
                }
                Value::List(items) => {
                    arrange(name, items, &items.iter().map(|item| open(each, item)).collect::<Result<Vec<_>>>()?)?
                }
                _ => None,
            };
            (result, vec![given])
        }
        _ => {
            let given = arguments.iter().map(|node| open(node, current)).collect::<Result<Vec<_>>>()?;
            (apply(name, &given)?, given)
        }
    };
    result.ok_or_else(|| {
        let kinds: Vec<&str> = given.iter().map(kind).collect();
        Error::failed(format!("JMESPath has no function {name}() that takes these values: {}.", kinds.join(", ")))
    })
}
