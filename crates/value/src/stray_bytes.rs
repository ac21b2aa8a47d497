//! Text that holds bytes which are not UTF-8, as Python's `surrogateescape` makes it.
//! Such text must leave the program through [`encode`], or be refused with [`refuse`].

use crate::{Error, Result, Value};

/// A stray byte is held as the private-use character at this offset plus the byte.
const OFFSET: u32 = 0x10_ff00;

/// Any bytes as text, from which [`encode`] gives the same bytes back.
pub fn decode(bytes: &[u8]) -> String {
    let held = |byte: &u8| char::from_u32(OFFSET + u32::from(*byte));
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        for c in chunk.valid().chars() {
            match byte_of(c) {
                Some(_) => text.extend(c.encode_utf8(&mut [0; 4]).as_bytes().iter().filter_map(held)),
                None => text.push(c),
            }
        }
        text.extend(chunk.invalid().iter().filter_map(held));
    }
    text
}

pub fn encode(text: &str) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(text.len());
    for c in text.chars() {
        match byte_of(c) {
            Some(byte) => bytes.push(byte),
            None => bytes.extend(c.encode_utf8(&mut [0; 4]).as_bytes()),
        }
    }
    bytes
}

/// The stray byte that a character stands for.
pub fn byte_of(c: char) -> Option<u8> {
    let byte = u8::try_from(u32::from(c).checked_sub(OFFSET)?).ok()?;
    if byte.is_ascii() { None } else { Some(byte) }
}

/// The character for the stray byte that Python writes as this surrogate.
pub(crate) fn from_surrogate(code: u32) -> Option<char> {
    if (0xdc80..=0xdcff).contains(&code) { char::from_u32(OFFSET + (code & 0xff)) } else { None }
}

/// Fails if the text has a stray byte.
pub fn refuse(text: &str) -> Result<()> {
    if text.is_ascii() {
        return Ok(());
    }
    let Some(byte) = text.chars().find_map(byte_of) else { return Ok(()) };
    Err(Error::failed(format!("The text has the byte {byte:#04x}, which is invalid UTF8."))
        .with_help("Save the file that it came from as UTF-8, or give the lookup that read it an `encoding`."))
}

/// Fails if any text within the value has a stray byte.
pub fn refuse_in(value: &Value) -> Result<()> {
    match value {
        Value::Str(text) => refuse(text),
        Value::List(items) | Value::Tuple(items) => items.iter().try_for_each(refuse_in),
        Value::Map(entries) => entries.iter().flat_map(|(key, value)| [key, value]).try_for_each(refuse_in),
        _ => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_bytes_survive() {
        let bytes = [b"caf\xe9 \xff".as_slice(), "é\u{10ffe9}".as_bytes()].concat();
        assert_eq!(encode(&decode(&bytes)), bytes);
    }
}
