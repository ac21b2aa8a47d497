//! A lookup's options, from keyword arguments and from `name=value` words in its terms.

use churten_jinja::shallow;
use churten_value::{Error, Map, Result, Str, Value, literal};

#[derive(Clone, Default)]
pub(crate) struct Options {
    pub(super) known: &'static [&'static str],
    pub(super) given: Map,
}

impl Options {
    /// Sets an option that was written inside a term, where an unknown one is an error.
    pub fn set(&mut self, name: &str, value: impl Into<Value>) -> Result<()> {
        if !self.known.contains(&name) {
            return Err(
                Error::failed(format!("'{name}' is not a valid option.")).suggesting(name, self.known.iter().copied())
            );
        }
        self.given.insert(name, value);
        Ok(())
    }

    /// Sets the options among parsed `name=value` words, and returns the other words.
    pub fn set_all(&mut self, mut words: Map) -> Result<Option<Str>> {
        let rest = words.remove("_raw_params").map(|rest| rest.to_text());
        words.iter().try_for_each(|(name, value)| self.set(&name.to_text(), value))?;
        Ok(rest)
    }

    /// The value as it is, unless it is absent or `None`.
    pub fn raw(&self, name: &str) -> Option<&Value> {
        self.given.get(name).filter(|value| !value.is_none())
    }

    fn typed<T>(&self, name: &str, wanted: &str, convert: impl Fn(&Value) -> Option<T>) -> Result<Option<T>> {
        let Some(value) = self.raw(name).map(churten_jinja::resolve).transpose()? else { return Ok(None) };
        convert(&value).map(Some).ok_or_else(|| {
            Error::failed(format!("The option '{name}' has an invalid value: {} is not {wanted}.", value.repr()))
        })
    }

    pub fn text(&self, name: &str) -> Result<Option<Str>> {
        self.typed(name, "a string", |value| {
            (value.as_list().is_none() && value.as_map().is_none()).then(|| value.to_text())
        })
    }

    pub fn text_or(&self, name: &str, default: &str) -> Result<Str> {
        Ok(self.text(name)?.unwrap_or_else(|| default.into()))
    }

    /// Ansible takes any word that is not a kind of yes as no.
    pub fn flag_or(&self, name: &str, default: bool) -> Result<bool> {
        Ok(self.typed(name, "a boolean", |value| Some(value.to_flag().unwrap_or(false)))?.unwrap_or(default))
    }

    pub fn int(&self, name: &str) -> Result<Option<i64>> {
        let written = self.raw(name).map(churten_jinja::access::text).transpose()?.unwrap_or_default();
        if literal::any_integer(&written, 10).is_some_and(|number| number.as_i64().is_none()) {
            return Err(Error::declined(format!("An integer beyond 64 bits in the option '{name}'")));
        }
        self.typed(name, "an integer", |value| {
            let exact = value.as_i64().or_else(|| {
                literal::integer(value.as_str()?, 10).or_else(|| literal::integer(value.as_str()?, 0))?.try_into().ok()
            });
            let number = value.as_f64().or_else(|| literal::float(value.as_str()?));
            exact.or(number.filter(|number| number.fract() == 0.0 && number.abs() < 9e15).map(|number| number as i64))
        })
    }

    /// A list of strings, or one string with commas between them.
    pub fn texts(&self, name: &str) -> Result<Option<Vec<Str>>> {
        self.typed(name, "a list of strings", |value| match value {
            Value::Str(text) => {
                Some(text.split(',').map(|part| churten_value::pairs::unquote(part.trim()).into()).collect())
            }
            other => other.as_list()?.iter().map(|item| item.as_text().cloned()).collect(),
        })
    }

    /// A mapping whose values may be lazy.
    pub fn map(&self, name: &str) -> Result<Map> {
        match self.raw(name).map(shallow).transpose()? {
            Some(Value::Map(entries)) => Ok(entries),
            Some(other) => {
                Err(Error::failed(format!("The option '{name}' must be a mapping, not {}.", other.type_name())))
            }
            None => Ok(Map::new()),
        }
    }
}
