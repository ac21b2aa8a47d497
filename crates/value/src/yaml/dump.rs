//! Writes a value as PyYAML's safe dumper does on top of libyaml.

use std::collections::HashSet;
use std::collections::hash_map::{Entry, HashMap};

use base64::Engine;

use super::events::{Emitter, Event, Layout, Properties, ScalarStyle};
use super::load::STANDARD;
use super::scalar::implied_tag;
use super::style::Style;
use crate::date::DateTime;
use crate::{Error, Identity, MAX_TEXT, Result, Value, float_repr};

pub fn dump(value: &Value, style: &Style) -> Result<String> {
    let mut out = Vec::new();
    let mut writer =
        Writer { emitter: Emitter::new(&mut out, style), style, anchors: HashMap::new(), written: HashSet::new() };
    if style.anchors {
        writer.find_repeats(value, &mut HashSet::new(), 0)?;
    }
    writer.emit(&Event::DocumentStart { explicit: style.explicit_start })?;
    writer.value(&writer.resolve(value)?, 0)?;
    writer.emit(&Event::DocumentEnd { explicit: style.explicit_end })?;
    writer.emit(&Event::StreamEnd)?;
    drop(writer);
    let text = String::from_utf8_lossy(&out).into_owned();
    Ok(if text.contains(is_astral) { escape_marked_astrals(&text) } else { text })
}

/// Whether a character is beyond the Basic Multilingual Plane, as an emoji is.
fn is_astral(c: char) -> bool {
    c > '\u{ffff}'
}

/// PyYAML's libyaml writes an astral character as `\U0001F600`, and ours leaves it as it is. With these marks around
/// it, ours chooses double quotes too, and counts the same ten columns.
fn mark_astrals(text: &str) -> String {
    let mut marked = String::new();
    for c in text.chars() {
        if is_astral(c) {
            marked.extend(['\x01', '\x01', c, '_']);
        } else {
            marked.push(c);
        }
    }
    marked
}

fn escape_marked_astrals(text: &str) -> String {
    let mut escaped = String::new();
    let mut chars = text.chars();
    while let Some(c) = chars.next() {
        if is_astral(c) {
            escaped.truncate(escaped.strip_suffix(r"\x01\x01").unwrap_or(&escaped).len());
            escaped += &format!("\\U{:08X}", u32::from(c));
            chars.next();
        } else {
            escaped.push(c);
        }
    }
    escaped
}

/// What two places have in common if they hold one Python object.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Instance {
    Collection(Identity),
    Date { address: usize },
}

impl Instance {
    fn of(value: &Value) -> Option<Self> {
        match value.downcast::<DateTime>() {
            Some(date) if !date.is_from_yaml => Some(Self::Date { address: std::ptr::from_ref(date).addr() }),
            _ => value.identity().map(Self::Collection),
        }
    }
}

struct Writer<'a> {
    emitter: Emitter<'a>,
    style: &'a Style,
    anchors: HashMap<Instance, String>,
    /// The anchors that are in the text so far.
    written: HashSet<String>,
}

impl Writer<'_> {
    /// Anchors are numbered in the order in which their values appear for the second time.
    fn find_repeats(&mut self, value: &Value, seen: &mut HashSet<Instance>, depth: usize) -> Result<()> {
        crate::check_depth(depth)?;
        if let Some(instance) = Instance::of(value)
            && !seen.insert(instance)
        {
            let number = self.anchors.len() + 1;
            if let Entry::Vacant(entry) = self.anchors.entry(instance) {
                entry.insert(format!("id{number:03}"));
            }
            return Ok(());
        }
        self.children(value).into_iter().try_for_each(|child| self.find_repeats(child, seen, depth + 1))
    }

    /// A list's items, or a mapping's keys and values in turn.
    fn children<'v>(&self, value: &'v Value) -> Vec<&'v Value> {
        let Value::Map(entries) = value else { return value.as_list().into_iter().flatten().collect() };
        let mut pairs: Vec<_> = entries.iter().collect();
        // Keys that Python cannot compare stay in their order.
        let comparable =
            entries.keys().all(|key| key.as_str().is_some()) || entries.keys().all(|key| key.as_f64().is_some());
        if self.style.sort_keys && comparable {
            pairs.sort_by(|a, b| a.0.key_order(b.0));
        }
        pairs.into_iter().flat_map(|(key, value)| [key, value]).collect()
    }

    fn emit(&mut self, event: &Event) -> Result<()> {
        let too_long = || Error::failed(format!("The YAML would be longer than the limit of {MAX_TEXT} bytes."));
        self.emitter.emit(event).then_some(()).ok_or_else(too_long)
    }

    fn resolve(&self, value: &Value) -> Result<Value> {
        match value {
            Value::Object(object) if !self.style.keep_vaulted || object.ciphertext().is_none() => {
                Ok(object.resolve()?.unwrap_or_else(|| value.clone()))
            }
            _ => Ok(value.clone()),
        }
    }

    fn value(&mut self, value: &Value, depth: usize) -> Result<()> {
        crate::check_depth(depth)?;
        if let Some(ciphertext) = value.ciphertext().filter(|_| self.style.keep_vaulted) {
            return self.scalar("!vault", ciphertext.into(), Some('|'));
        }
        let anchor = Instance::of(value).and_then(|instance| self.anchors.get(&instance)).cloned();
        if let Some(name) = &anchor
            && !self.written.insert(name.clone())
        {
            return self.emit(&Event::Alias(name.clone()));
        }
        match value {
            Value::None => self.scalar("null", "null".into(), None),
            Value::Bool(flag) => self.scalar("bool", flag.to_string(), None),
            Value::Int(_) | Value::BigInt(_) => self.scalar("int", value.to_string(), None),
            Value::Float(number) => self.scalar("float", float(*number), None),
            Value::Str(text) => {
                let block = self.style.literal_blocks && text.contains('\n');
                self.scalar("str", text.to_string(), block.then_some('|'))
            }
            Value::Bytes(bytes) => {
                let lines = bytes.chunks(57).map(|line| base64::prelude::BASE64_STANDARD.encode(line) + "\n");
                self.scalar("binary", lines.collect(), Some('|'))
            }
            Value::List(_) | Value::Tuple(_) => self.collection("seq", value, anchor, depth),
            Value::Map(_) => self.collection("map", value, anchor, depth),
            Value::Object(object) => match value.downcast::<DateTime>() {
                Some(date) => self.anchored_scalar(anchor, "timestamp", date.iso(' '), None),
                None => Err(Error::failed(format!("cannot represent an object of type '{}'", object.type_name()))),
            },
        }
    }

    fn collection(&mut self, tag: &str, value: &Value, anchor: Option<String>, depth: usize) -> Result<()> {
        let children = self.children(value).into_iter().map(|child| self.resolve(child)).collect::<Result<Vec<_>>>()?;
        let is_simple = |child: &Value| match child {
            Value::List(_) | Value::Tuple(_) | Value::Map(_) | Value::Bytes(_) => false,
            _ if self.style.keep_vaulted && child.ciphertext().is_some() => false,
            _ => self.style.scalar_style.is_none(),
        };
        let flow = self.style.flow.unwrap_or_else(|| children.iter().all(is_simple));
        let layout = if flow { Layout::Flow } else { Layout::Block };
        let properties = Properties { anchor, tag: Some(format!("{STANDARD}{tag}")), implicit: (true, true) };
        let (start, end) = match tag {
            "map" => (Event::MappingStart(properties, layout), Event::MappingEnd),
            _ => (Event::SequenceStart(properties, layout), Event::SequenceEnd),
        };
        self.emit(&start)?;
        children.iter().try_for_each(|child| self.value(child, depth + 1))?;
        self.emit(&end)
    }

    fn scalar(&mut self, tag: &str, text: String, style: Option<char>) -> Result<()> {
        self.anchored_scalar(None, tag, text, style)
    }

    fn anchored_scalar(&mut self, anchor: Option<String>, tag: &str, text: String, style: Option<char>) -> Result<()> {
        let style = match style.or(self.style.scalar_style) {
            Some('\'') => ScalarStyle::Single,
            Some('"') => ScalarStyle::Double,
            Some('|') => ScalarStyle::Literal,
            Some('>') => ScalarStyle::Folded,
            _ => ScalarStyle::Plain,
        };
        let implicit = (implied_tag(&text) == tag, tag == "str");
        let tag = if tag.starts_with('!') { tag.into() } else { format!("{STANDARD}{tag}") };
        let text = if self.style.allow_unicode && text.contains(is_astral) { mark_astrals(&text) } else { text };
        self.emit(&Event::Scalar(Properties { anchor, tag: Some(tag), implicit }, text, style))
    }
}

/// YAML 1.1 reads a number as a float only if it has a point.
fn float(number: f64) -> String {
    let text = float_repr(number);
    if text.contains('.') { text } else { text.replace('e', ".0e").replace("inf", ".inf").replace("nan", ".nan") }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::literal;

    #[test]
    fn writes_as_pyyaml_does() {
        for (value, flow, expected) in [
            ("{'b': [1, 'yes', None], 'a': {}}", Some(false), "a: {}\nb:\n- 1\n- 'yes'\n- null\n"),
            ("{'b': [1e20, '', 'é'], 'a': 'x\\ny'}", None, "a: 'x\n\n  y'\nb: [1.0e+20, '', é]\n"),
            ("'0644'", None, "'0644'\n"),
        ] {
            assert_eq!(dump(&literal::parse(value).unwrap(), &Style { flow, ..Style::default() }).unwrap(), expected);
        }
    }
}
