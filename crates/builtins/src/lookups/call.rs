//! The one path by which `lookup()`, `query()` and `with_NAME` call a lookup.

use churten_jinja::{Args, Marker, access, capture, resolve, shallow};
use churten_value::{Error, ErrorKind, List, Result, Str, Value};

use super::lookup::Lookup;
use crate::difference::Subject;
use crate::{Kind, Plugins, Templar, registry, taint};

impl Templar {
    /// The items of a task's `with_NAME`.
    pub fn loop_items(&self, lookup: &str, terms: &Value) -> Result<List> {
        let items = self.compared(Subject::Loop, terms.origin(), |templar| templar.loop_items_once(lookup, terms));
        let items = self.store(&capture(items)?).map_err(|error| error.at(terms.origin()))?;
        Ok(items.and_then(|items| items.as_list().cloned()).unwrap_or_default())
    }

    fn loop_items_once(&self, lookup: &str, terms: &Value) -> Result<Value> {
        let are_templates = self.rules().lookup_terms_are_templates;
        let terms = match terms {
            Value::Str(text) => text.derive(text.trim()).into(),
            other => other.clone(),
        };
        let name = lookup.rsplit('.').next().unwrap_or(lookup);
        // `first_found` passes over undefined candidates, so it must get them one by one.
        let terms = if name == "first_found" { churten_jinja::defer(&terms, &self.0)? } else { self.defer(&terms)? };
        if self.rules().list_loops_refuse_mappings
            && access::is_mapping(&terms)
            && matches!(name, "list" | "indexed_items")
        {
            return Err(Error::failed(format!("with_{name} expects a list, and was given a mapping.")));
        }
        let takes_keys = are_templates && access::is_mapping(&terms) && matches!(name, "items" | "flattened");
        let terms =
            if access::is_list(&terms) || takes_keys { access::iterate(&terms)?.into_vec() } else { vec![terms] };
        let items = Value::from(self.run_lookup(lookup, terms.into(), true)?);
        Ok(if are_templates { resolve(&items)?.with_trust(false) } else { items })
    }

    /// `lookup()`, or with `as_list`, `query()`.
    pub(crate) fn call_lookup(&self, mut args: Args, as_list: bool) -> Result<Value> {
        let name = args.shift("plugin_name").text()?;
        let as_list = args.take("wantlist").flag_or(false)? || as_list;
        let on_error = args.take("errors").text_or("strict")?;
        if self.rules().lookup_terms_are_templates {
            for term in &mut args.positional {
                let resolved = resolve(term)?;
                *term = self.render_whole(&if taint::is_tainted() { resolved } else { resolved.with_trust(true) })?;
            }
            taint::note_untrusted_text();
        }
        // A lookup that runs in spite of an undefined term may give it back. From any other, such an item is an error.
        let takes_markers = args.positional.iter().any(|term| Marker::of(term).is_some());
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
            if item.type_name() == "dict" || access::is_list(item) || takes_markers && Marker::of(item).is_some() {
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
        // `template` is where releases differ, so it is rendered again, from the text that was read the first time.
        let is_repeatable =
            |lookup: &Lookup| lookup.name == "template" || !lookup.observes && lookup.name != "random_choice";
        if self.runtime().comparison.is_none() || native.is_some_and(is_repeatable) {
            return self.find_and_run_lookup(name, args, is_loop);
        }
        let run = |args| self.find_and_run_lookup(name, args, is_loop).map(Value::from);
        Ok(access::iterate(&self.once(|| format!("the lookup '{name}'"), args, run)?)?.into_vec())
    }

    fn find_and_run_lookup(&self, name: &str, args: Args, is_loop: bool) -> Result<Vec<Value>> {
        let native = registry::lookup(name);
        let through_python = |plugins: &dyn Plugins, name: &str, args: Args| {
            let call = |args| self.scope().observe_world().and_then(|()| plugins.call(Kind::Lookup, name, args, self));
            Ok(access::iterate(&self.once(|| format!("the lookup '{name}' in Python"), args, call)?)?.into_vec())
        };
        let items = match (self.python_plugins_for(Kind::Lookup, name, native.is_some())?, native) {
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
