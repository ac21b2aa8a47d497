//! A shared, insertion-ordered mapping that is copied when a shared one is written to.

use std::fmt;
use std::hash::Hash;
use std::ops::Deref;
use std::sync::Arc;

use indexmap::Equivalent;

use crate::value::{Entries, Map, MapContent, Summary};
use crate::{Identity, Origin, Value};

/// Builds a [`Map`]: `map! { "changed" => true, "msg" => text }`.
#[macro_export]
macro_rules! map {
    ($($key:expr => $value:expr),* $(,)?) => {
        <$crate::Map as ::std::iter::FromIterator<($crate::Value, $crate::Value)>>::from_iter(
            [$(($crate::Value::from($key), $crate::Value::from($value))),*]
        )
    };
}

impl Map {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn origin(&self) -> Option<&Origin> {
        self.0.origin.as_deref()
    }

    #[must_use]
    pub fn with_origin(mut self, origin: Origin) -> Self {
        Arc::make_mut(&mut self.0).origin = Some(Arc::new(origin));
        self
    }

    pub(crate) fn identity(&self) -> Option<Identity> {
        self.0.identity
    }

    pub(crate) fn with_identity(mut self, identity: Option<Identity>) -> Self {
        Arc::make_mut(&mut self.0).identity = identity;
        self
    }

    /// Where it is in memory, which its clones share.
    pub fn address(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }

    /// See [`Value::is_plain`].
    pub fn is_plain(&self) -> bool {
        !self.summary().has_template_or_object
    }

    pub(crate) fn summary(&self) -> Summary {
        *self.0.summary.get_or_init(|| Summary::of_all(self.keys().chain(self.values())))
    }

    pub fn ptr_eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    pub fn to_mut(&mut self) -> &mut Entries {
        let content = Arc::make_mut(&mut self.0);
        content.identity = None;
        content.summary.take();
        &mut content.entries
    }

    pub fn insert(&mut self, key: impl Into<Value>, value: impl Into<Value>) -> Option<Value> {
        self.to_mut().insert(key.into(), value.into())
    }

    /// Removes an entry and keeps the order of the others.
    pub fn remove<K: Hash + Equivalent<Value> + ?Sized>(&mut self, key: &K) -> Option<Value> {
        if self.contains_key(key) { self.to_mut().shift_remove(key) } else { None }
    }

    /// Takes every entry of `other`, which wins where both have a key.
    pub fn update(&mut self, other: &Map) {
        if self.is_empty() {
            *self = other.clone();
        } else if !other.is_empty() {
            self.to_mut().extend(other.iter().map(|(key, value)| (key.clone(), value.clone())));
        }
    }

    /// As [`Self::update`]. It grows in place if it is not shared, and keeps what is known of its entries if none is replaced.
    #[must_use]
    pub fn joined(mut self, other: &Self) -> Self {
        let (summary, total) = (self.summary().beside(other.summary()), self.len() + other.len());
        self.to_mut().extend(other.iter().map(|(key, value)| (key.clone(), value.clone())));
        if self.len() == total {
            Arc::make_mut(&mut self.0).summary = summary.into();
        }
        self
    }

    pub fn get_str(&self, key: &str) -> Option<&str> {
        self.get(key)?.as_str()
    }

    /// Whether the key is there with a value that Python takes as true.
    pub fn is_set(&self, key: &str) -> bool {
        self.get(key).is_some_and(Value::is_truthy)
    }
}

impl Deref for Map {
    type Target = Entries;

    fn deref(&self) -> &Entries {
        &self.0.entries
    }
}

impl<K: Into<Value>, V: Into<Value>> FromIterator<(K, V)> for Map {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(pairs: I) -> Self {
        let entries = pairs.into_iter().map(|(key, value)| (key.into(), value.into())).collect();
        Self(Arc::new(MapContent { entries, ..MapContent::default() }))
    }
}

impl<'a> IntoIterator for &'a Map {
    type Item = (&'a Value, &'a Value);
    type IntoIter = indexmap::map::Iter<'a, Value, Value>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl PartialEq for Map {
    fn eq(&self, other: &Self) -> bool {
        self.ptr_eq(other) || self.0.entries == other.0.entries
    }
}

impl fmt::Debug for Map {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.entries.fmt(f)
    }
}
