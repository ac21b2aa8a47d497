//! Works out the whole of a mapping whose entries are otherwise worked out one at a time.

use churten_value::{Map, Object, Result, Value};

pub(super) fn all_entries(mapping: &dyn Object) -> Result<Option<Value>> {
    let mut entries = Map::new();
    for key in mapping.keys().unwrap_or_default() {
        match mapping.get(&key)? {
            Some(Value::Object(inner)) if inner.is_mapping() => entries.insert(key, inner.resolve()?),
            Some(value) => entries.insert(key, value),
            None => None,
        };
    }
    Ok(Some(entries.into()))
}
