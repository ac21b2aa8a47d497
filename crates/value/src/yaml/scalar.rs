//! The types of plain scalars in YAML 1.1, as PyYAML has them: `yes`, `0644`, `1_000`, `1:30` and `2024-01-31` are not text.

use jiff::civil;

use crate::date::{DateTime, Zone};
use crate::{BigInt, MAX_DIGITS, Value};

/// The name of the standard tag that an unquoted scalar has.
pub(super) fn implied_tag(text: &str) -> &'static str {
    match text {
        "" | "~" | "null" | "Null" | "NULL" => "null",
        "yes" | "Yes" | "YES" | "no" | "No" | "NO" | "true" | "True" | "TRUE" | "false" | "False" | "FALSE" | "on"
        | "On" | "ON" | "off" | "Off" | "OFF" => "bool",
        "<<" => "merge",
        "=" => "value",
        _ if !text.starts_with(|c: char| c.is_ascii_digit() || "+-.".contains(c)) => "str",
        _ if is_integer(text) => "int",
        _ if is_float(text) => "float",
        _ if Timestamp::read(text).is_some_and(|stamp| stamp.time.is_some() || text.len() == 10) => "timestamp",
        _ => "str",
    }
}

fn unsigned(text: &str) -> &str {
    text.strip_prefix(['+', '-']).unwrap_or(text)
}

fn is_digits(text: &str, radix: u32) -> bool {
    text.chars().all(|c| c == '_' || c.is_digit(radix))
}

/// Decimal digits, then any number of base-60 places.
fn is_places(text: &str) -> bool {
    let mut places = text.split(':');
    places.next().is_some_and(|first| first.starts_with(|c: char| c.is_ascii_digit()) && is_digits(first, 10))
        && places.all(|place| matches!(place.as_bytes(), [b'0'..=b'9'] | [b'0'..=b'5', b'0'..=b'9']))
}

fn split_radix(text: &str) -> Option<(&str, u32)> {
    [("0b", 2), ("0x", 16), ("0", 8)].into_iter().find_map(|(prefix, radix)| Some((text.strip_prefix(prefix)?, radix)))
}

fn is_integer(text: &str) -> bool {
    match split_radix(unsigned(text)) {
        Some((digits, radix)) => (radix == 8 || !digits.is_empty()) && is_digits(digits, radix),
        None => is_places(unsigned(text)),
    }
}

/// A float needs its point, and an exponent needs its sign: `1e3` and `1.0e3` are text.
fn is_float(text: &str) -> bool {
    if matches!(unsigned(text), ".inf" | ".Inf" | ".INF") || matches!(text, ".nan" | ".NaN" | ".NAN") {
        return true;
    }
    let Some((whole, mut fraction)) = unsigned(text).split_once('.') else { return false };
    if let Some((digits, exponent)) = fraction.split_once(['e', 'E']) {
        let power = exponent.strip_prefix(['+', '-']).unwrap_or_default();
        if whole.contains(':') || power.is_empty() || !power.bytes().all(|byte| byte.is_ascii_digit()) {
            return false;
        }
        fraction = digits;
    }
    let bare = text.starts_with('.') && fraction.starts_with(|c: char| c.is_ascii_digit());
    is_digits(fraction, 10) && (bare || is_places(whole))
}

/// The value of a scalar with one of the standard tags for types other than text. `None` if it does not fit the tag.
pub(super) fn construct(tag: &str, text: &str) -> Option<Value> {
    let clean = text.replace('_', "").to_ascii_lowercase();
    let sign: i8 = if text.starts_with('-') { -1 } else { 1 };
    let digits = unsigned(&clean);
    Some(match (tag, digits) {
        ("null", _) => Value::None,
        ("bool", "yes" | "true" | "on") => Value::Bool(true),
        ("bool", "no" | "false" | "off") => Value::Bool(false),
        ("int", "0") => Value::Int(0),
        ("int", _) => {
            let number = match split_radix(digits) {
                Some((digits, radix)) => Value::from_digits(digits, radix)?.to_big_int()?,
                None if digits.len() > MAX_DIGITS => return None,
                None => digits.split(':').try_fold(BigInt::ZERO, |sum, place| {
                    Some(sum * 60 + Value::from_digits(place, 10)?.to_big_int()?)
                })?,
            };
            (number * sign).into()
        }
        ("float", ".inf") => Value::Float(f64::INFINITY * f64::from(sign)),
        ("float", ".nan") => Value::Float(f64::NAN),
        ("float", _) => {
            let number = digits.split(':').try_fold(0.0, |sum, place| Some(sum * 60.0 + place.parse::<f64>().ok()?))?;
            Value::Float(number * f64::from(sign))
        }
        ("timestamp", _) => Value::object(Timestamp::read(text)?.validate()?),
        _ => return None,
    })
}

/// Text in the shape of a timestamp, which may still be no real date.
struct Timestamp {
    date: [i32; 3],
    time: Option<[i32; 4]>,
    offset: Option<i32>,
}

/// Takes a prefix, then a number of so many digits, off the text.
fn field(rest: &mut &str, prefix: &str, least: usize, most: usize) -> Option<i32> {
    let text = rest.strip_prefix(prefix)?;
    let (digits, tail) = text.split_at(text.bytes().take(most).take_while(u8::is_ascii_digit).count());
    *rest = tail;
    digits.parse().ok().filter(|_| digits.len() >= least)
}

impl Timestamp {
    fn read(mut text: &str) -> Option<Self> {
        let rest = &mut text;
        let date = [field(rest, "", 4, 4)?, field(rest, "-", 1, 2)?, field(rest, "-", 1, 2)?];
        if rest.is_empty() {
            return Some(Self { date, time: None, offset: None });
        }
        let spaced = || Some(rest.strip_prefix([' ', '\t'])?.trim_start_matches([' ', '\t']));
        *rest = rest.strip_prefix(['T', 't']).or_else(spaced)?;
        let mut time = [field(rest, "", 1, 2)?, field(rest, ":", 2, 2)?, field(rest, ":", 2, 2)?, 0];
        if let Some(fraction) = rest.strip_prefix('.') {
            *rest = fraction.trim_start_matches(|c: char| c.is_ascii_digit());
            time[3] = format!("{:0<6.6}", &fraction[..fraction.len() - rest.len()]).parse().ok()?;
        }
        let offset = match rest.trim_start_matches([' ', '\t']) {
            "" => None,
            "Z" => Some(0),
            mut zone => {
                let (prefix, sign) = if zone.starts_with('-') { ("-", -1) } else { ("+", 1) };
                let hours = field(&mut zone, prefix, 1, 2)?;
                let minutes = if zone.is_empty() { 0 } else { field(&mut zone, ":", 2, 2)? };
                Some(zone.is_empty().then_some(sign * (hours * 3600 + minutes * 60))?)
            }
        };
        Some(Self { date, time: Some(time), offset })
    }

    fn validate(&self) -> Option<DateTime> {
        let [year, month, day] = self.date;
        let [hour, minute, second, micros] = self.time.unwrap_or_default();
        let date = civil::Date::new(year as i16, month as i8, day as i8).ok().filter(|_| year > 0)?;
        let time = civil::Time::new(hour as i8, minute as i8, second as i8, micros * 1000).ok()?;
        Some(DateTime {
            civil: date.to_datetime(time),
            has_time: self.time.is_some(),
            zone: self.offset.map(Zone::unnamed),
            is_from_yaml: true,
        })
    }
}
