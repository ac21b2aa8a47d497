//! JSON as Python's `json` module reads and writes it, `NaN` and `Infinity` included.
//! Strings that are read are never trusted.

use std::fmt::Write;

use crate::date::{DateTime, TimeOfDay};
use crate::{Error, MAX_DEPTH, MAX_DIGITS, Map, Result, Value, float_repr, stray_bytes};

pub fn parse(text: &str) -> Result<Value> {
    parse_with(text, true)
}

/// Unless `strict`, a string may hold control characters as they are.
pub fn parse_with(text: &str, strict: bool) -> Result<Value> {
    Reader::new(text, strict).whole()
}

/// The value that the text starts with, and the number of bytes that it takes up.
pub fn parse_prefix(text: &str) -> Result<(Value, usize)> {
    let mut reader = Reader::new(text, true);
    let value = reader.value(0)?;
    Ok((value, reader.at))
}

struct Reader<'a> {
    text: &'a str,
    at: usize,
    strict: bool,
}

impl<'a> Reader<'a> {
    fn new(text: &'a str, strict: bool) -> Self {
        Self { text, at: if text.starts_with('\u{feff}') { 3 } else { 0 }, strict }
    }

    fn whole(mut self) -> Result<Value> {
        let value = self.value(0)?;
        if self.peek().is_some() { Err(self.error("Extra data")) } else { Ok(value) }
    }

    fn error(&self, problem: &str) -> Error {
        let before = self.text.get(..self.at).unwrap_or(self.text);
        let line = before.matches('\n').count() + 1;
        let column = before.chars().rev().take_while(|c| *c != '\n').count() + 1;
        Error::parse(format!("{problem}: line {line} column {column} (char {})", before.chars().count()))
    }

    /// The next byte that is not white space.
    fn peek(&mut self) -> Option<u8> {
        let bytes = self.text.as_bytes();
        while matches!(bytes.get(self.at), Some(b' ' | b'\t' | b'\n' | b'\r')) {
            self.at += 1;
        }
        bytes.get(self.at).copied()
    }

    fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == Some(byte);
        self.at += usize::from(found);
        found
    }

    fn value(&mut self, depth: usize) -> Result<Value> {
        if depth > MAX_DEPTH {
            return Err(self.error(&format!("Nested deeper than the limit of {MAX_DEPTH} levels")));
        }
        match self.peek() {
            Some(b'"') => self.string(),
            Some(b'[') => self.array(depth),
            Some(b'{') => self.object(depth),
            _ => self.word_or_number(),
        }
    }

    fn array(&mut self, depth: usize) -> Result<Value> {
        self.at += 1;
        let mut items = Vec::new();
        while !self.eat(b']') {
            if !items.is_empty() && !self.eat(b',') {
                return Err(self.error("Expecting ',' delimiter"));
            }
            items.push(self.value(depth + 1)?);
        }
        Ok(Value::List(items.into()))
    }

    fn object(&mut self, depth: usize) -> Result<Value> {
        self.at += 1;
        let mut entries = Vec::new();
        while !self.eat(b'}') {
            if !entries.is_empty() && !self.eat(b',') {
                return Err(self.error("Expecting ',' delimiter"));
            }
            if self.peek() != Some(b'"') {
                return Err(self.error("Expecting property name enclosed in double quotes"));
            }
            let key = self.string()?;
            if !self.eat(b':') {
                return Err(self.error("Expecting ':' delimiter"));
            }
            entries.push((key, self.value(depth + 1)?));
        }
        Ok(Value::Map(entries.into_iter().collect()))
    }

    fn word_or_number(&mut self) -> Result<Value> {
        let rest = &self.text[self.at..];
        let words = [
            ("true", Value::Bool(true)),
            ("false", Value::Bool(false)),
            ("null", Value::None),
            ("NaN", Value::Float(f64::NAN)),
            ("Infinity", Value::Float(f64::INFINITY)),
            ("-Infinity", Value::Float(f64::NEG_INFINITY)),
        ];
        if let Some((word, value)) = words.into_iter().find(|(word, _)| rest.starts_with(word)) {
            self.at += word.len();
            return Ok(value);
        }
        let bytes = rest.as_bytes();
        let digits = |from: usize| bytes.iter().skip(from).take_while(|byte| byte.is_ascii_digit()).count();
        let sign = usize::from(rest.starts_with('-'));
        if digits(sign) == 0 {
            return Err(self.error("Expecting value"));
        }
        let whole = sign + if bytes[sign] == b'0' { 1 } else { digits(sign) };
        let mut end = whole;
        if bytes.get(end) == Some(&b'.') && digits(end + 1) > 0 {
            end += 1 + digits(end + 1);
        }
        if matches!(bytes.get(end), Some(b'e' | b'E')) {
            let start = end + 1 + usize::from(matches!(bytes.get(end + 1), Some(b'+' | b'-')));
            if digits(start) > 0 {
                end = start + digits(start);
            }
        }
        let number = &rest[..end];
        let value = if end == whole { Value::from_digits(number, 10) } else { number.parse().ok().map(Value::Float) };
        let value =
            value.ok_or_else(|| self.error(&format!("Integer is longer than the limit of {MAX_DIGITS} digits")))?;
        self.at += end;
        Ok(value)
    }

    fn string(&mut self) -> Result<Value> {
        let start = self.at;
        self.at += 1;
        let mut out = String::new();
        loop {
            let rest = &self.text[self.at..];
            let Some(stop) = rest.bytes().position(|byte| matches!(byte, b'"' | b'\\') || byte < 0x20 && self.strict)
            else {
                self.at = start;
                return Err(self.error("Unterminated string starting at"));
            };
            self.at += stop;
            match rest.as_bytes()[stop] {
                b'"' => {
                    self.at += 1;
                    return Ok(if out.is_empty() { rest[..stop].into() } else { (out + &rest[..stop]).into() });
                }
                b'\\' => {
                    out.push_str(&rest[..stop]);
                    out.push(self.escape()?);
                }
                _ => return Err(self.error("Invalid control character at")),
            }
        }
    }

    fn escape(&mut self) -> Result<char> {
        let simple = match self.text.as_bytes().get(self.at + 1) {
            Some(byte @ (b'"' | b'\\' | b'/')) => char::from(*byte),
            Some(b'b') => '\x08',
            Some(b'f') => '\x0c',
            Some(b'n') => '\n',
            Some(b'r') => '\r',
            Some(b't') => '\t',
            Some(b'u') => {
                let mut code = self.code_unit().ok_or_else(|| self.error("Invalid \\uXXXX escape"))?;
                self.at += 6;
                if let (0xd800..0xdc00, Some(low @ 0xdc00..0xe000)) = (code, self.code_unit()) {
                    code = 0x10000 + ((code - 0xd800) << 10) + (low - 0xdc00);
                    self.at += 6;
                }
                return Ok(char::from_u32(code)
                    .or(stray_bytes::from_surrogate(code))
                    .unwrap_or(char::REPLACEMENT_CHARACTER));
            }
            _ => return Err(self.error("Invalid \\escape")),
        };
        self.at += 2;
        Ok(simple)
    }

    fn code_unit(&self) -> Option<u32> {
        let digits = self.text.get(self.at..self.at + 6)?.strip_prefix("\\u")?;
        digits.chars().try_fold(0, |code, digit| Some(code * 16 + digit.to_digit(16)?))
    }
}

/// The arguments of Python's `json.dumps`, with its defaults.
#[derive(Clone, Debug)]
pub struct Style {
    pub indent: Option<usize>,
    /// What one level of indentation repeats `indent` times.
    pub indent_unit: String,
    pub sort_keys: bool,
    /// Sort numeric keys as numbers, as plain Python does. Ansible makes text of every key first.
    pub sort_numbers_by_value: bool,
    pub ensure_ascii: bool,
    pub allow_nan: bool,
    /// What goes between items, and between a key and its value.
    pub separators: Option<(String, String)>,
    /// Write vaulted text as `{"__ansible_vault": CIPHERTEXT}` and leave it encrypted.
    pub keep_vaulted: bool,
}

impl Default for Style {
    fn default() -> Self {
        Self {
            indent: None,
            indent_unit: " ".into(),
            sort_keys: false,
            sort_numbers_by_value: false,
            ensure_ascii: true,
            allow_nan: true,
            separators: None,
            keep_vaulted: false,
        }
    }
}

pub fn to_string(value: &Value, style: &Style) -> Result<String> {
    let (comma, colon) = match &style.separators {
        Some((comma, colon)) => (comma.as_str(), colon.as_str()),
        None => (if style.indent.is_some() { "," } else { ", " }, ": "),
    };
    let mut writer = Writer { out: String::new(), style, comma, colon };
    writer.value(value, 0)?;
    Ok(writer.out)
}

struct Writer<'a> {
    out: String,
    style: &'a Style,
    comma: &'a str,
    colon: &'a str,
}

impl Writer<'_> {
    fn value(&mut self, value: &Value, depth: usize) -> Result<()> {
        crate::check_depth(depth)?;
        crate::check_size(self.out.len())?;
        match value {
            Value::None => self.out.push_str("null"),
            Value::Bool(flag) => self.out.push_str(if *flag { "true" } else { "false" }),
            Value::Int(number) => self.out.push_str(&number.to_string()),
            Value::BigInt(digits) => self.out.push_str(digits.as_str()),
            Value::Float(number) => self.float(*number)?,
            Value::Str(text) => self.string(text),
            Value::Bytes(bytes) => self.string(&String::from_utf8_lossy(bytes)),
            Value::List(items) | Value::Tuple(items) => {
                self.out.push('[');
                for (at, item) in items.iter().enumerate() {
                    self.separate(at, depth + 1);
                    self.value(item, depth + 1)?;
                }
                self.close(']', items.is_empty(), depth);
            }
            Value::Map(entries) => self.map(entries, depth)?,
            Value::Object(object) => {
                if let Some(ciphertext) = object.ciphertext().filter(|_| self.style.keep_vaulted) {
                    return self.map(&crate::map! { "__ansible_vault" => ciphertext }, depth);
                }
                match (value.downcast::<DateTime>(), object.resolve()?) {
                    (Some(date), _) => self.string(&date.iso('T')),
                    (None, Some(resolved)) => self.value(&resolved, depth)?,
                    (None, None) if value.downcast::<TimeOfDay>().is_some() => self.string(&value.to_text()),
                    (None, None) => {
                        let name = object.type_name();
                        return Err(Error::failed(format!("Object of type '{name}' is not JSON serializable.")));
                    }
                }
            }
        }
        Ok(())
    }

    fn map(&mut self, entries: &Map, depth: usize) -> Result<()> {
        let is_scalar = |key: &Value| key.is_none() || key.as_f64().is_some();
        if !self.style.sort_numbers_by_value && entries.keys().any(is_scalar) {
            let mut by_text = Map::new();
            for (key, value) in entries {
                let key = if is_scalar(key) { to_string(key, self.style)?.into() } else { key.clone() };
                by_text.insert(key, value);
            }
            return self.map(&by_text, depth);
        }
        let mut pairs: Vec<_> = entries.iter().collect();
        if self.style.sort_keys {
            pairs.sort_by(|a, b| a.0.key_order(b.0));
        }
        self.out.push('{');
        for (at, (key, value)) in pairs.into_iter().enumerate() {
            self.separate(at, depth + 1);
            match key {
                Value::Str(_) | Value::Bytes(_) | Value::Object(_) => self.value(key, depth)?,
                Value::List(_) | Value::Tuple(_) | Value::Map(_) => {
                    let name = key.type_name();
                    return Err(Error::failed(format!("keys must be str, int, float, bool or None, not {name}")));
                }
                _ => {
                    self.out.push('"');
                    self.value(key, depth)?;
                    self.out.push('"');
                }
            }
            self.out.push_str(self.colon);
            self.value(value, depth + 1)?;
        }
        self.close('}', entries.is_empty(), depth);
        Ok(())
    }

    fn separate(&mut self, at: usize, depth: usize) {
        if at > 0 {
            self.out.push_str(self.comma);
        }
        self.new_line(depth);
    }

    fn close(&mut self, bracket: char, empty: bool, depth: usize) {
        if !empty {
            self.new_line(depth);
        }
        self.out.push(bracket);
    }

    fn new_line(&mut self, depth: usize) {
        if let Some(indent) = self.style.indent {
            self.out.push('\n');
            self.out.extend(std::iter::repeat_n(self.style.indent_unit.as_str(), indent * depth));
        }
    }

    fn float(&mut self, number: f64) -> Result<()> {
        if !number.is_finite() && !self.style.allow_nan {
            return Err(Error::failed("Out of range float values are not JSON compliant"));
        }
        self.out.push_str(&float_repr(number).replace("nan", "NaN").replace("inf", "Infinity"));
        Ok(())
    }

    fn string(&mut self, text: &str) {
        self.out.push('"');
        for c in text.chars() {
            match c {
                '"' => self.out.push_str("\\\""),
                '\\' => self.out.push_str("\\\\"),
                '\n' => self.out.push_str("\\n"),
                '\r' => self.out.push_str("\\r"),
                '\t' => self.out.push_str("\\t"),
                '\x08' => self.out.push_str("\\b"),
                '\x0c' => self.out.push_str("\\f"),
                ' '..='~' => self.out.push(c),
                '\x7f'.. if !self.style.ensure_ascii => self.out.push(c),
                _ if stray_bytes::byte_of(c).is_some() => {
                    let _ = write!(self.out, "\\udc{:02x}", u32::from(c) & 0xff);
                }
                _ => {
                    for unit in c.encode_utf16(&mut [0; 2]) {
                        let _ = write!(self.out, "\\u{unit:04x}");
                    }
                }
            }
        }
        self.out.push('"');
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_and_writes_as_python_does() {
        for (text, expected) in [
            (r#"{"b":[1,2.50,1e3,null],"a":true}"#, r#"{"b": [1, 2.5, 1000.0, null], "a": true}"#),
            ("\u{feff} [NaN, -Infinity, -0]\r\n", "[NaN, -Infinity, 0]"),
            (r#""é\ud83d\ude00\/\n""#, r#""\u00e9\ud83d\ude00/\n""#),
            ("[1,]", "Expecting value: line 1 column 4 (char 3)"),
            ("{\n'a': 1}", "Expecting property name enclosed in double quotes: line 2 column 1 (char 2)"),
            ("01", "Extra data: line 1 column 2 (char 1)"),
        ] {
            let written = parse(text).and_then(|value| to_string(&value, &Style::default()));
            assert_eq!(written.unwrap_or_else(|error| error.to_string()), expected);
        }
    }

    #[test]
    fn refuses_deep_nesting() {
        assert!(parse(&"[".repeat(100_000)).unwrap_err().to_string().contains("limit"));
    }
}
