//! The process's registry of secrets. Values keep them in clear; whatever is shown or logged is masked first.

use std::borrow::Cow;
use std::collections::HashSet;
use std::ops::Range;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering};

use aho_corasick::AhoCorasick;
use churten_value::{Map, Value, json};
use indexmap::IndexSet;
use parking_lot::Mutex;

pub const PLACEHOLDER: &str = "$REDACTED$";

static ANY: AtomicBool = AtomicBool::new(false);
static REGISTRY: LazyLock<Mutex<Registry>> = LazyLock::new(Mutex::default);

#[derive(Default)]
struct Registry {
    /// In the order of their registration.
    known: IndexSet<String>,
    /// Registered since the last search.
    fresh: Vec<String>,
    /// Each has over twice the secrets of the next, so that a new secret seldom rebuilds a large one.
    searchers: Vec<(Vec<String>, Option<AhoCorasick>)>,
}

impl Registry {
    fn find(&mut self, text: &str) -> Vec<Range<usize>> {
        if !self.fresh.is_empty() {
            let mut forms = std::mem::take(&mut self.fresh);
            while let Some((older, _)) = self.searchers.pop_if(|(older, _)| older.len() <= 2 * forms.len()) {
                forms.extend(older);
            }
            let searcher = AhoCorasick::new(&forms).ok();
            self.searchers.push((forms, searcher));
        }
        let mut spans = Vec::new();
        for (_, searcher) in &self.searchers {
            match searcher {
                Some(searcher) => spans.extend(searcher.find_overlapping_iter(text).map(|found| found.range())),
                // Secrets too large to search for could be anywhere.
                None => spans.push(0..text.len()),
            }
        }
        spans
    }
}

/// Masks the text from now on, without the white space around it, and also as JSON would escape it.
pub fn register(text: &str) {
    let text = text.trim_matches([' ', '\t', '\r', '\n']);
    let mut registry = REGISTRY.lock();
    if text.is_empty() || registry.known.contains(text) {
        return;
    }
    let escaped = [true, false].into_iter().filter_map(|ensure_ascii| {
        let quoted = json::to_string(&text.into(), &json::Style { ensure_ascii, ..Default::default() }).ok()?;
        Some(quoted.get(1..quoted.len() - 1)?.to_owned())
    });
    let forms: HashSet<String> = escaped.chain([text.to_owned()]).collect();
    registry.fresh.extend(forms);
    registry.known.insert(text.to_owned());
    ANY.store(true, Ordering::Release);
}

/// Registers every string and number in a value, but not its keys.
pub fn register_value(value: &Value) {
    match value {
        Value::Str(_) | Value::Int(_) | Value::BigInt(_) | Value::Float(_) => register(&value.to_text()),
        Value::List(items) | Value::Tuple(items) => items.iter().for_each(register_value),
        Value::Map(entries) => entries.values().for_each(register_value),
        _ => {}
    }
}

/// The secrets that came after the first `count`, for a Python process that must mask them too.
pub fn after(count: usize) -> Vec<String> {
    REGISTRY.lock().known.iter().skip(count).cloned().collect()
}

/// The secrets that a module's arguments hold, which are the only ones that its host is told of.
pub fn found_in(arguments: &Map) -> Vec<String> {
    let mut found = IndexSet::new();
    let mut pending: Vec<&Value> = Vec::new();
    if ANY.load(Ordering::Acquire) {
        pending.extend(arguments.values());
    }
    while let Some(value) = pending.pop() {
        match value {
            Value::Str(_) | Value::Int(_) | Value::BigInt(_) | Value::Float(_) => {
                let text = value.to_text();
                found.extend(REGISTRY.lock().find(&text).into_iter().map(|span| text[span].to_owned()));
            }
            Value::List(items) | Value::Tuple(items) => pending.extend(items.iter()),
            Value::Map(entries) => pending.extend(entries.keys().chain(entries.values())),
            _ => {}
        }
    }
    found.into_iter().collect()
}

/// Whether a value is, or has inside it, a registered secret or vaulted text.
pub fn is_in(value: &Value) -> bool {
    match value {
        _ if value.is_plain() && !ANY.load(Ordering::Acquire) => false,
        _ if value.ciphertext().is_some() => true,
        Value::Str(_) | Value::Int(_) | Value::BigInt(_) | Value::Float(_) => {
            !REGISTRY.lock().find(&value.to_text()).is_empty()
        }
        Value::List(items) | Value::Tuple(items) => items.iter().any(is_in),
        Value::Map(entries) => entries.values().any(is_in),
        _ => false,
    }
}

/// The last line start up to `end` at which a stream's text may be cut without parting a secret, even one whose
/// rest has yet to come. `end` itself if no secret is in the way.
pub fn safe_cut(text: &str, mut end: usize) -> usize {
    let registry = REGISTRY.lock();
    let straddles = |secret: &String, end: usize| {
        let mut starts =
            (end.saturating_sub(secret.len() - 1)..end).filter_map(|start| Some((start, text.get(start..)?)));
        starts.find(|(_, rest)| rest.starts_with(secret) || secret.starts_with(rest)).map(|(start, _)| start)
    };
    while let Some(start) = registry.known.iter().find_map(|secret| straddles(secret, end)) {
        end = text[..start].rfind('\n').map_or(0, |at| at + 1);
    }
    end
}

pub fn mask(text: &str) -> Cow<'_, str> {
    mask_with(text, PLACEHOLDER)
}

/// Secrets that touch or overlap become one placeholder.
pub fn mask_with<'a>(text: &'a str, placeholder: &str) -> Cow<'a, str> {
    let mut spans = if ANY.load(Ordering::Acquire) { REGISTRY.lock().find(text) } else { Vec::new() };
    spans.sort_unstable_by_key(|span| span.start);
    let mut masked = String::new();
    let mut hidden_to = None;
    for span in spans {
        if hidden_to.is_none_or(|end| span.start > end) {
            masked.extend([&text[hidden_to.unwrap_or(0)..span.start], placeholder]);
        }
        hidden_to = hidden_to.max(Some(span.end));
    }
    hidden_to.map_or(Cow::Borrowed(text), |end| Cow::Owned(masked + &text[end..]))
}

/// Masks strings, numbers and keys at any depth.
pub fn mask_value(value: &Value) -> Value {
    if !ANY.load(Ordering::Acquire) {
        return value.clone();
    }
    match value {
        Value::Str(_) | Value::Int(_) | Value::BigInt(_) | Value::Float(_) => match mask(&value.to_text()) {
            Cow::Borrowed(_) => value.clone(),
            Cow::Owned(masked) => masked.into(),
        },
        Value::List(items) | Value::Tuple(items) => items.iter().map(mask_value).collect(),
        Value::Map(entries) => mask_map(entries).into(),
        Value::Object(object) if object.ciphertext().is_some() => PLACEHOLDER.into(),
        _ => value.clone(),
    }
}

pub fn mask_map(entries: &Map) -> Map {
    if !ANY.load(Ordering::Acquire) {
        return entries.clone();
    }
    let mut masked = Map::new();
    for (key, value) in entries {
        let key = mask_value(key);
        let mut spellings = std::iter::once(key.clone()).chain((2..).map(|count| format!("{key} ({count})").into()));
        let key = spellings.find(|key| !masked.contains_key(key)).unwrap_or_default();
        masked.insert(key, mask_value(value));
    }
    // A secret of several lines is whole only in the text, so the lines are cut from the masked text.
    for (text_key, lines_key) in [("stdout", "stdout_lines"), ("stderr", "stderr_lines")] {
        if let (Some(text), true) = (entries.get_str(text_key), masked.contains_key(lines_key))
            && let Cow::Owned(text) = mask(text)
        {
            masked.insert(lines_key, text.lines().collect::<Value>());
        }
    }
    masked
}
