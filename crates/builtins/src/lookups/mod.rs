//! Ansible's lookups, and the one path by which `lookup()`, `query()` and `with_NAME` call them.

mod commands;
mod csvfile;
mod files;
mod filetree;
mod first_found;
mod ini;
mod lists;
mod names;
mod options;
mod password;
mod sequence;
mod subelements;
mod url;

use churten_jinja::{Args, Marker, access, resolve, shallow};
use churten_value::{Error, ErrorKind, List, Result, Str, Value};

use self::options::Options;
use crate::{Kind, Plugins, Templar, registry};

/// One use of a lookup. Terms and options may be lazy.
pub(crate) struct Query<'a> {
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
    run: Run,
}

/// An error of the kind `Declined` hands the whole call to Python, so it must come before anything is changed.
type Run = fn(Query<'_>) -> Result<Vec<Value>>;

const fn pure(name: &'static str, run: Run, options: &'static [&'static str]) -> Lookup {
    Lookup { name, observes: false, options, run }
}

const fn observing(name: &'static str, run: Run, options: &'static [&'static str]) -> Lookup {
    Lookup { name, observes: true, options, run }
}

pub(crate) static ALL: &[Lookup] = &[
    pure("config", names::config, &["on_missing", "plugin_type", "plugin_name", "show_origin"]),
    observing("csvfile", csvfile::run, csvfile::OPTIONS),
    pure("dict", lists::dict, &[]),
    pure("env", names::env, &["default"]),
    observing("file", files::file, &["lstrip", "rstrip"]),
    observing("fileglob", files::fileglob, &[]),
    observing("first_found", first_found::run, first_found::OPTIONS),
    pure("indexed_items", lists::indexed_items, &[]),
    observing("ini", ini::run, ini::OPTIONS),
    pure("inventory_hostnames", names::inventory_hostnames, &[]),
    pure("items", lists::items, &[]),
    observing("lines", commands::lines, &[]),
    pure("list", lists::list, &[]),
    pure("nested", lists::nested, &[]),
    observing("password", password::run, password::OPTIONS),
    observing("pipe", commands::pipe, &[]),
    pure("random_choice", lists::random_choice, &[]),
    pure("sequence", sequence::run, sequence::OPTIONS),
    pure("subelements", subelements::run, &[]),
    observing("template", files::template, files::TEMPLATE_OPTIONS),
    pure("together", lists::together, &[]),
    observing("unvault", files::unvault, &[]),
    observing("url", url::run, url::OPTIONS),
    observing("varnames", names::varnames, &[]),
    pure("vars", names::vars, &["default"]),
    pure("community.general.cartesian", lists::cartesian, &[]),
    observing("community.general.filetree", filetree::run, &["exclude"]),
    pure("community.general.flattened", lists::flattened, &[]),
];

impl Templar {
    /// The items of a task's `with_NAME`.
    pub fn loop_items(&self, lookup: &str, terms: &Value) -> Result<List> {
        let items = || {
            let terms = match terms {
                Value::Str(text) => self.defer(&text.derive(text.trim()).into())?,
                other => self.defer(other)?,
            };
            let terms = if access::is_list(&terms) { access::iterate(&terms)?.into_vec() } else { vec![terms] };
            self.run_lookup(lookup, terms.into(), true)
        };
        let items =
            self.store(&churten_jinja::capture(items().map(Value::from))?).map_err(|error| error.at(terms.origin()))?;
        Ok(items.and_then(|items| items.as_list().cloned()).unwrap_or_default())
    }

    /// `lookup()`, or with `as_list`, `query()`.
    pub(crate) fn call_lookup(&self, mut args: Args, as_list: bool) -> Result<Value> {
        let name = args.shift("plugin_name").text()?;
        let as_list = args.take("wantlist").flag_or(false)? || as_list;
        let on_error = args.take("errors").text_or("strict")?;
        let mut items = match self.run_lookup(&name, args, false) {
            Err(error) if error.kind() == ErrorKind::NotFound && matches!(&*on_error, "warn" | "ignore") => {
                if on_error == "warn" {
                    self.warn(format!("An error occurred while running the lookup plugin '{name}': {error}"));
                }
                return Ok(if as_list { List::new().into() } else { Value::None });
            }
            other => other.map_err(|error| {
                if error.kind() == ErrorKind::NotFound { error.with_kind(ErrorKind::Failed) } else { error }
            })?,
        };
        if as_list || items.is_empty() {
            return Ok(items.into());
        } else if items.len() == 1 {
            return Ok(items.swap_remove(0));
        }
        let text = |item: &Value| {
            if item.type_name() == "dict" || access::is_list(item) {
                Ok(None)
            } else {
                Ok(shallow(item)?.as_text().cloned())
            }
        };
        Ok(match items.iter().map(text).collect::<Result<Option<Vec<Str>>>>()? {
            Some(parts) => churten_jinja::methods::text::join(&parts, ",")?.into(),
            None => items.into(),
        })
    }

    /// A failure of the lookup itself, which `errors=` can excuse, has the kind `NotFound`.
    fn run_lookup(&self, name: &str, args: Args, is_loop: bool) -> Result<Vec<Value>> {
        let native = registry::lookup(name);
        let through_python = |plugins: &dyn Plugins, name: &str, args: Args| {
            self.scope().observe_world()?;
            Ok(access::iterate(&plugins.call(Kind::Lookup, name, args, self)?)?.into_vec())
        };
        let items = match (self.foreign(Kind::Lookup, name, native.is_some())?, native) {
            (Some(plugins), _) => through_python(plugins, name, args),
            (None, Some(lookup)) => match lookup.call(self, args.clone(), is_loop)? {
                Err(reason) if reason.is_declined() => {
                    through_python(self.after_decline(Kind::Lookup, name, &reason)?, &lookup.full_name(), args)
                }
                items => items,
            },
            (None, None) => return Err(Kind::Lookup.not_found(name)),
        };
        items.map_err(|error: Error| {
            if error.interruption().is_some() || error.kind() == ErrorKind::Undefined {
                return error;
            }
            error.context(format!("The lookup plugin '{name}' failed")).with_kind(ErrorKind::NotFound)
        })
    }
}

impl Lookup {
    fn full_name(&self) -> String {
        if self.name.contains('.') { self.name.into() } else { format!("ansible.builtin.{}", self.name) }
    }

    /// The outer error is about an argument, and the inner one is the lookup's own.
    fn call(&self, templar: &Templar, args: Args, is_loop: bool) -> Result<Result<Vec<Value>>> {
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
        Ok((self.run)(Query { templar, terms: args.positional, options, is_loop }))
    }
}

impl Query<'_> {
    /// What the option `default` adds to the result: nothing, itself, or the items of a list.
    fn default_items(&self) -> Result<Vec<Value>> {
        match self.options.raw("default") {
            Some(list) if access::is_list(list) => Ok(access::iterate(list)?.into_vec()),
            other => Ok(other.cloned().into_iter().collect()),
        }
    }

    /// The terms, each of which must be text.
    fn texts(&self) -> Result<Vec<Str>> {
        let text = |term| match resolve(term)? {
            Value::Str(text) => Ok(text),
            other => Err(Error::failed(format!(
                "A term must be a string, but {} is of type {}.",
                other.repr(),
                other.type_name()
            ))),
        };
        self.terms.iter().map(text).collect()
    }
}
