//! Finds native filters, tests and lookups by any of their names.

use std::sync::LazyLock;

use churten_jinja::{Args, Environment, Plugin};
use churten_value::{Error, Result, Value};
use foldhash::HashMap;

use crate::lookups::lookup::Lookup;
use crate::plugin_kind::Kind;
use crate::{Templar, filters, lookups, predicates};

/// A native filter or test.
#[derive(Clone, Copy)]
pub(crate) enum Function {
    Jinja(&'static Plugin<dyn Environment>),
    Ansible(&'static Plugin<Templar>),
}

impl Function {
    pub fn name(self) -> &'static str {
        match self {
            Self::Jinja(plugin) => plugin.name,
            Self::Ansible(plugin) => plugin.name,
        }
    }

    pub fn observes(self) -> bool {
        matches!(self, Self::Ansible(plugin) if plugin.observes)
    }

    /// The name by which Python knows it, if it may decline a call.
    pub fn fallback(self) -> Option<String> {
        match self {
            Self::Ansible(plugin) if plugin.may_decline => Some(plugin.full_name()),
            _ => None,
        }
    }

    pub fn run(self, kind: Kind, templar: &Templar, input: Value, args: Args) -> Result<Value> {
        match self {
            Self::Jinja(plugin) => plugin.run(kind.word(), templar, input, args),
            Self::Ansible(plugin) => plugin.run(kind.word(), templar, input, args),
        }
    }
}

type Table<T> = LazyLock<HashMap<String, T>>;

static FILTERS: Table<Function> = LazyLock::new(|| {
    let all = churten_jinja::filters::all().map(Function::Jinja).chain(filters::all().map(Function::Ansible));
    by_every_name(all.map(|function| (function.name(), function)))
});

static TESTS: Table<Function> = LazyLock::new(|| {
    let all =
        churten_jinja::predicates::TESTS.iter().map(Function::Jinja).chain(predicates::all().map(Function::Ansible));
    by_every_name(all.map(|function| (function.name(), function)))
});

static LOOKUPS: Table<&Lookup> =
    LazyLock::new(|| by_every_name(lookups::ALL.iter().map(|lookup| (lookup.name, lookup))));

/// A collection's plugin also has the short name that it had before it left Ansible's core.
fn by_every_name<T: Copy>(plugins: impl Iterator<Item = (&'static str, T)>) -> HashMap<String, T> {
    let mut table = HashMap::default();
    for (name, plugin) in plugins {
        let (collection, short) = name.rsplit_once('.').unwrap_or(("", name));
        table.insert(name.to_owned(), plugin);
        if collection == "ansible.utils" {
            table.insert(format!("ansible.netcommon.{short}"), plugin);
        }
        for prefix in ["", "ansible.builtin.", "ansible.legacy."] {
            table.entry(format!("{prefix}{short}")).or_insert(plugin);
        }
    }
    table
}

pub(crate) fn lookup(name: &str) -> Option<&'static Lookup> {
    LOOKUPS.get(name).copied()
}

/// Every name by which a native lookup can be called.
pub fn lookup_names<'a>() -> impl Iterator<Item = &'a str> {
    LOOKUPS.keys().map(String::as_str)
}

/// The options of a native lookup.
pub fn lookup_options(name: &str) -> &'static [&'static str] {
    lookup(name).map_or(&[], |lookup| lookup.options)
}

impl Kind {
    pub fn word(self) -> &'static str {
        match self {
            Self::Filter => "filter",
            Self::Test => "test",
            Self::Lookup => "lookup",
        }
    }

    /// The native plugins in alphabetical order: a built-in one by its short name, a collection's by its full name.
    pub fn names(self) -> Vec<&'static str> {
        let mut names: Vec<&str> = match self {
            Self::Filter => FILTERS.values().map(|function| function.name()).collect(),
            Self::Test => TESTS.values().map(|function| function.name()).collect(),
            Self::Lookup => lookups::ALL.iter().map(|lookup| lookup.name).collect(),
        };
        names.sort_unstable();
        names.dedup();
        names
    }

    /// Whether the native plugin reads the controller's state, so that a loop waits for its items in flight first.
    pub fn observes(self, name: &str) -> bool {
        match self {
            Self::Lookup => lookup(name).is_some_and(|lookup| lookup.observes),
            _ => self.function(name).is_some_and(Function::observes),
        }
    }

    pub(crate) fn function(self, name: &str) -> Option<Function> {
        if self == Self::Test { &TESTS } else { &FILTERS }.get(name).copied()
    }

    pub fn not_found(self, name: &str) -> Error {
        let word = self.word();
        let error = match self {
            Self::Lookup => Error::failed(format!("The lookup plugin '{name}' was not found.")),
            _ => Error::failed(format!("No {word} named '{name}'.")).context("Syntax error in template"),
        };
        let short = name.strip_prefix("ansible.builtin.").unwrap_or(name);
        let help = format!(
            "It may be misspelt. One from a collection or a {word}_plugins folder must be installed, and needs Python."
        );
        match self {
            Self::Filter if TESTS.contains_key(name) => {
                error.with_help(format!("'{name}' is a test: write `is {name}`."))
            }
            _ => error.with_help(help).suggesting(short, self.names()),
        }
    }
}
