//! Values as they cross to and from Python. What JSON lacks is an object with one key, which names its kind.
//! A lazy mapping crosses as a handle, through which Python asks for each entry that it reads.

use std::fmt;

use base64::prelude::*;
use churten_builtins::{Marker, Templar, is_omit, omit, undefined};
use churten_value::date::DateTime;
use churten_value::{Error, ErrorKind, Map, Object, Result, Str, Value, check_depth, map, yaml};

/// A scope's variables as they were written, for a plugin that renders them itself.
struct Variables(Templar);

pub fn variables(templar: &Templar) -> Value {
    Value::object(Variables(templar.clone()))
}

impl Object for Variables {
    fn type_name(&self) -> &'static str {
        "variables"
    }

    fn resolve(&self) -> Result<Option<Value>> {
        Ok(None)
    }

    fn keys(&self) -> Option<Vec<Value>> {
        Some(self.0.scope().variable_names().into_iter().map(Value::from).collect())
    }

    fn get(&self, key: &Value) -> Result<Option<Value>> {
        key.as_str().map_or(Ok(None), |name| self.0.scope().variable(name))
    }
}

impl fmt::Debug for Variables {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.display(f)
    }
}

/// The mappings that one call has lent to Python.
#[derive(Default)]
pub(crate) struct SharedMappings(Vec<Value>);

impl SharedMappings {
    pub fn encode(&mut self, value: &Value) -> Result<Value> {
        self.encode_at(value, 0)
    }

    fn encode_at(&mut self, value: &Value, depth: usize) -> Result<Value> {
        check_depth(depth)?;
        let mut all = |items: &mut dyn Iterator<Item = &Value>| {
            items.map(|item| self.encode_at(item, depth + 1)).collect::<Result<Value>>()
        };
        let (kind, content) = match value {
            Value::Str(text) if text.is_trusted() => ("trusted", value.clone()),
            Value::Str(text) if text.ciphertext().is_some() => {
                ("decrypted", vec![Some(text.as_str()), text.ciphertext()].into())
            }
            Value::Bytes(bytes) => ("bytes", BASE64_STANDARD.encode(bytes).into()),
            Value::List(items) => return all(&mut items.iter().filter(|item| !is_omit(item))),
            Value::Tuple(items) => ("tuple", all(&mut items.iter())?),
            Value::Map(entries) => (
                "map",
                all(&mut entries.iter().filter(|(_, value)| !is_omit(value)).flat_map(|(key, value)| [key, value]))?,
            ),
            Value::Object(_) if is_omit(value) => ("omit", Value::None),
            Value::Object(object) => match (Marker::of(value), value.downcast::<DateTime>()) {
                (Some(error), _) if error.kind() == ErrorKind::Undefined => ("undefined", error.to_string().into()),
                (Some(error), _) => return Err(error.clone()),
                (_, Some(date)) => ("date", date.iso('T').into()),
                _ if is_shared_on_demand(value) => {
                    self.0.push(value.clone());
                    (
                        if value.downcast::<Variables>().is_some() { "variables" } else { "mapping" },
                        (self.0.len() - 1).into(),
                    )
                }
                // Text that no password opens is an error only for a plugin that reads it.
                _ => match (churten_builtins::resolve(value), object.ciphertext()) {
                    (Err(_), Some(ciphertext)) => ("vaulted", ciphertext.into()),
                    (Ok(Value::Object(_)), _) => return Ok(value.to_string().into()),
                    (resolved, _) => return self.encode_at(&resolved?, depth + 1),
                },
            },
            plain => return Ok(plain.clone()),
        };
        Ok(map! { kind => content }.into())
    }

    /// Answers Python's `keys` and `get`. An entry comes in a list, which is empty if there is none.
    pub fn serve(&self, what: &str, fields: &Map) -> Result<Value> {
        let lent = fields.get("handle").and_then(|handle| self.0.get(usize::try_from(handle.as_i64()?).ok()?));
        let Some(Value::Object(mapping)) = lent else {
            return Err(Error::failed("A plugin used variables that it had kept from an earlier call."));
        };
        match fields.get("key").filter(|_| what == "get") {
            Some(key) => Ok(mapping.get(key)?.into_iter().collect()),
            None => Ok(mapping.keys().unwrap_or_default().into()),
        }
    }
}

/// Whether this is one of the engine's mappings, which could be as large as the inventory.
pub(crate) fn is_shared_on_demand(value: &Value) -> bool {
    matches!(value.type_name(), "variables" | "HostVars" | "HostVarsVars" | "AllVariables" | "CurrentTask")
}

pub(crate) fn decode(data: &Value) -> Result<Value> {
    let tagged = match data {
        Value::List(items) => return items.iter().map(decode).collect(),
        Value::Map(tagged) => tagged.iter().next().and_then(|(kind, content)| Some((kind.as_str()?, content))),
        plain => return Ok(plain.clone()),
    };
    Ok(match tagged {
        Some(("map", Value::List(parts))) => {
            let entries = parts.as_chunks().0.iter().map(|[key, value]| Ok((decode(key)?, decode(value)?)));
            entries.collect::<Result<Map>>()?.into()
        }
        Some(("trusted", Value::Str(text))) => Str::from(text.as_str()).with_trust(true).into(),
        Some(("bytes", Value::Str(text))) => {
            Value::Bytes(BASE64_STANDARD.decode(text.as_str()).unwrap_or_default().into())
        }
        Some(("tuple", Value::List(items))) => Value::Tuple(items.iter().map(decode).collect::<Result<_>>()?),
        Some(("omit", _)) => omit(),
        Some(("undefined", Value::Str(reason))) => undefined(reason.as_str()),
        Some(("date", Value::Str(text))) => yaml::load(text, &yaml::Source::default())?,
        _ => return Err(Error::failed("Python sent a value of an unknown kind.")),
    })
}
