//! Lists and mappings whose templates are rendered when read.

use std::fmt;
use std::sync::Arc;

use churten_value::{Identity, Map, Result, Str, Value};
use foldhash::HashMap;
use parking_lot::Mutex;

use crate::{capture, depth};

/// Renders the templates inside a variable.
pub trait Renderer: Send + Sync {
    fn render_text(self: Arc<Self>, text: &Str) -> Result<Value>;
}

/// A raw value as a template sees it: text is rendered now, and a list or mapping item by item.
pub fn defer(raw: &Value, renderer: &Arc<impl Renderer + 'static>) -> Result<Value> {
    if raw.is_plain() { Ok(raw.clone()) } else { defer_to(raw, renderer.clone()) }
}

/// The opposite of [`defer`] for a list or a mapping: its items as they were written.
pub fn unrendered(value: &Value) -> &Value {
    value.downcast::<Lazy>().map_or(value, |lazy| &lazy.raw)
}

fn defer_to(raw: &Value, renderer: Arc<dyn Renderer>) -> Result<Value> {
    match raw {
        Value::Str(text) => capture(renderer.render_text(text)),
        Value::Object(_) => Ok(raw.clone()),
        _ => Ok(Value::object(Lazy { raw: raw.clone(), renderer, rendered: Mutex::default(), identity: None })),
    }
}

pub(crate) struct Lazy {
    pub raw: Value,
    renderer: Arc<dyn Renderer>,
    rendered: Mutex<HashMap<usize, Value>>,
    /// If it has one, so has each list and mapping that is read from it.
    pub identity: Option<Identity>,
}

impl Lazy {
    /// The same content, as a new object.
    pub fn identified(&self) -> Value {
        let known = self.rendered.lock().clone();
        let rendered = known.iter().map(|(index, value)| (*index, identify(value, None))).collect();
        Value::object(Self {
            raw: self.raw.clone(),
            renderer: self.renderer.clone(),
            rendered: Mutex::new(rendered),
            identity: Some(Identity::fresh()),
        })
    }

    pub fn entry(&self, index: usize, raw: &Value) -> Result<Value> {
        if raw.is_plain() && self.identity.is_none() {
            return Ok(raw.clone());
        }
        if let Some(known) = self.rendered.lock().get(&index) {
            return Ok(known.clone());
        }
        let mut value = if raw.is_plain() { raw.clone() } else { defer_to(raw, self.renderer.clone())? };
        if self.identity.is_some() {
            value = identify(&value, None);
        }
        self.rendered.lock().insert(index, value.clone());
        Ok(value)
    }

    pub(crate) fn open(&self) -> Result<Value> {
        let entry = |(index, raw)| self.entry(index, raw);
        Ok(match &self.raw {
            Value::Map(entries) => {
                let values = entries.values().enumerate().map(entry);
                Value::Map(entries.keys().zip(values).map(|(key, value)| Ok((key, value?))).collect::<Result<_>>()?)
            }
            Value::List(items) | Value::Tuple(items) => items.iter().enumerate().map(entry).collect::<Result<_>>()?,
            other => other.clone(),
        })
    }
}

impl fmt::Debug for Lazy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.raw.fmt(f)
    }
}

/// The value with an identity for each list and mapping in it. Those from `since` on are kept, and all others are new.
pub(crate) fn identify(value: &Value, since: Option<Identity>) -> Value {
    if since.is_some() && value.identity() >= since {
        return value.clone();
    }
    let identified = depth::with_stack(|| match value {
        Value::List(items) => items.iter().map(|item| identify(item, since)).collect(),
        Value::Tuple(items) => Value::Tuple(items.iter().map(|item| identify(item, since)).collect()),
        Value::Map(entries) => entries.iter().map(|(key, item)| (key, identify(item, since))).collect::<Map>().into(),
        _ => value.downcast::<Lazy>().map_or_else(|| value.clone(), Lazy::identified),
    });
    identified.with_identity(Some(Identity::fresh()))
}
