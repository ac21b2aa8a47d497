//! Lists the scalars of YAML text with their places, for a caller that changes some of them and keeps all else.

use std::ops::Range;

use super::events::{Event, Layout, Mark, Parser, ScalarStyle};
use crate::{Error, Result};

pub struct Scalar {
    /// The number of its document, and then the keys and list positions that lead to it.
    pub path: Vec<String>,
    pub is_key: bool,
    pub tag: Option<String>,
    pub text: String,
    /// In bytes, from its anchor or tag on. That of a block has the blank lines after it.
    pub span: Range<usize>,
    /// Counted from 1.
    pub line: u32,
    /// Whether it is written after `|` or `>`.
    pub is_block: bool,
    /// Whether it stands within brackets or braces.
    pub is_in_flow: bool,
    /// How far its key or its dash is indented.
    pub indent: usize,
}

struct Collection {
    is_mapping: bool,
    is_flow: bool,
    /// How many keys and values, or items, have ended.
    count: usize,
    key: String,
    indent: usize,
}

impl Collection {
    fn expects_key(&self) -> bool {
        self.is_mapping && self.count.is_multiple_of(2)
    }

    fn place(&self) -> String {
        if self.is_mapping { self.key.clone() } else { self.count.to_string() }
    }
}

/// The text has no byte order mark. An error gives a position and never quotes the text, which may be secret.
pub fn scalars(text: &str) -> Result<Vec<Scalar>> {
    let mut parser = Parser::new(text);
    let mut scalars = Vec::new();
    let mut open: Vec<Collection> = Vec::new();
    let mut document = 0;
    loop {
        let (event, Mark(line, column)) = parser.next().map_err(|(problem, Mark(line, column))| {
            Error::parse(format!("YAML parsing failed at line {line}, column {column}: {problem}."))
        })?;
        let indent = column as usize - 1;
        match &event {
            Event::StreamEnd => return Ok(scalars),
            Event::DocumentStart { .. } | Event::DocumentEnd { .. } => {
                document += usize::from(matches!(event, Event::DocumentEnd { .. }));
                continue;
            }
            Event::SequenceStart(_, layout) | Event::MappingStart(_, layout) => {
                crate::check_depth(open.len())?;
                let is_mapping = matches!(event, Event::MappingStart(..));
                let is_flow = *layout == Layout::Flow;
                open.push(Collection { is_mapping, is_flow, count: 0, key: String::new(), indent });
                continue;
            }
            Event::SequenceEnd | Event::MappingEnd => drop(open.pop()),
            Event::Alias(_) => {}
            Event::Scalar(properties, text, style) => {
                let is_key = open.last().is_some_and(Collection::expects_key);
                if let Some(mapping) = open.last_mut().filter(|_| is_key) {
                    mapping.key.clone_from(text);
                    mapping.indent = indent;
                }
                scalars.push(Scalar {
                    path: [document.to_string()].into_iter().chain(open.iter().map(Collection::place)).collect(),
                    is_key,
                    tag: properties.tag.clone(),
                    text: text.clone(),
                    span: parser.last_span.clone(),
                    line,
                    is_block: matches!(style, ScalarStyle::Literal | ScalarStyle::Folded),
                    is_in_flow: open.iter().any(|collection| collection.is_flow),
                    indent: open.last().map_or(0, |collection| collection.indent),
                });
            }
        }
        if let Some(collection) = open.last_mut() {
            collection.count += 1;
        }
    }
}
