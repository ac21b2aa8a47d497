//! The delimiters and white-space rules that a template is read with, and the `#jinja2:` header that changes them.

use churten_value::{Error, Result, Str, Value, literal};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Syntax {
    pub block: (Str, Str),
    pub variable: (Str, Str),
    pub comment: (Str, Str),
    pub line_statement: Option<Str>,
    pub line_comment: Option<Str>,
    pub trim_blocks: bool,
    pub lstrip_blocks: bool,
    pub newline: Str,
    pub keep_trailing_newline: bool,
    /// A backslash in a string between `{{` and `}}` is itself, since YAML has already read the escapes.
    pub literal_backslashes: bool,
    /// A header's switches take any value for its truth, and its unknown options are passed over.
    pub lenient_header: bool,
}

impl Default for Syntax {
    fn default() -> Self {
        Self {
            block: ("{%".into(), "%}".into()),
            variable: ("{{".into(), "}}".into()),
            comment: ("{#".into(), "#}".into()),
            line_statement: None,
            line_comment: None,
            trim_blocks: true,
            lstrip_blocks: false,
            newline: "\n".into(),
            keep_trailing_newline: false,
            literal_backslashes: false,
            lenient_header: false,
        }
    }
}

const HEADER: &str = "#jinja2:";

impl Syntax {
    /// Sets an option by Jinja's name for it.
    pub fn set(&mut self, name: &str, value: &Value) -> Result<()> {
        let wrong = |wanted: &str| Error::failed(format!("'{name}' must be {wanted}, not {}.", value.repr()));
        let text = || value.as_text().filter(|text| !text.is_empty()).cloned().ok_or_else(|| wrong("a string"));
        let is_lenient = self.lenient_header;
        let flag =
            || if is_lenient { Ok(value.is_truthy()) } else { value.as_bool().ok_or_else(|| wrong("True or False")) };
        let prefix = || (!value.is_none()).then(text).transpose();
        match name {
            "block_start_string" => self.block.0 = text()?,
            "block_end_string" => self.block.1 = text()?,
            "variable_start_string" => self.variable.0 = text()?,
            "variable_end_string" => self.variable.1 = text()?,
            "comment_start_string" => self.comment.0 = text()?,
            "comment_end_string" => self.comment.1 = text()?,
            "line_statement_prefix" => self.line_statement = prefix()?,
            "line_comment_prefix" => self.line_comment = prefix()?,
            "trim_blocks" => self.trim_blocks = flag()?,
            "lstrip_blocks" => self.lstrip_blocks = flag()?,
            "keep_trailing_newline" => self.keep_trailing_newline = flag()?,
            "newline_sequence" if matches!(value.as_str(), Some("\n" | "\r" | "\r\n")) => self.newline = text()?,
            "newline_sequence" => return Err(wrong(r"one of \n, \r and \r\n")),
            _ if is_lenient => {}
            _ => return Err(Error::failed(format!("Invalid '{HEADER}' override key '{name}'."))),
        }
        Ok(())
    }

    /// Whether the text has a header or an opening delimiter.
    pub fn could_be_template(&self, text: &str) -> bool {
        text.starts_with(HEADER) || self.has_delimiter(text)
    }

    /// Whether the text has an opening delimiter, as its own header defines them. One with a faulty header counts.
    pub fn has_delimiter_after_header(&self, text: &str) -> bool {
        let mut syntax = self.clone();
        syntax.read_header(text).map_or(true, |rest| syntax.has_delimiter(rest))
    }

    fn has_delimiter(&self, text: &str) -> bool {
        [&self.block, &self.variable, &self.comment].iter().any(|pair| text.contains(&*pair.0))
    }

    /// Applies the text's header, if it has one, and returns what follows it.
    pub(crate) fn read_header<'a>(&mut self, text: &'a str) -> Result<&'a str> {
        let Some(header) = text.strip_prefix(HEADER) else { return Ok(text) };
        let (line, rest) = header
            .split_once('\n')
            .ok_or_else(|| Error::failed(format!("Missing newline after '{HEADER}' override.")))?;
        for pair in line.split(',') {
            let (name, value) = pair.split_once(':').ok_or_else(|| {
                Error::failed(format!("Missing key-value separator `:` in '{HEADER}' override pair '{}'.", pair.trim()))
            })?;
            let value = literal::parse(value.trim()).ok_or_else(|| {
                Error::failed(format!("'{}' in the '{HEADER}' header is not a Python literal.", value.trim()))
            })?;
            self.set(name.trim(), &value)?;
        }
        Ok(rest)
    }

    pub(crate) fn check(&self) -> Result<()> {
        if self.block.0 == self.variable.0 || self.block.0 == self.comment.0 || self.variable.0 == self.comment.0 {
            return Err(Error::failed("Block, variable and comment start strings must be different."));
        }
        Ok(())
    }
}
