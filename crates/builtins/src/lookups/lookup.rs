//! A native lookup, and the terms and options that it is called with.

use churten_jinja::{Args, Marker, access, resolve};
use churten_value::{Error, Result, Str, Value};

use super::options::Options;
use crate::Templar;

/// One use of a lookup. Terms and options may be lazy.
pub(crate) struct LookupCall<'a> {
    pub templar: &'a Templar,
    pub terms: Vec<Value>,
    pub options: Options,
    /// Whether it is a task's `with_NAME`.
    pub is_loop: bool,
}

pub(crate) struct Lookup {
    pub name: &'static str,
    /// Whether it can see what a task has done, and so must wait for items in flight.
    pub observes: bool,
    pub options: &'static [&'static str],
    run: LookupFunction,
}

/// An error of the kind `Declined` hands the whole call to Python, so it must come before anything is changed.
type LookupFunction = fn(LookupCall<'_>) -> Result<Vec<Value>>;

pub(crate) const fn pure(name: &'static str, run: LookupFunction, options: &'static [&'static str]) -> Lookup {
    Lookup { name, observes: false, options, run }
}

pub(crate) const fn observing(name: &'static str, run: LookupFunction, options: &'static [&'static str]) -> Lookup {
    Lookup { name, observes: true, options, run }
}

impl Lookup {
    pub(super) fn full_name(&self) -> String {
        if self.name.contains('.') { self.name.into() } else { format!("ansible.builtin.{}", self.name) }
    }

    /// The outer error is about an argument, and the inner one is the lookup's own.
    pub(super) fn call(&self, templar: &Templar, args: Args, is_loop: bool) -> Result<Result<Vec<Value>>> {
        // `first_found` passes over undefined terms itself, and `env` may never need its default.
        if let Some(error) = args.values().find_map(Marker::of).filter(|_| !matches!(self.name, "first_found" | "env"))
        {
            return Err(error.clone());
        }
        for (name, _) in
            args.named.iter().filter(|(name, _)| !self.options.contains(&&**name) && name != "allow_unsafe")
        {
            templar.warn(format!("The {} lookup has no option '{name}'. As in Ansible, it has no effect.", self.name));
        }
        if self.observes {
            templar.scope().observe_world()?;
        }
        let options = Options { known: self.options, given: args.named.into_iter().collect() };
        Ok((self.run)(LookupCall { templar, terms: args.positional, options, is_loop }))
    }
}

impl LookupCall<'_> {
    /// What the option `default` adds to the result: nothing, itself, or the items of a list.
    pub(super) fn default_items(&self) -> Result<Vec<Value>> {
        match self.options.raw("default") {
            Some(list) if access::is_list(list) => Ok(access::iterate(list)?.into_vec()),
            other => Ok(other.cloned().into_iter().collect()),
        }
    }

    /// The terms, each of which must be text.
    pub(super) fn texts(&self) -> Result<Vec<Str>> {
        self.texts_or(|term| format!("A term must be a string, but {} is of type {}.", term.repr(), term.type_name()))
    }

    /// As [`Self::texts`], with the lookup's own message for a term that is not text.
    pub(super) fn texts_or(&self, complaint: impl Fn(&Value) -> String) -> Result<Vec<Str>> {
        let text = |term| match resolve(term)? {
            Value::Str(text) => Ok(text),
            other => Err(Error::failed(complaint(&other))),
        };
        self.terms.iter().map(text).collect()
    }
}
