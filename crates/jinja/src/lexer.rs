//! Cuts a template into tokens. White-space control, comments and `raw` blocks end here.

use std::fmt;

use churten_value::{MAX_DIGITS, Str, Value, literal};

use crate::Syntax;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Token {
    Data(Str),
    PrintStart,
    PrintEnd,
    BlockStart,
    BlockEnd,
    Name(Str),
    Text(Str),
    Number(Value),
    Symbol(&'static str),
    End,
}

impl fmt::Display for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Data(_) => "template data / text",
            Self::PrintStart => "begin of print statement",
            Self::PrintEnd => "end of print statement",
            Self::BlockStart => "begin of statement block",
            Self::BlockEnd => "end of statement block",
            Self::Name(name) => name,
            Self::Text(_) => "string",
            Self::Number(Value::Float(_)) => "float",
            Self::Number(_) => "integer",
            Self::Symbol(symbol) => symbol,
            Self::End => "end of template",
        })
    }
}

/// What is wrong with a template's text, and on which line.
#[derive(Debug)]
pub(crate) struct SyntaxError {
    pub message: String,
    pub line: u32,
}

pub(crate) type Parsed<T> = Result<T, SyntaxError>;

const SYMBOLS: [&str; 26] = [
    "**", "//", "==", "!=", ">=", "<=", "+", "-", "/", "*", "%", "~", "[", "]", "(", ")", "{", "}", ">", "<", "=", ".",
    ":", "|", ",", ";",
];

#[derive(Clone, Copy, PartialEq)]
enum Tag {
    Print,
    Block,
    Comment,
    LineStatement,
    LineComment,
    /// A bare expression, which runs to the end of the text.
    Bare,
}

struct Lexer<'a> {
    text: &'a str,
    at: usize,
    line: u32,
    syntax: &'a Syntax,
    tokens: Vec<(Token, u32)>,
}

pub(crate) fn template(text: &str, syntax: &Syntax) -> Parsed<Vec<(Token, u32)>> {
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let text = text.strip_suffix('\n').filter(|_| !syntax.keep_trailing_newline).unwrap_or(&text);
    let mut lexer = Lexer { text, at: 0, line: 1, syntax, tokens: Vec::new() };
    while let Some((start, length, tag)) = lexer.next_tag() {
        let sign = text[start + length..].chars().next().filter(|c| matches!(c, '-' | '+'));
        lexer.data(start, sign, tag != Tag::Print);
        lexer.advance(length + usize::from(sign.is_some()));
        match tag {
            Tag::Comment => lexer.comment()?,
            Tag::LineComment => lexer.advance(lexer.rest().find('\n').unwrap_or(lexer.rest().len())),
            Tag::Block if lexer.raw()? => {}
            _ => {
                lexer.push(if tag == Tag::Print { Token::PrintStart } else { Token::BlockStart });
                lexer.code(tag)?;
            }
        }
    }
    lexer.data(text.len(), None, false);
    lexer.push(Token::End);
    Ok(lexer.tokens)
}

pub(crate) fn expression(text: &str) -> Parsed<Vec<(Token, u32)>> {
    let mut lexer = Lexer { text, at: 0, line: 1, syntax: &Syntax::default(), tokens: Vec::new() };
    lexer.code(Tag::Bare)?;
    lexer.push(Token::End);
    Ok(lexer.tokens)
}

impl<'a> Lexer<'a> {
    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn advance(&mut self, length: usize) {
        self.line += self.rest()[..length].bytes().filter(|byte| *byte == b'\n').count() as u32;
        self.at += length;
    }

    fn skip_space(&mut self) {
        self.advance(self.rest().len() - self.rest().trim_start().len());
    }

    fn push(&mut self, token: Token) {
        self.tokens.push((token, self.line));
    }

    fn fail<T>(&self, message: impl Into<String>) -> Parsed<T> {
        Err(SyntaxError { message: message.into(), line: self.line })
    }

    fn starts_line(&self, at: usize) -> bool {
        at == 0 || self.text.as_bytes()[at - 1] == b'\n'
    }

    /// Where the next tag starts, and the length of its delimiter. The longest delimiter wins.
    fn next_tag(&self) -> Option<(usize, usize, Tag)> {
        let syntax = self.syntax;
        let delimiters = [
            (Some(&syntax.variable.0), Tag::Print),
            (Some(&syntax.block.0), Tag::Block),
            (Some(&syntax.comment.0), Tag::Comment),
            (syntax.line_statement.as_ref(), Tag::LineStatement),
            (syntax.line_comment.as_ref(), Tag::LineComment),
        ];
        let bytes = self.text.as_bytes();
        (self.at..bytes.len()).find_map(|at| {
            let found = delimiters.iter().filter_map(|(delimiter, tag)| {
                let delimiter = delimiter.filter(|delimiter| bytes[at..].starts_with(delimiter.as_bytes()))?;
                let mut start = at;
                if matches!(tag, Tag::LineStatement | Tag::LineComment) {
                    start = self.at + self.text[self.at..at].trim_end_matches([' ', '\t']).len();
                }
                (*tag != Tag::LineStatement || self.starts_line(start)).then_some((start, delimiter.len(), *tag))
            });
            found.max_by_key(|(_, length, _)| *length).map(|(start, length, tag)| (start, at - start + length, tag))
        })
    }

    /// Takes the text up to a tag, without the white space that the tag strips.
    fn data(&mut self, end: usize, sign: Option<char>, is_block: bool) {
        let mut data = &self.text[self.at..end];
        if sign == Some('-') {
            data = data.trim_end();
        } else if sign.is_none() && is_block && self.syntax.lstrip_blocks {
            let line = data.rfind('\n').map_or(0, |at| at + 1);
            if self.starts_line(self.at + line) && data[line..].trim().is_empty() {
                data = &data[..line];
            }
        }
        if !data.is_empty() {
            self.push(Token::Data(data.replace('\n', &self.syntax.newline).into()));
        }
        self.advance(end - self.at);
    }

    /// Takes a closing delimiter, if one comes next, with the white space that it strips.
    fn close(&mut self, delimiter: &str, is_block: bool) -> bool {
        let rest = self.rest();
        let signed = |sign: char| rest.strip_prefix(sign).is_some_and(|rest| rest.starts_with(delimiter));
        if signed('-') {
            self.advance(delimiter.len() + 1);
            self.skip_space();
        } else if is_block && signed('+') {
            self.advance(delimiter.len() + 1);
        } else if let Some(after) = rest.strip_prefix(delimiter) {
            self.advance(delimiter.len() + usize::from(is_block && self.syntax.trim_blocks && after.starts_with('\n')));
        } else {
            return false;
        }
        true
    }

    fn comment(&mut self) -> Parsed<()> {
        let delimiter = &self.syntax.comment.1;
        let Some(end) = self.rest().find(&**delimiter) else { return self.fail("Missing end of comment tag") };
        self.advance(end - usize::from(self.rest()[..end].ends_with(['-', '+'])));
        self.close(delimiter, true);
        Ok(())
    }

    /// What follows `word` at the start of the text, if the block ends there.
    fn lone_word(&self, text: &'a str, word: &str) -> Option<&'a str> {
        let after = text.trim_start().strip_prefix(word)?.trim_start();
        let end = &*self.syntax.block.1;
        (after.starts_with(end) || after.strip_prefix(['-', '+'])?.starts_with(end)).then_some(after)
    }

    fn raw(&mut self) -> Parsed<bool> {
        let (open, close) = &self.syntax.block;
        let Some(after) = self.lone_word(self.rest(), "raw") else { return Ok(false) };
        self.advance(self.rest().len() - after.len());
        if !self.close(close, false) {
            return self.fail("unexpected '+'");
        }
        for (offset, _) in self.rest().char_indices() {
            let Some(inside) = self.rest()[offset..].strip_prefix(&**open) else { continue };
            let sign = inside.chars().next().filter(|c| matches!(c, '-' | '+'));
            if let Some(after) = self.lone_word(&inside[usize::from(sign.is_some())..], "endraw") {
                self.data(self.at + offset, sign, true);
                self.advance(self.rest().len() - after.len());
                self.close(close, true);
                return Ok(true);
            }
        }
        self.fail("Missing end of raw directive")
    }

    fn ends(&mut self, tag: Tag) -> bool {
        let syntax = self.syntax;
        match tag {
            Tag::Print => self.close(&syntax.variable.1, false),
            Tag::Block => self.close(&syntax.block.1, true),
            Tag::LineStatement => {
                let rest = self.rest();
                let space = &rest[..rest.len() - rest.trim_start().len()];
                let end = if space == rest { Some(rest.len()) } else { space.rfind('\n').map(|at| at + 1) };
                end.map(|end| self.advance(end)).is_some()
            }
            _ => false,
        }
    }

    /// The tokens inside a tag. A closing delimiter does not count inside brackets.
    fn code(&mut self, tag: Tag) -> Parsed<()> {
        let mut closers = Vec::new();
        loop {
            let line = self.line;
            if closers.is_empty() && self.ends(tag) {
                self.tokens.push((if tag == Tag::Print { Token::PrintEnd } else { Token::BlockEnd }, line));
                return Ok(());
            }
            let rest = self.rest();
            let Some(first) = rest.chars().next() else { return Ok(()) };
            if first.is_whitespace() {
                self.skip_space();
            } else if first.is_ascii_digit() {
                self.number()?;
            } else if first.is_alphabetic() || first == '_' {
                let length = rest.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(rest.len());
                self.push(Token::Name(rest[..length].into()));
                self.advance(length);
            } else if matches!(first, '\'' | '"') {
                self.string(first, tag == Tag::Print && self.syntax.literal_backslashes)?;
            } else if let Some(symbol) = SYMBOLS.into_iter().find(|symbol| rest.starts_with(symbol)) {
                match first {
                    '(' => closers.push(')'),
                    '[' => closers.push(']'),
                    '{' => closers.push('}'),
                    ')' | ']' | '}' => match closers.pop() {
                        None => return self.fail(format!("unexpected '{first}'")),
                        Some(due) if due != first => {
                            return self.fail(format!("unexpected '{first}', expected '{due}'"));
                        }
                        Some(_) => {}
                    },
                    _ => {}
                }
                self.push(Token::Symbol(symbol));
                self.advance(symbol.len());
            } else {
                return self.fail(format!("unexpected char {} at {}", Value::from(first.to_string()).repr(), self.at));
            }
        }
    }

    fn number(&mut self) -> Parsed<()> {
        let rest = self.rest();
        let bytes = rest.as_bytes();
        let digits = |mut at: usize, radix: u32| loop {
            let next = at + usize::from(bytes.get(at) == Some(&b'_'));
            if !bytes.get(next).is_some_and(|byte| char::from(*byte).is_digit(radix)) {
                break at;
            }
            at = next + 1;
        };
        let is_digit = |at: usize| bytes.get(at).is_some_and(u8::is_ascii_digit);
        let whole = match bytes {
            [b'0', b'x' | b'X', ..] => digits(2, 16),
            [b'0', b'o' | b'O', ..] => digits(2, 8),
            [b'0', b'b' | b'B', ..] => digits(2, 2),
            _ => digits(0, 10),
        };
        let mut end = whole;
        // After a dot the digits are an index, as in `item.1.0`.
        if !self.text[..self.at].ends_with('.') {
            if bytes.get(end) == Some(&b'.') && is_digit(end + 1) {
                end = digits(end + 1, 10);
            }
            let exponent = end + 1 + usize::from(matches!(bytes.get(end + 1), Some(b'+' | b'-')));
            if matches!(bytes.get(end), Some(b'e' | b'E')) && is_digit(exponent) {
                end = digits(exponent, 10);
            }
        }
        let text = &rest[..end];
        let value = if end > whole { literal::float(text).map(Value::Float) } else { literal::any_integer(text, 0) };
        let Some(value) = value else {
            return self
                .fail(format!("'{text}' is not a number: it has a leading zero, or more than {MAX_DIGITS} digits"));
        };
        self.push(Token::Number(value));
        self.advance(end);
        Ok(())
    }

    fn string(&mut self, quote: char, literal_backslashes: bool) -> Parsed<()> {
        let inside = &self.rest()[1..];
        let mut escaped = false;
        let end = inside.find(|c| {
            let ends = c == quote && !escaped;
            escaped = c == '\\' && !escaped;
            ends
        });
        let Some(end) = end else {
            return self.fail(format!("unexpected char {quote:?} at {}: the string never ends", self.at));
        };
        let text = inside[..end].replace('\n', &self.syntax.newline);
        let Some(text) = (if literal_backslashes { Some(text) } else { literal::unescape(&text) }) else {
            return self.fail("a string has an invalid escape");
        };
        self.push(Token::Text(text.into()));
        self.advance(end + 2);
        Ok(())
    }
}
