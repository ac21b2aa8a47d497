//! Builds values from YAML events: tags, anchors, merge keys, trust and positions.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use base64::Engine;

use super::events::{Event, Mark, Parser, Properties, ScalarStyle};
use super::{error_hints, scalar};
use crate::{Error, Level, List, MAX_DEPTH, MAX_ITEMS, Map, Notice, Notices, Origin, Result, Str, Value};

pub(super) const STANDARD: &str = "tag:yaml.org,2002:";

/// Where text came from, and what its values may do.
#[derive(Clone, Default)]
pub struct Source<'a> {
    pub file: Option<Arc<Path>>,
    pub trusted: bool,
    /// Builds the value of a `!vault` scalar from its ciphertext. Without it the tag is an error.
    pub vault: Option<&'a dyn Fn(Str) -> Value>,
    pub notices: Option<&'a dyn Notices>,
}

/// The one document in the text. With no document, that is `None`.
pub fn load(text: &str, source: &Source<'_>) -> Result<Value> {
    let mut builder = Builder::new(text, source);
    let value = builder.document()?.unwrap_or_default();
    match builder.next()? {
        (Event::DocumentStart { .. }, mark) => {
            Err(builder.error("Expected a single document in the stream but found another document.", mark))
        }
        _ => Ok(value),
    }
}

pub fn load_all(text: &str, source: &Source<'_>) -> Result<Vec<Value>> {
    let mut builder = Builder::new(text, source);
    std::iter::from_fn(|| builder.document().transpose()).collect()
}

/// A finished node, measured as if its aliases were written out.
#[derive(Clone)]
struct Node {
    value: Value,
    size: usize,
    height: usize,
}

struct Builder<'a> {
    text: &'a str,
    parser: Parser<'a>,
    source: &'a Source<'a>,
    trusted: bool,
    anchors: HashMap<String, Node>,
    aliased: usize,
}

impl<'a> Builder<'a> {
    fn new(text: &'a str, source: &'a Source<'a>) -> Self {
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        Self { text, parser: Parser::new(text), source, trusted: source.trusted, anchors: HashMap::new(), aliased: 0 }
    }

    fn origin(&self, Mark(line, column): Mark) -> Option<Origin> {
        Some(Origin::new(self.source.file.clone()?, line, column))
    }

    fn error(&self, problem: &str, mark: Mark) -> Error {
        let place =
            if self.source.file.is_some() { String::new() } else { format!(" (line {}, column {})", mark.0, mark.1) };
        Error::parse(format!("YAML parsing failed: {problem}{place}")).at(&self.origin(mark))
    }

    fn notify(&self, level: Level, message: String, mark: Mark) {
        if let Some(notices) = self.source.notices {
            notices.notice(Notice::new(level, message).at(&self.origin(mark)));
        }
    }

    fn next(&mut self) -> Result<(Event, Mark)> {
        self.parser.next().map_err(|(mut problem, mark)| {
            if let Some(first) = problem.get_mut(..1) {
                first.make_ascii_uppercase();
            }
            match error_hints::explain_at(self.text, mark.0 as usize) {
                Some((cause, help)) => self.error(&format!("{cause} {problem}."), mark).with_help(help),
                None => self.error(&format!("{problem}."), mark),
            }
        })
    }

    fn document(&mut self) -> Result<Option<Value>> {
        if matches!(self.next()?.0, Event::StreamEnd) {
            return Ok(None);
        }
        self.anchors.clear();
        let (event, mark) = self.next()?;
        let node = self.node(event, mark, 0)?;
        self.next()?;
        Ok(Some(node.value))
    }

    fn node(&mut self, event: Event, mark: Mark, depth: usize) -> Result<Node> {
        let (Event::Scalar(properties, ..) | Event::SequenceStart(properties, _) | Event::MappingStart(properties, _)) =
            &event
        else {
            return self.alias(&event, mark, depth);
        };
        self.check_depth(depth, mark)?;
        let Properties { anchor, tag, .. } = properties;
        let tag = tag.as_deref().map(|tag| tag.strip_prefix(STANDARD).unwrap_or(tag));
        let outside = self.trusted;
        self.trusted &= tag != Some("!unsafe");
        let node = match &event {
            Event::Scalar(_, text, style) => Node { value: self.scalar(tag, text, *style, mark)?, size: 1, height: 0 },
            Event::SequenceStart(..) => self.sequence(tag, mark, depth)?,
            _ => self.mapping(tag, mark, depth)?,
        };
        self.trusted = outside;
        if let Some(anchor) = anchor
            && self.anchors.insert(anchor.clone(), node.clone()).is_some()
        {
            return Err(self.error(&format!("Found duplicate anchor '{anchor}'."), mark));
        }
        Ok(node)
    }

    fn check_depth(&self, depth: usize, mark: Mark) -> Result<()> {
        if depth > MAX_DEPTH {
            return Err(self.error(&format!("Values are nested deeper than the limit of {MAX_DEPTH} levels."), mark));
        }
        Ok(())
    }

    fn alias(&mut self, event: &Event, mark: Mark, depth: usize) -> Result<Node> {
        let Event::Alias(name) = event else { return Err(self.error("Expected a value.", mark)) };
        let unknown = || self.error(&format!("Found undefined alias '{name}', or one inside its own anchor."), mark);
        let node = self.anchors.get(name).ok_or_else(unknown)?.clone();
        self.check_depth(depth + node.height, mark)?;
        self.aliased += node.size;
        if self.aliased > MAX_ITEMS {
            return Err(self.error(&format!("Aliases expand to more than the limit of {MAX_ITEMS} values."), mark));
        }
        Ok(node)
    }

    fn text(&self, text: &str, mark: Mark) -> Str {
        let text = Str::from(text).with_trust(self.trusted);
        match self.origin(mark) {
            Some(origin) => text.with_origin(origin),
            None => text,
        }
    }

    fn unknown_tag(&self, tag: &str, mark: Mark) -> Error {
        self.error(&format!("Could not determine a constructor for the tag '{tag}'."), mark)
    }

    fn scalar(&self, tag: Option<&str>, text: &str, style: ScalarStyle, mark: Mark) -> Result<Value> {
        let tag = match tag {
            None if style != ScalarStyle::Plain => "str",
            // Under `!unsafe` even a quoted scalar is typed as a plain one.
            None | Some("!" | "!unsafe") => scalar::implied_tag(text),
            Some(tag) => tag,
        };
        let misfit = || {
            self.error(&format!("The value is not a valid {tag}, or is too large for one."), mark)
                .with_help("Quote it to make it text.")
        };
        match (tag, self.source.vault) {
            ("str" | "python/unicode" | "value" | "merge", _) => Ok(self.text(text, mark).into()),
            ("null" | "bool" | "int" | "float" | "timestamp", _) => scalar::construct(tag, text).ok_or_else(misfit),
            ("binary", _) => {
                let bytes = base64::prelude::BASE64_STANDARD.decode(text.split_whitespace().collect::<String>());
                Ok(Value::Bytes(bytes.map_err(|_| misfit())?.into()))
            }
            ("!vault" | "!vault-encrypted", Some(vault)) => {
                if tag != "!vault" {
                    self.notify(Level::Deprecation, format!("The YAML tag `{tag}` is deprecated. Use `!vault`."), mark);
                }
                Ok(vault(self.text(text, mark)))
            }
            _ => Err(self.unknown_tag(tag, mark)),
        }
    }

    fn sequence(&mut self, tag: Option<&str>, mark: Mark, depth: usize) -> Result<Node> {
        let mut whole = Node { value: Value::None, size: 1, height: 1 };
        let mut items = Vec::new();
        loop {
            match self.next()? {
                (Event::SequenceEnd, _) => break,
                (event, mark) => items.push(whole.adopt(self.node(event, mark, depth + 1)?)),
            }
        }
        match tag {
            None | Some("!" | "!unsafe" | "seq") => {}
            Some(tag @ ("omap" | "pairs")) => {
                self.notify(Level::Deprecation, format!("The YAML tag `!!{tag}` is deprecated. Use a mapping."), mark);
                for item in &mut items {
                    let pair = item.as_map().filter(|entries| entries.len() == 1).and_then(|entries| entries.first());
                    let (key, value) = pair.ok_or_else(|| self.error("Expected mappings of one entry each.", mark))?;
                    *item = Value::Tuple([key, value].into_iter().collect());
                }
            }
            Some(tag) => return Err(self.unknown_tag(tag, mark)),
        }
        whole.value = self.origin(mark).into_iter().fold(List::from(items), List::with_origin).into();
        Ok(whole)
    }

    fn mapping(&mut self, tag: Option<&str>, mark: Mark, depth: usize) -> Result<Node> {
        let mut whole = Node { value: Value::None, size: 1, height: 1 };
        let mut entries = Map::new();
        let mut own = Map::new();
        loop {
            let (event, key_mark) = self.next()?;
            let merges = match &event {
                Event::MappingEnd => break,
                Event::Scalar(properties, text, ScalarStyle::Plain) => text == "<<" && properties.tag.is_none(),
                _ => false,
            };
            let key = whole.adopt(self.node(event, key_mark, depth + 1)?);
            let (event, value_mark) = self.next()?;
            let value = whole.adopt(self.node(event, value_mark, depth + 1)?);
            if merges {
                for part in value.as_list().map_or(std::slice::from_ref(&value), |parts| parts).iter().rev() {
                    let wrong = || self.error("Expected a mapping or list of mappings for merging.", value_mark);
                    entries.update(part.as_map().ok_or_else(wrong)?);
                }
            } else if matches!(key, Value::List(_) | Value::Map(_)) {
                return Err(self.unhashable_key(mark, key_mark));
            } else if own.insert(&key, value).is_some() {
                let message = format!("Found duplicate mapping key {}. Using last defined value only.", key.repr());
                self.notify(Level::Warning, message, key_mark);
            }
        }
        entries.update(&own);
        drop(own);
        whole.value = match tag {
            None | Some("!" | "!unsafe" | "map" | "python/dict") => {
                self.origin(mark).into_iter().fold(entries, Map::with_origin).into()
            }
            Some("set") => entries.keys().collect(),
            Some(tag) => return Err(self.unknown_tag(tag, mark)),
        };
        Ok(whole)
    }

    /// An unquoted `{{ name }}` is valid syntax: a mapping whose key is a mapping.
    fn unhashable_key(&self, mapping: Mark, key: Mark) -> Error {
        let line = self.text.lines().nth(key.0 as usize - 1).unwrap_or_default();
        match line.find("{{").and_then(|at| error_hints::explain(line[at..].trim_end())) {
            Some((cause, help)) => self.error(cause, mapping).with_help(help),
            None => self.error("While constructing a mapping found unhashable key.", key),
        }
    }
}

impl Node {
    fn adopt(&mut self, child: Node) -> Value {
        self.size += child.size;
        self.height = self.height.max(child.height + 1);
        child.value
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Mutex;

    use super::*;

    fn read(text: &str) -> Result<Value> {
        load(text, &Source { file: Some(Path::new("f.yml").into()), trusted: true, ..Source::default() })
    }

    #[test]
    fn types_values_as_pyyaml_does() {
        for (text, expected) in [
            ("[yes, No, on, y, ~, '', 'yes']", "[True, False, True, 'y', None, '', 'yes']"),
            ("[0644, 089, 0x1F, 0b11, 1_000, -0, 0o7]", "[420, '089', 31, 3, 1000, 0, '0o7']"),
            ("- 1:30\n- 22:80\n- 1:30.5", "[90, '22:80', 90.5]"),
            (
                "[1.10, 1e3, 1.0e3, 1.0e+3, .5, -.5, 1., -.inf, 1.2.3]",
                "[1.1, '1e3', '1.0e3', 1000.0, 0.5, '-.5', 1.0, -inf, '1.2.3']",
            ),
            ("[2024-01-31, 2024-1-3]", "[datetime.date(2024, 1, 31), '2024-1-3']"),
            ("2024-01-31t1:02:03.5Z", "datetime.datetime(2024, 1, 31, 1, 2, 3, 500000, tzinfo=datetime.timezone.utc)"),
            ("[!!str 1, !!float 1, !!binary aGk=]", "['1', 1.0, b'hi']"),
            ("- &a {x: 1, y: 1}\n- {z: 0, <<: [*a, {x: 2}], y: 3}", "[{'x': 1, 'y': 1}, {'x': 1, 'y': 3, 'z': 0}]"),
            ("\u{feff}a: |\r\n  b\r\n\r\n  c", r"{'a': 'b\n\nc'}"),
            ("# nothing", "None"),
        ] {
            assert_eq!(read(text).unwrap().repr(), expected);
        }
    }

    #[test]
    fn errors_have_a_cause_and_a_place() {
        let bomb: String = (1..30).map(|n| format!("- &a{n} [*a{0}, *a{0}]\n", n - 1)).collect();
        for (text, cause, place) in [
            ("a: {{ b }}", "missing quotes", "f.yml:1:4"),
            ("a:\n\tb: 1", "Tabs", "f.yml:2:1"),
            ("a: b: c", "Colons", "f.yml:1:5"),
            ("a: 1\n---\nb: 2", "single document", "f.yml:2:1"),
            ("a: !nope 1", "'!nope'", "f.yml:1:4"),
            ("a: 2024-13-01", "timestamp", "f.yml:1:4"),
            ("a: b\nc: \x01", "ontrol characters", "f.yml:2:4"),
            ("&a [*a]", "own anchor", "f.yml:1:5"),
            (&"[".repeat(1000), "limit", "f.yml:1:258"),
            (&format!("- &a0 x\n{bomb}"), "limit", "f.yml:22:9"),
        ] {
            let error = read(text).unwrap_err();
            assert!(error.to_string().contains(cause), "{error}");
            assert_eq!(error.origin().unwrap().to_string(), place);
        }
    }

    #[test]
    fn unsafe_values_are_not_templates() {
        let list = read("- '{{ a }}'\n- !unsafe ['{{ a }}']\n- '{{ a }}'").unwrap();
        assert_eq!(list.as_list().unwrap().iter().map(Value::is_plain).collect::<Vec<_>>(), [false, true, false]);
    }

    #[test]
    fn a_repeated_key_is_reported() {
        let seen = Mutex::new(Vec::new());
        let notices = |notice: Notice| seen.lock().unwrap().push(notice.message);
        let value = load("a: 1\na: 2", &Source { notices: Some(&notices), ..Source::default() }).unwrap();
        assert_eq!(value.repr(), "{'a': 2}");
        assert!(seen.lock().unwrap()[0].starts_with("Found duplicate mapping key 'a'."));
    }
}
