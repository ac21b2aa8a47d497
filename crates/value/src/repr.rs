//! Python's `str()` and `repr()`.

use std::fmt::{self, Write};

use crate::Value;
use crate::stray_bytes;

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Str(text) => f.write_str(text),
            Self::Object(object) => object.display(f),
            other => Repr(other).fmt(f),
        }
    }
}

impl Value {
    pub fn repr(&self) -> String {
        Repr(self).to_string()
    }
}

struct Repr<'a>(&'a Value);

impl fmt::Display for Repr<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let items = |f: &mut fmt::Formatter<'_>, open: &str, items: &[Value], close: &str| {
            f.write_str(open)?;
            for (at, item) in items.iter().enumerate() {
                write!(f, "{}{}", if at > 0 { ", " } else { "" }, Repr(item))?;
            }
            f.write_str(close)
        };
        match self.0 {
            Value::None => f.write_str("None"),
            Value::Bool(flag) => f.write_str(if *flag { "True" } else { "False" }),
            Value::Int(number) => write!(f, "{number}"),
            Value::BigInt(digits) => f.write_str(digits.as_str()),
            Value::Float(number) => f.write_str(&float_repr(*number)),
            Value::Str(text) => quote(f, text, is_printable),
            Value::Bytes(bytes) => {
                f.write_char('b')?;
                quote(f, &bytes.iter().map(|byte| char::from(*byte)).collect::<String>(), |c| matches!(c, ' '..='~'))
            }
            Value::List(list) => items(f, "[", list, "]"),
            Value::Tuple(list) => items(f, "(", list, if list.len() == 1 { ",)" } else { ")" }),
            Value::Map(entries) => {
                f.write_char('{')?;
                for (at, (key, value)) in entries.iter().enumerate() {
                    write!(f, "{}{}: {}", if at > 0 { ", " } else { "" }, Repr(key), Repr(value))?;
                }
                f.write_char('}')
            }
            Value::Object(object) => object.repr(f),
        }
    }
}

fn is_printable(c: char) -> bool {
    let invisible = matches!(c, '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{206f}');
    let private = matches!(c, '\u{e000}'..='\u{f8ff}' | '\u{feff}' | '\u{f0000}'..);
    c == ' ' || !(c.is_control() || c.is_whitespace() || invisible || private)
}

fn quote(f: &mut fmt::Formatter<'_>, text: &str, printable: fn(char) -> bool) -> fmt::Result {
    let mark = if text.contains('\'') && !text.contains('"') { '"' } else { '\'' };
    f.write_char(mark)?;
    for c in text.chars() {
        match c {
            '\n' => f.write_str("\\n")?,
            '\r' => f.write_str("\\r")?,
            '\t' => f.write_str("\\t")?,
            _ if c == '\\' || c == mark => write!(f, "\\{c}")?,
            _ if stray_bytes::byte_of(c).is_some() => write!(f, "\\udc{:02x}", u32::from(c) & 0xff)?,
            _ if printable(c) => f.write_char(c)?,
            ..='\u{ff}' => write!(f, "\\x{:02x}", u32::from(c))?,
            '\u{100}'..='\u{ffff}' => write!(f, "\\u{:04x}", u32::from(c))?,
            _ => write!(f, "\\U{:08x}", u32::from(c))?,
        }
    }
    f.write_char(mark)
}

/// A float as Python prints it: the shortest digits that read back, with an exponent from 1e16 and below 1e-4.
pub fn float_repr(number: f64) -> String {
    if number.is_nan() {
        return "nan".into();
    }
    let text = format!("{number:?}");
    match text.split_once('e').and_then(|(digits, exponent)| Some((digits, exponent.parse::<i32>().ok()?))) {
        Some((digits, exponent)) => format!("{digits}e{exponent:+03}"),
        None => text,
    }
}
