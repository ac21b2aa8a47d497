//! The binary form of everything in a frame. Decoding trusts nothing: it allocates only for bytes that have arrived,
//! bounds nesting and the number of values, and never marks text as a template.

use std::ffi::OsStr;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use churten_value::{MAX_DEPTH, MAX_ITEMS, Map, Str, Value};

pub trait Wire: Sized {
    fn put(&self, out: &mut Vec<u8>) -> io::Result<()>;
    fn take(input: &mut Input<'_>) -> io::Result<Self>;
}

pub struct Input<'a> {
    pub(crate) rest: &'a [u8],
    items: usize,
}

pub(crate) fn invalid(what: impl Into<String>) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, what.into())
}

impl<'a> Input<'a> {
    pub(crate) fn new(rest: &'a [u8]) -> Self {
        Self { rest, items: 0 }
    }

    fn bytes(&mut self, count: usize) -> io::Result<&'a [u8]> {
        self.rest.split_off(..count).ok_or_else(|| invalid("a frame ends too soon"))
    }

    fn sized(&mut self) -> io::Result<&'a [u8]> {
        let length = u32::take(self)?;
        self.bytes(length as usize)
    }

    fn text(&mut self) -> io::Result<&'a str> {
        str::from_utf8(self.sized()?).map_err(|_| invalid("a frame's text is not UTF-8"))
    }

    fn count(&mut self) -> io::Result<u32> {
        let count = u32::take(self)?;
        self.items = self.items.saturating_add(count as usize);
        if self.items > MAX_ITEMS {
            return Err(invalid(format!("a message has more than the limit of {MAX_ITEMS} values")));
        }
        Ok(count)
    }
}

fn put_length(length: usize, out: &mut Vec<u8>) -> io::Result<()> {
    u32::try_from(length).map_err(|_| invalid("a value is larger than 4 GiB"))?.put(out)
}

fn put_sized(bytes: &[u8], out: &mut Vec<u8>) -> io::Result<()> {
    put_length(bytes.len(), out)?;
    out.extend_from_slice(bytes);
    Ok(())
}

macro_rules! numbers {
    ($($number:ty),*) => {$(
        impl Wire for $number {
            fn put(&self, out: &mut Vec<u8>) -> io::Result<()> {
                out.extend_from_slice(&self.to_le_bytes());
                Ok(())
            }

            fn take(input: &mut Input<'_>) -> io::Result<Self> {
                Ok(Self::from_le_bytes(input.bytes(size_of::<Self>())?.try_into().map_err(io::Error::other)?))
            }
        }
    )*};
}

numbers!(u8, u32, u64, i128, f64);

macro_rules! simple {
    ($($kind:ty: |$value:ident, $out:ident| $put:expr, |$input:ident| $take:expr;)*) => {$(
        impl Wire for $kind {
            fn put(&self, $out: &mut Vec<u8>) -> io::Result<()> {
                let $value = self;
                $put
            }

            fn take($input: &mut Input<'_>) -> io::Result<Self> {
                Ok($take)
            }
        }
    )*};
}

simple! {
    bool: |flag, out| u8::from(*flag).put(out), |input| u8::take(input)? != 0;
    String: |text, out| put_sized(text.as_bytes(), out), |input| input.text()?.into();
    Str: |text, out| put_sized(text.as_bytes(), out), |input| input.text()?.into();
    Arc<[u8]>: |bytes, out| put_sized(bytes, out), |input| input.sized()?.into();
    PathBuf: |path, out| put_sized(path.as_os_str().as_bytes(), out), |input| OsStr::from_bytes(input.sized()?).into();
    Duration: |time, out| u64::try_from(time.as_millis()).unwrap_or(u64::MAX).put(out),
        |input| Duration::from_millis(u64::take(input)?);
    (String, String): |pair, out| pair.0.put(out).and_then(|()| pair.1.put(out)),
        |input| (Wire::take(input)?, Wire::take(input)?);
    Map: |entries, out| put_entries(entries, 0, out), |input| take_entries(input, 0)?;
}

impl<T: Wire> Wire for Option<T> {
    fn put(&self, out: &mut Vec<u8>) -> io::Result<()> {
        self.is_some().put(out)?;
        self.iter().try_for_each(|value| value.put(out))
    }

    fn take(input: &mut Input<'_>) -> io::Result<Self> {
        bool::take(input)?.then(|| T::take(input)).transpose()
    }
}

impl<T: Wire> Wire for Box<T> {
    fn put(&self, out: &mut Vec<u8>) -> io::Result<()> {
        T::put(self, out)
    }

    fn take(input: &mut Input<'_>) -> io::Result<Self> {
        T::take(input).map(Box::new)
    }
}

impl<T: Wire> Wire for Vec<T> {
    fn put(&self, out: &mut Vec<u8>) -> io::Result<()> {
        put_length(self.len(), out)?;
        self.iter().try_for_each(|item| item.put(out))
    }

    fn take(input: &mut Input<'_>) -> io::Result<Self> {
        (0..input.count()?).map(|_| T::take(input)).collect()
    }
}

fn deeper(depth: usize) -> io::Result<usize> {
    churten_value::check_depth(depth + 1).map_err(|_| invalid(format!("a value nests deeper than {MAX_DEPTH}")))?;
    Ok(depth + 1)
}

fn put_entries(entries: &Map, depth: usize, out: &mut Vec<u8>) -> io::Result<()> {
    put_length(entries.len(), out)?;
    entries.iter().flat_map(|(key, value)| [key, value]).try_for_each(|value| put_value(value, deeper(depth)?, out))
}

fn take_entries(input: &mut Input<'_>, depth: usize) -> io::Result<Map> {
    (0..input.count()?).map(|_| Ok((take_value(input, deeper(depth)?)?, take_value(input, depth + 1)?))).collect()
}

fn put_value(value: &Value, depth: usize, out: &mut Vec<u8>) -> io::Result<()> {
    fn tagged(tag: u8, value: &impl Wire, out: &mut Vec<u8>) -> io::Result<()> {
        out.push(tag);
        value.put(out)
    }
    match value {
        Value::None => 0_u8.put(out),
        Value::Bool(flag) => tagged(1, flag, out),
        Value::Int(number) => tagged(2, number, out),
        Value::BigInt(digits) => tagged(8, &digits.as_str().to_owned(), out),
        Value::Float(number) => tagged(3, number, out),
        Value::Str(text) => tagged(4, text, out),
        Value::Bytes(bytes) => tagged(5, bytes, out),
        Value::List(items) | Value::Tuple(items) => {
            out.push(6);
            put_length(items.len(), out)?;
            items.iter().try_for_each(|item| put_value(item, deeper(depth)?, out))
        }
        Value::Map(entries) => {
            out.push(7);
            put_entries(entries, depth, out)
        }
        Value::Object(object) => match object.resolve().map_err(io::Error::other)? {
            Some(value) => put_value(&value, deeper(depth)?, out),
            None => tagged(4, &value.to_text(), out),
        },
    }
}

fn take_value(input: &mut Input<'_>, depth: usize) -> io::Result<Value> {
    Ok(match u8::take(input)? {
        0 => Value::None,
        1 => Value::Bool(Wire::take(input)?),
        2 => Value::Int(Wire::take(input)?),
        3 => Value::Float(Wire::take(input)?),
        4 => Value::Str(Wire::take(input)?),
        5 => Value::Bytes(Wire::take(input)?),
        6 => (0..input.count()?).map(|_| take_value(input, deeper(depth)?)).collect::<io::Result<_>>()?,
        7 => Value::Map(take_entries(input, depth)?),
        8 => Value::from_digits(input.text()?, 10).ok_or_else(|| invalid("an integer is malformed"))?,
        _ => return Err(invalid("a value is of no known kind")),
    })
}

/// Implements [`Wire`] for a struct, as its fields in order.
macro_rules! fields {
    ($name:ident: $($field:ident),*) => {
        impl $crate::Wire for $name {
            fn put(&self, out: &mut Vec<u8>) -> std::io::Result<()> {
                $(self.$field.put(out)?;)*
                Ok(())
            }

            fn take(input: &mut $crate::wire::Input<'_>) -> std::io::Result<Self> {
                Ok(Self { $($field: $crate::Wire::take(input)?),* })
            }
        }
    };
}

/// Implements [`Wire`] for an enum, as a tag and then that variant's fields.
macro_rules! variants {
    ($name:ident: $($tag:literal $variant:ident $(($only:ident))? $({ $($field:ident),* })?),*) => {
        impl $crate::Wire for $name {
            fn put(&self, out: &mut Vec<u8>) -> std::io::Result<()> {
                match self {$(
                    Self::$variant $(($only))? $({ $($field),* })? => {
                        out.push($tag);
                        $($only.put(out)?;)?
                        $($($field.put(out)?;)*)?
                    }
                )*}
                Ok(())
            }

            fn take(input: &mut $crate::wire::Input<'_>) -> std::io::Result<Self> {
                match <u8 as $crate::Wire>::take(input)? {
                    $($tag => {
                        $(let $only = $crate::Wire::take(input)?;)?
                        $($(let $field = $crate::Wire::take(input)?;)*)?
                        Ok(Self::$variant $(($only))? $({ $($field),* })?)
                    })*
                    _ => Err($crate::wire::invalid("a frame is of no known kind")),
                }
            }
        }
    };
}

pub(crate) use {fields, variants};
