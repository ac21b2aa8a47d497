//! Lookups that only rearrange their terms into the items of a loop.

use churten_jinja::access;
use churten_value::{Result, Value};

use super::Query;

/// Opens the lists among the values, one level deep.
fn spread<'a>(values: impl IntoIterator<Item = &'a Value>) -> Result<Vec<Value>> {
    let mut items = Vec::new();
    for value in values {
        if access::is_list(value) {
            items.extend_from_slice(&access::iterate(value)?)
        } else {
            items.push(value.clone())
        }
    }
    Ok(items)
}

pub(super) fn items(query: Query<'_>) -> Result<Vec<Value>> {
    spread(&query.terms)
}

pub(super) fn list(query: Query<'_>) -> Result<Vec<Value>> {
    Ok(query.terms)
}
