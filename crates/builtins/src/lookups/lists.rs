//! Lookups that only rearrange their terms into the items of a loop.

use churten_jinja::access::{self, defined_items};
use churten_jinja::{resolve, shallow};
use churten_value::{Error, List, Result, Value, check_depth, check_items, map};

use super::lookup::LookupCall;
use crate::filters::lists::{product, side_by_side};
use crate::random::Random;

/// Opens the lists among the values, one level deep.
pub(super) fn flatten_one_level<'a>(values: impl IntoIterator<Item = &'a Value>) -> Result<Vec<Value>> {
    let mut items = Vec::new();
    for value in values {
        if access::is_list(value) { items.extend_from_slice(&defined_items(value)?) } else { items.push(value.clone()) }
    }
    Ok(items)
}

fn spread_rows(rows: &[Vec<Value>]) -> Result<Vec<Value>> {
    rows.iter().map(|row| flatten_one_level(row).map(Value::from)).collect()
}

/// The terms as lists, of which there must be one at least.
fn lists(query: &LookupCall<'_>, read: impl Fn(&Value) -> Result<List>) -> Result<Vec<List>> {
    if query.terms.is_empty() {
        Err(Error::failed("It requires at least one list."))
    } else {
        query.terms.iter().map(read).collect()
    }
}

fn items_of_term(query: &LookupCall<'_>, term: &Value) -> Result<List> {
    if query.templar.rules().lookup_terms_are_templates { one_or_many(term) } else { defined_items(term) }
}

/// A list's items, a mapping's keys, or any other value as a list of one.
fn one_or_many(term: &Value) -> Result<List> {
    match trimmed(term)? {
        many if many.as_list().is_some() || access::is_mapping(&many) => defined_items(&many),
        one => Ok(vec![one].into()),
    }
}

pub(super) fn items(query: LookupCall<'_>) -> Result<Vec<Value>> {
    flatten_one_level(&query.terms)
}

pub(super) fn list(query: LookupCall<'_>) -> Result<Vec<Value>> {
    Ok(query.terms)
}

pub(super) fn indexed_items(query: LookupCall<'_>) -> Result<Vec<Value>> {
    Ok(flatten_one_level(&query.terms)?
        .into_iter()
        .enumerate()
        .map(|(index, item)| access::tuple([index.into(), item]))
        .collect())
}

pub(super) fn dict(query: LookupCall<'_>) -> Result<Vec<Value>> {
    let mut items = Vec::new();
    for term in &query.terms {
        let Value::Map(entries) = access::whole(term)? else {
            return Err(Error::failed(format!(
                "This lookup plugin expects a dictionary, got '{}' of type {}.",
                resolve(term)?,
                term.type_name()
            )));
        };
        items.extend(entries.iter().map(|(key, value)| map! { "key" => key, "value" => value }.into()));
    }
    Ok(items)
}

/// Ansible opens a row once more for each list that it adds, so the items of earlier lists are opened deeper.
pub(super) fn nested(query: LookupCall<'_>) -> Result<Vec<Value>> {
    let lists = lists(&query, |term| items_of_term(&query, term))?;
    let mut rows = lists[0].clone();
    for list in &lists[1..] {
        rows = spread_rows(&product(&[rows, list.clone()])?)?.into();
    }
    rows.iter().map(|row| flatten_one_level(&defined_items(row)?).map(Value::from)).collect()
}

pub(super) fn together(query: LookupCall<'_>) -> Result<Vec<Value>> {
    spread_rows(&side_by_side(&lists(&query, |term| items_of_term(&query, term))?, &Value::None))
}

/// Text loses the space around it.
fn trimmed(term: &Value) -> Result<Value> {
    let term = if access::is_mapping(term) { term.clone() } else { shallow(term)? };
    Ok(term.as_text().map_or_else(|| term.clone(), |text| text.derive(text.trim()).into()))
}

pub(super) fn cartesian(query: LookupCall<'_>) -> Result<Vec<Value>> {
    spread_rows(&product(&lists(&query, one_or_many)?)?)
}

/// The word `None` or `null`, even alone in a list, ends the list that holds it.
pub(super) fn flattened(query: LookupCall<'_>) -> Result<Vec<Value>> {
    fn gather(terms: &[Value], depth: usize, flat: &mut Vec<Value>) -> Result<()> {
        check_depth(depth)?;
        for term in terms {
            let mut term = term.clone();
            for level in depth.. {
                if term.type_name() != "list" || access::length(&term)? != 1 {
                    break;
                }
                check_depth(level)?;
                term = defined_items(&term)?[0].clone();
            }
            match term.as_str() {
                Some("None" | "null") => break,
                None if term.type_name() == "list" => gather(&defined_items(&term)?, depth + 1, flat)?,
                None => flat.push(term),
                Some(_) => flat.push(trimmed(&term)?),
            }
        }
        check_items(flat.len())
    }
    let mut flat = Vec::new();
    gather(&query.terms, 0, &mut flat).map(|()| flat)
}

pub(super) fn random_choice(query: LookupCall<'_>) -> Result<Vec<Value>> {
    if query.terms.is_empty() { Ok(Vec::new()) } else { Ok(vec![Random::system().choose(&query.terms)?.clone()]) }
}
