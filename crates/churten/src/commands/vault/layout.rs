//! Rewrites single values of a YAML file, and leaves every other byte as it is.

use std::fmt::Write;
use std::ops::Range;

use churten_value::yaml::{self, Scalar};
use churten_value::{Error, Result};

const MARK: &str = "\u{feff}";

pub struct YamlFile {
    has_mark: bool,
    /// Without the byte order mark.
    text: String,
    pub scalars: Vec<Scalar>,
}

/// New content for one of a file's scalars. It gets the tag `!vault` if it has none.
pub struct Replacement {
    pub index: usize,
    pub text: String,
    /// How the value was written before, which is kept as far as it still fits.
    pub earlier: Option<Spelling>,
}

/// How a scalar is written after its anchor and tag.
#[derive(Clone)]
pub struct Spelling {
    /// With the comment on its first line. `None` if the text is no longer the same.
    source: Option<String>,
    /// A block's `|` with its indicators.
    header: Option<String>,
    /// With the space before it.
    comment: String,
    /// Of a block's lines.
    block_indent: Option<usize>,
    indent: usize,
    is_in_flow: bool,
}

impl Spelling {
    pub fn for_other_text(self) -> Self {
        Self { source: None, ..self }
    }
}

pub fn is_tagged(scalar: &Scalar) -> bool {
    !scalar.is_key && matches!(scalar.tag.as_deref(), Some("!vault" | "!vault-encrypted"))
}

impl YamlFile {
    pub fn parse(data: &[u8]) -> Result<Self> {
        let text = str::from_utf8(data).map_err(|_| Error::parse("The file is not UTF-8 text."))?;
        let without_mark = text.strip_prefix(MARK).unwrap_or(text);
        Ok(Self { has_mark: text.starts_with(MARK), text: without_mark.into(), scalars: yaml::scalars(without_mark)? })
    }

    /// Each comment, with the number of its line.
    pub fn comments(&self) -> Vec<(usize, &str)> {
        let mut comments = Vec::new();
        let mut start = 0;
        let mut line_number = 1;
        let spans = self.scalars.iter().map(|scalar| self.without_header(scalar));
        for span in spans.chain(std::iter::once(self.text.len()..self.text.len())) {
            let between = self.text.get(start..span.start).unwrap_or_default();
            for (offset, line) in between.split('\n').enumerate() {
                comments.extend(line.find('#').map(|at| (line_number + offset, line[at..].trim_end())));
            }
            line_number += self.text.get(start..span.end).unwrap_or_default().matches('\n').count();
            start = span.end;
        }
        comments
    }

    fn without_header(&self, scalar: &Scalar) -> Range<usize> {
        let start = self.start_of_content(scalar);
        if scalar.is_block {
            self.end_of_line(start).min(scalar.span.end)..scalar.span.end
        } else {
            start..scalar.span.end
        }
    }

    fn end_of_line(&self, from: usize) -> usize {
        self.text[from..].find(['\r', '\n']).map_or(self.text.len(), |length| from + length)
    }

    /// Where the anchor and the tag end, with the space and any comment after them.
    fn start_of_content(&self, scalar: &Scalar) -> usize {
        let mut rest = &self.text[scalar.span.clone()];
        while rest.starts_with(['!', '&', '#']) {
            let length = if rest.starts_with('#') { rest.find('\n') } else { rest.find(char::is_whitespace) };
            rest = rest[length.unwrap_or(rest.len())..].trim_start();
        }
        scalar.span.end - rest.len()
    }

    pub fn spelling(&self, scalar: &Scalar) -> (Range<usize>, Spelling) {
        let start = self.start_of_content(scalar);
        let mut end = start + self.text[start..scalar.span.end].trim_end().len();
        let mut block_indent = None;
        let after_value = if scalar.is_block {
            end = self.end_of_line(end);
            let first_line = self.text[start..end].lines().skip(1).find(|line| !line.trim().is_empty());
            block_indent = first_line.map(|line| line.len() - line.trim_start_matches(' ').len());
            self.text[start..self.end_of_line(start)]
                .trim_start_matches(|c: char| "|>+-".contains(c) || c.is_ascii_digit())
        } else {
            &self.text[end..self.end_of_line(end)]
        };
        let has_comment = !scalar.is_in_flow && after_value.trim_start().starts_with('#');
        let comment = if has_comment { after_value } else { "" };
        if !scalar.is_block && !scalar.is_in_flow {
            end += after_value.len();
        }
        let spelling = Spelling {
            source: Some(self.text[start..end].into()),
            header: ["|-", "|+", "|"]
                .into_iter()
                .find(|header| scalar.is_block && self.text[start..].starts_with(header))
                .map(String::from),
            comment: comment.into(),
            block_indent,
            indent: scalar.indent,
            is_in_flow: scalar.is_in_flow,
        };
        (start..end, spelling)
    }

    /// The replacements are in the order of their scalars. The new file is read back to see that it says what it should.
    pub fn rewrite(&self, replacements: &[Replacement]) -> Result<String> {
        let mut quoted = vec![false; replacements.len()];
        let mut text = self.spliced(replacements, &quoted);
        if !self.is_faithful(&text, replacements) {
            // A block takes in an indented comment that follows it, and some text cannot be a block at all.
            for (is_quoted, one) in quoted.iter_mut().zip(replacements.chunks(1)) {
                *is_quoted = !self.is_faithful(&self.spliced(one, &[false]), one);
            }
            text = self.spliced(replacements, &quoted);
        }
        if !self.is_faithful(&text, replacements) {
            return Err(Error::failed("The values cannot be replaced without a change to the rest of the file."));
        }
        Ok(if self.has_mark { MARK.to_owned() + &text } else { text })
    }

    fn spliced(&self, replacements: &[Replacement], quoted: &[bool]) -> String {
        let line_end = if self.text.contains("\r\n") { "\r\n" } else { "\n" };
        let mut text = String::new();
        let mut copied = 0;
        for (Replacement { index, text: content, earlier }, is_quoted) in replacements.iter().zip(quoted) {
            let scalar = &self.scalars[*index];
            let (span, present) = self.spelling(scalar);
            text += &self.text[copied..span.start];
            copied = span.end;
            if scalar.tag.is_none() {
                text += "!vault ";
            }
            let fits = |earlier: &&Spelling| {
                (earlier.indent, earlier.is_in_flow, &earlier.comment)
                    == (present.indent, present.is_in_flow, &present.comment)
            };
            let block_indent = earlier.iter().chain([&present]).find_map(|spelling| spelling.block_indent);
            let block_indent = block_indent.filter(|indent| *indent > present.indent).unwrap_or(present.indent + 2);
            text += &match earlier.as_ref().filter(fits).and_then(|earlier| earlier.source.clone()) {
                _ if *is_quoted => double_quoted(content) + &present.comment,
                Some(source) => source,
                None => spell(
                    content,
                    &present,
                    earlier.as_ref().and_then(|earlier| earlier.header.as_deref()),
                    block_indent,
                )
                .replace('\n', line_end),
            };
        }
        text + &self.text[copied..]
    }

    fn is_faithful(&self, text: &str, replacements: &[Replacement]) -> bool {
        let Ok(found) = yaml::scalars(text) else { return false };
        let mut replacements = replacements.iter().peekable();
        let is_same =
            |(index, (old, new)): (usize, (&Scalar, &Scalar))| match replacements.next_if(|next| next.index == index) {
                // A file's last line may have no end, and vault text needs none.
                Some(replacement) if churten_vault::is_encrypted(replacement.text.as_bytes()) => {
                    is_tagged(new) && new.text.trim_end() == replacement.text.trim_end()
                }
                Some(replacement) => is_tagged(new) && new.text == replacement.text,
                None => (&new.path, &new.tag, &new.text) == (&old.path, &old.tag, &old.text),
            };
        found.len() == self.scalars.len() && self.scalars.iter().zip(&found).enumerate().all(is_same)
    }
}

fn needs_escape(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

/// Single quotes where they will do, since a password often has a backslash.
fn spell(content: &str, place: &Spelling, header: Option<&str>, block_indent: usize) -> String {
    let comment = &place.comment;
    if !content.contains(needs_escape) {
        return format!("'{}'{comment}", content.replace('\'', "''"));
    }
    if place.is_in_flow || !content.contains('\n') || content.contains(|c| needs_escape(c) && !matches!(c, '\n' | '\t'))
    {
        return double_quoted(content) + comment;
    }
    let mut block = header.unwrap_or(if content.ends_with('\n') { "|" } else { "|-" }).to_owned() + comment;
    for line in content.lines() {
        let _ = write!(block, "\n{:indent$}{line}", "", indent = if line.is_empty() { 0 } else { block_indent });
    }
    block
}

fn double_quoted(content: &str) -> String {
    let escaped = content.chars().map(|character| match character {
        '"' | '\\' => format!("\\{character}"),
        '\n' => "\\n".into(),
        _ if needs_escape(character) => format!("\\u{:04x}", u32::from(character)),
        _ => character.into(),
    });
    format!("\"{}\"", escaped.collect::<String>())
}
