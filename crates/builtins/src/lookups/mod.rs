//! Ansible's lookups, and the one path by which `lookup()`, `query()` and `with_NAME` call them.

mod lists;

use churten_jinja::{Args, Marker, access, resolve, shallow};
use churten_value::{Error, ErrorKind, List, Result, Str, Value};

use crate::{Kind, Templar, registry};

/// One use of a lookup. Terms and options may be lazy.
pub(crate) struct Query<'a> {
    pub templar: &'a Templar,
    pub terms: Vec<Value>,
    pub options: Args,
    /// Whether it is a task's `with_NAME`.
    pub is_loop: bool,
}

pub(crate) struct Lookup {
    pub name: &'static str,
    /// Whether it can see what a task has done, and so must wait for items in flight.
    observes: bool,
    run: fn(Query<'_>) -> Result<Vec<Value>>,
}

const fn pure(name: &'static str, run: fn(Query<'_>) -> Result<Vec<Value>>) -> Lookup {
    Lookup { name, observes: false, run }
}

pub(crate) static ALL: &[Lookup] = &[pure("items", lists::items), pure("list", lists::list)];

impl Templar {
    /// The items of a task's `with_NAME`.
    pub fn loop_items(&self, lookup: &str, terms: &Value) -> Result<List> {
        let items = || {
            let terms = match terms {
                Value::Str(text) => self.defer(&text.derive(text.trim()).into())?,
                other => self.defer(other)?,
            };
            let terms = if access::is_list(&terms) { access::iterate(&terms)?.into_vec() } else { vec![terms] };
            self.run_lookup(lookup, Query { templar: self, terms, options: Args::default(), is_loop: true })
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
        let query = Query { templar: self, terms: std::mem::take(&mut args.positional), options: args, is_loop: false };
        let mut items = match self.run_lookup(&name, query) {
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
    fn run_lookup(&self, name: &str, query: Query<'_>) -> Result<Vec<Value>> {
        let native = registry::lookup(name);
        let items = match (self.foreign(Kind::Lookup, name, native.is_some())?, native) {
            (Some(plugins), _) => {
                self.scope().observe_world()?;
                let args = Args { positional: query.terms, named: query.options.named };
                plugins.call(Kind::Lookup, name, args, self).and_then(|items| Ok(access::iterate(&items)?.into_vec()))
            }
            (None, Some(lookup)) => {
                let marker = query.terms.iter().chain(query.options.values()).find_map(Marker::of);
                if let Some(error) = marker.filter(|_| lookup.name != "first_found") {
                    return Err(error.clone());
                }
                if lookup.observes {
                    self.scope().observe_world()?;
                }
                (lookup.run)(query)
            }
            (None, None) => return Err(Kind::Lookup.not_found(name)),
        };
        items.map_err(|error: Error| match error.kind() {
            ErrorKind::Undefined | ErrorKind::Abort => error,
            _ => error.context(format!("The lookup plugin '{name}' failed")).with_kind(ErrorKind::NotFound),
        })
    }
}

impl Query<'_> {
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
