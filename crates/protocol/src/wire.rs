//! The binary form of a `Map`: a row of tokens, each encoded by `postcard`. Decoding trusts nothing: it allocates only
//! for bytes that have arrived, and bounds nesting and the number of values. No token can mark text as a template.

use std::io;

use churten_value::{MAX_DEPTH, MAX_ITEMS, Map, Value};
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub(crate) enum Token<'a> {
    None,
    Bool(bool),
    Int(i128),
    /// In decimal digits.
    BigInt(&'a str),
    Float(f64),
    Text(&'a str),
    Bytes(#[serde(serialize_with = "crate::fields::bytes::serialize")] &'a [u8]),
    /// This many values follow.
    List(usize),
    /// This many keys follow, each with its value.
    Map(usize),
}

pub(crate) fn invalid(what: impl Into<String>) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, what.into())
}

fn deeper(depth: usize) -> io::Result<usize> {
    churten_value::check_depth(depth + 1).map_err(|_| invalid(format!("a value nests deeper than {MAX_DEPTH}")))?;
    Ok(depth + 1)
}

pub(crate) fn write(item: &impl Serialize, out: &mut Vec<u8>) -> io::Result<()> {
    postcard::to_io(item, out).map(drop).map_err(io::Error::other)
}

pub(crate) fn write_map(entries: &Map, depth: usize, out: &mut Vec<u8>) -> io::Result<()> {
    write(&Token::Map(entries.len()), out)?;
    for (key, value) in entries.iter() {
        write_value(key, deeper(depth)?, out)?;
        write_value(value, deeper(depth)?, out)?;
    }
    Ok(())
}

fn write_value(value: &Value, depth: usize, out: &mut Vec<u8>) -> io::Result<()> {
    match value {
        Value::None => write(&Token::None, out),
        Value::Bool(flag) => write(&Token::Bool(*flag), out),
        Value::Int(number) => write(&Token::Int(*number), out),
        Value::BigInt(digits) => write(&Token::BigInt(digits.as_str()), out),
        Value::Float(number) => write(&Token::Float(*number), out),
        Value::Str(text) => write(&Token::Text(text), out),
        Value::Bytes(bytes) => write(&Token::Bytes(bytes), out),
        Value::List(items) | Value::Tuple(items) => {
            write(&Token::List(items.len()), out)?;
            items.iter().try_for_each(|item| write_value(item, deeper(depth)?, out))
        }
        Value::Map(entries) => write_map(entries, depth, out),
        Value::Object(object) => match object.resolve().map_err(io::Error::other)? {
            Some(value) => write_value(&value, deeper(depth)?, out),
            None => write(&Token::Text(&value.to_text()), out),
        },
    }
}

/// The part of a frame's body that has not been read.
pub(crate) struct Reader<'a> {
    rest: &'a [u8],
    value_count: usize,
}

impl<'a> Reader<'a> {
    pub fn new(body: &'a [u8]) -> Self {
        Self { rest: body, value_count: 0 }
    }

    pub fn is_at_end(&self) -> bool {
        self.rest.is_empty()
    }

    pub fn read<T: Deserialize<'a>>(&mut self) -> io::Result<T> {
        let (item, rest) =
            postcard::take_from_bytes(self.rest).map_err(|error| invalid(format!("a frame is malformed: {error}")))?;
        self.rest = rest;
        Ok(item)
    }

    pub fn read_map(&mut self) -> io::Result<Map> {
        match self.read()? {
            Token::Map(length) => self.read_entries(length, 0),
            _ => Err(invalid("a frame lacks its mapping")),
        }
    }

    fn count_values(&mut self, count: usize) -> io::Result<()> {
        self.value_count = self.value_count.saturating_add(count);
        if self.value_count > MAX_ITEMS {
            return Err(invalid(format!("a message has more than the limit of {MAX_ITEMS} values")));
        }
        Ok(())
    }

    fn read_entries(&mut self, length: usize, depth: usize) -> io::Result<Map> {
        self.count_values(length)?;
        (0..length).map(|_| Ok((self.read_value(deeper(depth)?)?, self.read_value(depth + 1)?))).collect()
    }

    fn read_value(&mut self, depth: usize) -> io::Result<Value> {
        Ok(match self.read()? {
            Token::None => Value::None,
            Token::Bool(flag) => Value::Bool(flag),
            Token::Int(number) => Value::Int(number),
            Token::BigInt(digits) => {
                Value::from_digits(digits, 10).ok_or_else(|| invalid("an integer is malformed"))?
            }
            Token::Float(number) => Value::Float(number),
            Token::Text(text) => Value::Str(text.into()),
            Token::Bytes(bytes) => Value::Bytes(bytes.into()),
            Token::List(length) => {
                self.count_values(length)?;
                (0..length).map(|_| self.read_value(deeper(depth)?)).collect::<io::Result<_>>()?
            }
            Token::Map(length) => Value::Map(self.read_entries(length, depth)?),
        })
    }
}
