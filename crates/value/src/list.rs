//! A shared list that is copied when a shared one is written to.

use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use crate::value::{List, ListContent, Summary};
use crate::{Identity, Origin, Value};

impl List {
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
        *self.0.summary.get_or_init(|| Summary::of_all(self))
    }

    pub fn holds_text(&self, text: &str) -> bool {
        self.position_of_text(text).is_some()
    }

    /// Where this text first is among the items. A long list that is searched again, as a group is by each of its
    /// hosts, gets an index.
    pub fn position_of_text(&self, text: &str) -> Option<usize> {
        let is_first = self.0.index.get().is_none();
        let positions = || {
            let texts = self.iter().enumerate().rev().filter_map(|(at, item)| Some((item.as_text()?.clone(), at)));
            texts.collect()
        };
        match (self.len() > 32).then(|| self.0.index.get_or_init(Box::default)).filter(|_| !is_first) {
            Some(index) => index.get_or_init(positions).get(text).copied(),
            None => self.iter().position(|item| item.as_str() == Some(text)),
        }
    }

    pub fn ptr_eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    pub fn to_mut(&mut self) -> &mut Vec<Value> {
        let content = Arc::make_mut(&mut self.0);
        content.identity = None;
        content.summary.take();
        content.index.take();
        &mut content.items
    }

    pub fn push(&mut self, item: impl Into<Value>) {
        self.to_mut().push(item.into());
    }

    /// This list followed by another. It grows in place if it is not shared, and keeps what is known of its items.
    #[must_use]
    pub fn joined(mut self, other: &Self) -> Self {
        let summary = self.summary().beside(other.summary());
        if Arc::get_mut(&mut self.0).is_some() {
            self.to_mut().extend_from_slice(other);
        } else {
            self = [&self[..], &other[..]].concat().into();
        }
        Arc::make_mut(&mut self.0).summary = summary.into();
        self
    }

    pub fn into_vec(self) -> Vec<Value> {
        Arc::unwrap_or_clone(self.0).items
    }
}

impl Deref for List {
    type Target = [Value];

    fn deref(&self) -> &[Value] {
        &self.0.items
    }
}

impl From<Vec<Value>> for List {
    fn from(items: Vec<Value>) -> Self {
        Self(Arc::new(ListContent { items, ..ListContent::default() }))
    }
}

impl<T: Into<Value>> FromIterator<T> for List {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        items.into_iter().map(Into::into).collect::<Vec<Value>>().into()
    }
}

impl<'a> IntoIterator for &'a List {
    type Item = &'a Value;
    type IntoIter = std::slice::Iter<'a, Value>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl PartialEq for List {
    fn eq(&self, other: &Self) -> bool {
        self.ptr_eq(other) || self.0.items == other.0.items
    }
}

impl fmt::Debug for List {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.items.fmt(f)
    }
}
