//! Reads the keys of a play, block, task or role one by one, and refuses those that are left over.

use churten_release::Rules;
use churten_value::{Error, Map, Origin, Result, Value};

pub(crate) struct Fields {
    rest: Map,
    /// What the mapping is, for errors: `Play`, `Task`.
    what: &'static str,
    asked: Vec<&'static str>,
}

impl Fields {
    pub fn new(value: &Value, what: &'static str) -> Result<Self> {
        match value {
            Value::Map(map) => Ok(Self { rest: map.clone(), what, asked: Vec::new() }),
            other => {
                Err(Error::parse(format!("A {what} must be a mapping, not {}.", other.type_name())).at(other.origin()))
            }
        }
    }

    pub fn origin(&self) -> Option<Origin> {
        self.rest.origin().cloned()
    }

    /// The value as written, even an empty one.
    pub fn take_any(&mut self, key: &'static str) -> Option<Value> {
        self.asked.push(key);
        self.rest.remove(key)
    }

    pub fn take(&mut self, key: &'static str) -> Option<Value> {
        self.take_any(key).filter(|value| !value.is_none())
    }

    pub fn take_scalar(&mut self, key: &'static str) -> Result<Option<Value>> {
        self.take(key).map(|value| scalar(key, value)).transpose()
    }

    pub fn take_items(&mut self, key: &'static str) -> Vec<Value> {
        self.take(key).map(|value| as_items(&value)).unwrap_or_default()
    }

    /// A list without the entries that were left empty.
    pub fn take_filled(&mut self, key: &'static str) -> Vec<Value> {
        self.take_items(key).into_iter().filter(|item| !item.is_none()).collect()
    }

    pub fn take_variables(&mut self, rules: &Rules) -> Result<Map> {
        let parts = match self.take("vars") {
            None => return Ok(Map::new()),
            Some(Value::List(parts)) if rules.vars_may_be_a_list => parts,
            Some(whole) => return self.checked_variables(&whole),
        };
        let mut variables = Map::new();
        for part in parts.iter() {
            variables.update(&self.checked_variables(part)?);
        }
        Ok(variables)
    }

    fn checked_variables(&self, written: &Value) -> Result<Map> {
        let Value::Map(vars) = written else {
            return Err(Error::parse(format!("Vars in a {} must be specified as a dictionary.", self.what))
                .at(written.origin())
                .at(self.rest.origin()));
        };
        vars.keys().try_for_each(|name| check_variable_name(name).map_err(|error| error.at(vars.origin())))?;
        Ok(vars.clone())
    }

    pub fn rest(&mut self) -> &mut Map {
        &mut self.rest
    }

    pub fn asked(&self) -> &[&'static str] {
        &self.asked
    }

    pub fn invalid(&self, key: &Value) -> Error {
        Error::parse(format!("'{key}' is not a valid attribute for a {}", self.what))
            .at(key.origin())
            .at(self.rest.origin())
            .suggesting(&key.to_text(), self.asked.iter().copied())
    }

    pub fn finish(&self) -> Result<()> {
        self.rest.keys().next().map_or(Ok(()), |key| Err(self.invalid(key)))
    }
}

pub(crate) fn scalar(key: &str, value: Value) -> Result<Value> {
    match value {
        Value::List(_) | Value::Map(_) => {
            let message = format!("The keyword '{key}' takes a single value, not a {}.", value.type_name());
            Err(Error::parse(message).at(value.origin()).with_help("A value that starts with {{ must be quoted."))
        }
        _ => Ok(value),
    }
}

/// A list's items. Wherever a keyword takes a list, a lone value stands for a list of one.
pub fn as_items(value: &Value) -> Vec<Value> {
    match value {
        Value::None => Vec::new(),
        Value::List(items) | Value::Tuple(items) => items.to_vec(),
        other => vec![other.clone()],
    }
}

pub fn check_variable_name(name: &Value) -> Result<()> {
    let valid = name.as_str().is_some_and(|name| {
        name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
            && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
            && !["true", "false", "none", "True", "False", "None", "not"].contains(&name)
    });
    if valid {
        return Ok(());
    }
    let message = match name {
        Value::Str(_) => format!("Invalid variable name {}.", name.repr()),
        other => format!("Invalid variable name '{other}' of type '{}'.", other.type_name()),
    };
    Err(Error::parse(message)
        .at(name.origin())
        .with_help("A name is made of ASCII letters, digits and underscores, and does not start with a digit."))
}
