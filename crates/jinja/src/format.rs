//! Python's two ways to format values into a pattern: `%` and `str.format`.

use churten_value::date::TimeOfDay;
use churten_value::{Error, Result, Value, check_size, float_repr};

use crate::markup::{Markup, escape_html};
use crate::{Args, attributes, calendar, integers, resolve};

/// How one value is written.
#[derive(Default)]
struct Spec {
    fill: Option<char>,
    align: Option<char>,
    sign: Option<char>,
    alternate: bool,
    zero: bool,
    width: usize,
    grouping: Option<char>,
    precision: Option<usize>,
    kind: Option<char>,
}

/// Rust's formatting refuses a precision that does not fit 16 bits.
const MAX_PRECISION: usize = 10_000;

fn take(rest: &mut &str, among: &str) -> Option<char> {
    let c = rest.chars().next().filter(|c| among.contains(*c))?;
    *rest = &rest[c.len_utf8()..];
    Some(c)
}

fn take_number(rest: &mut &str) -> Option<usize> {
    let (digits, after) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit()).unwrap_or(rest.len()));
    *rest = after;
    (!digits.is_empty()).then(|| digits.parse().unwrap_or(usize::MAX))
}

pub(crate) fn character(code: &Value) -> Result<char> {
    let c = integers::integer(code).and_then(|code| char::from_u32(code.try_into().ok()?));
    c.ok_or_else(|| Error::failed(format!("{} is not the code of a character", code.repr())))
}

fn as_integer(value: &Value) -> Option<Value> {
    if value.is_integer() { Some(value.clone()) } else { integers::integer(value).map(Value::Int) }
}

impl Spec {
    fn parse(text: &str) -> Result<Self> {
        let mut spec = Self::default();
        let rest = &mut &*text;
        let mut chars = text.chars();
        if let Some(fill) = chars.next().filter(|_| chars.as_str().starts_with(['<', '>', '^', '='])) {
            spec.fill = Some(fill);
            *rest = chars.as_str();
        }
        spec.align = take(rest, "<>^=");
        spec.sign = take(rest, "+- ");
        spec.alternate = take(rest, "#").is_some();
        spec.zero = take(rest, "0").is_some();
        spec.width = take_number(rest).unwrap_or(0);
        spec.grouping = take(rest, ",_");
        spec.precision = take(rest, ".").and_then(|_| take_number(rest));
        spec.kind = take(rest, "bcdeEfFgGnosxX%");
        if rest.is_empty() { Ok(spec) } else { Err(Error::failed(format!("Invalid format specifier '{text}'"))) }
    }

    fn digits(&self, usual: usize) -> Result<usize> {
        let digits = self.precision.unwrap_or(usual);
        if digits > MAX_PRECISION {
            return Err(Error::failed(format!("A precision is larger than the limit of {MAX_PRECISION} digits.")));
        }
        Ok(digits)
    }

    fn pad(&self, prefix: &str, body: &str, usual: char) -> Result<String> {
        check_size(self.width)?;
        let fill = self.fill.unwrap_or(if self.zero { '0' } else { ' ' }).to_string();
        let room = self.width.saturating_sub(prefix.len() + body.chars().count());
        let (before, inside) = match self.align.unwrap_or(if self.zero && usual == '>' { '=' } else { usual }) {
            '<' => (0, 0),
            '^' => (room / 2, 0),
            '=' => (0, room),
            _ => (room, 0),
        };
        Ok([&fill.repeat(before), prefix, &fill.repeat(inside), body, &fill.repeat(room - before - inside)].concat())
    }

    fn text(&self, text: &str, usual: char) -> Result<String> {
        self.pad("", &text.chars().take(self.precision.unwrap_or(usize::MAX)).collect::<String>(), usual)
    }

    fn number(&self, negative: bool, base: &str, digits: &str) -> Result<String> {
        let sign = if negative { Some('-') } else { self.sign.filter(|sign| *sign != '-') };
        let mut body = digits.to_owned();
        if let Some(separator) = self.grouping {
            let is_decimal = !matches!(self.kind, Some('b' | 'o' | 'x' | 'X'));
            let whole = digits.find(|c: char| is_decimal && !c.is_ascii_digit()).unwrap_or(digits.len());
            for at in (1..=whole).rev().step_by(if is_decimal { 3 } else { 4 }).skip(1) {
                body.insert(at, separator);
            }
        }
        self.pad(&sign.into_iter().chain(base.chars()).collect::<String>(), &body, '>')
    }

    fn integer(&self, number: &Value) -> Result<String> {
        let big = || number.to_big_int().unwrap_or_default();
        let (base, signed) = match self.kind {
            Some('b') => ("0b", format!("{:b}", big())),
            Some('o') => ("0o", format!("{:o}", big())),
            Some('x') => ("0x", format!("{:x}", big())),
            Some('X') => ("0X", format!("{:X}", big())),
            Some('c') => return self.pad("", &character(number)?.to_string(), '>'),
            _ => ("", number.to_string()),
        };
        let digits = signed.trim_start_matches('-');
        let least = self.digits(0)?;
        self.number(signed.starts_with('-'), if self.alternate { base } else { "" }, &format!("{digits:0>least$}"))
    }

    fn float(&self, number: f64) -> Result<String> {
        let size = number.abs();
        let precision = self.digits(6)?;
        let digits = match self.kind.map(|kind| kind.to_ascii_lowercase()) {
            _ if !number.is_finite() => float_repr(size),
            None if self.precision.is_none() => float_repr(size),
            Some('f') => format!("{size:.precision$}"),
            Some('%') => format!("{:.precision$}%", size * 100.0),
            Some('e') => {
                let (mantissa, exponent) = scientific(size, precision);
                format!("{mantissa}e{exponent:+03}")
            }
            _ => self.general(size, precision.max(1)),
        };
        let digits = if self.kind.is_some_and(char::is_uppercase) { digits.to_uppercase() } else { digits };
        self.number(number.is_sign_negative() && !number.is_nan(), "", &digits)
    }

    fn general(&self, size: f64, precision: usize) -> String {
        let trim = |digits: String| {
            if digits.contains('.') && !self.alternate {
                digits.trim_end_matches('0').trim_end_matches('.').to_owned()
            } else {
                digits
            }
        };
        let (mantissa, exponent) = scientific(size, precision - 1);
        if exponent < -4 || exponent >= precision as i64 - i64::from(self.kind.is_none()) {
            return format!("{}e{exponent:+03}", trim(mantissa));
        }
        let digits = trim(format!("{size:.0$}", (precision as i64 - 1 - exponent) as usize));
        if self.kind.is_none() && !digits.contains('.') { digits + ".0" } else { digits }
    }
}

fn scientific(size: f64, precision: usize) -> (String, i64) {
    let text = format!("{size:.precision$e}");
    let (mantissa, exponent) = text.split_once('e').unwrap_or((&text, "0"));
    (mantissa.to_owned(), exponent.parse().unwrap_or(0))
}

fn convert(value: &Value, conversion: char) -> String {
    let escape = |c: char| match u32::from(c) {
        0..0x80 => c.to_string(),
        code @ 0x80..0x100 => format!("\\x{code:02x}"),
        code @ 0x100..0x10000 => format!("\\u{code:04x}"),
        code => format!("\\U{code:08x}"),
    };
    match conversion {
        'r' => value.repr(),
        'a' => value.repr().chars().map(escape).collect(),
        _ => value.to_string(),
    }
}

/// Python's `pattern % values`, for ordinary values.
pub fn percent(pattern: &str, values: &Value) -> Result<String> {
    percent_with(pattern, values, &percent_field)
}

/// The same for a pattern that is escaped text. The values are ordinary only on the outside.
pub(crate) fn percent_escaping(pattern: &str, values: &Value) -> Result<String> {
    percent_with(pattern, values, &|spec, kind, value| {
        let ordinary = resolve(value)?;
        if "sra".contains(kind) && Markup::of(value).is_none() {
            percent_field(spec, 's', &escape_html(&convert(&ordinary, kind)).into())
        } else {
            percent_field(spec, kind, &ordinary)
        }
    })
}

type Field<'a> = &'a dyn Fn(Spec, char, &Value) -> Result<String>;

fn percent_with(pattern: &str, values: &Value, field: Field<'_>) -> Result<String> {
    let mut pending = if let Value::Tuple(items) = values { items.iter() } else { std::slice::from_ref(values).iter() };
    let mut next = || pending.next().ok_or_else(|| Error::failed("not enough arguments for format string"));
    let mut text = String::new();
    let rest = &mut &*pattern;
    while let Some((before, after)) = rest.split_once('%') {
        text.push_str(before);
        *rest = after;
        let mut keyed = None;
        if let Some((key, after)) = rest.strip_prefix('(').and_then(|rest| rest.split_once(')')) {
            let entries = values.as_map().ok_or_else(|| Error::failed("format requires a mapping"))?;
            keyed = Some(entries.get(key).ok_or_else(|| Error::failed(format!("there is no key '{key}' to format")))?);
            *rest = after;
        }
        let mut spec = Spec::default();
        while let Some(flag) = take(rest, "-+ #0") {
            match flag {
                '-' => spec.align = Some('<'),
                '#' => spec.alternate = true,
                '0' => spec.zero = true,
                sign => spec.sign = spec.sign.max(Some(sign)),
            }
        }
        let mut amount = |rest: &mut &str| match take(rest, "*") {
            Some(_) => next()?.as_i64().ok_or_else(|| Error::failed("* wants int")),
            None => Ok(take_number(rest).map_or(0, |amount| amount.try_into().unwrap_or(i64::MAX))),
        };
        let width = amount(rest)?;
        spec.width = width.unsigned_abs() as usize;
        spec.align = spec.align.or((width < 0).then_some('<'));
        spec.precision = take(rest, ".").map(|_| amount(rest)).transpose()?.map(|precision| precision.max(0) as usize);
        take(rest, "hlL");
        spec.kind = take(rest, "%srcadiuoxXeEfFgG");
        match spec.kind {
            None if rest.is_empty() => return Err(Error::failed("incomplete format")),
            None => return Err(Error::failed(format!("unsupported format character at '{rest}'"))),
            Some('%') => text.push('%'),
            Some(kind) => text += &field(spec, kind, keyed.map_or_else(&mut next, Ok)?)?,
        }
        check_size(text.len())?;
    }
    if pending.next().is_some() && !matches!(values, Value::Map(_) | Value::List(_)) {
        return Err(Error::failed("not all arguments converted during string formatting"));
    }
    Ok(text + rest)
}

fn percent_field(mut spec: Spec, kind: char, value: &Value) -> Result<String> {
    let wrong =
        |wanted: &str| Error::failed(format!("%{kind} format: {wanted} is required, not {}", value.type_name()));
    spec.zero &= spec.align.is_none() && !"srac".contains(kind);
    match (kind, value) {
        ('s' | 'r' | 'a', _) => spec.text(&convert(value, kind), '>'),
        ('c', Value::Str(text)) if text.chars().count() == 1 => spec.text(text, '>'),
        ('d' | 'i' | 'u', Value::Float(number)) => spec.integer(&integers::truncate(*number)?),
        ('d' | 'i' | 'u', _) => spec.integer(&as_integer(value).ok_or_else(|| wrong("a real number"))?),
        ('c' | 'o' | 'x' | 'X', _) => spec.integer(&as_integer(value).ok_or_else(|| wrong("an integer"))?),
        _ => spec.float(integers::to_float(value)?.ok_or_else(|| wrong("a real number"))?),
    }
}

/// Python's `format(value, spec)`.
pub fn one(value: &Value, spec: &str) -> Result<String> {
    if spec.is_empty() {
        return Ok(value.to_string());
    } else if let Some(moment) = value.downcast() {
        return calendar::strftime(moment, spec);
    } else if let Some(time) = value.downcast::<TimeOfDay>() {
        return calendar::strftime(time.on_default_date(), spec);
    }
    let parsed = Spec::parse(spec)?;
    let is = |kinds: &str| parsed.kind.is_none_or(|kind| kinds.contains(kind));
    match (value, as_integer(value), value.as_f64()) {
        (Value::Str(text), ..) if is("s") && parsed.sign.is_none() && parsed.align != Some('=') => {
            parsed.text(text, '<')
        }
        (_, Some(number), _) if is("bcdnoxX") && parsed.precision.is_none() => parsed.integer(&number),
        (_, whole, Some(number)) if is("eEfFgGn%") && (whole.is_none() || parsed.kind.is_some()) => {
            parsed.float(integers::to_float(value)?.unwrap_or(number))
        }
        _ => {
            Err(Error::failed(format!("Invalid format specifier '{spec}' for object of type '{}'", value.type_name())))
        }
    }
}

/// Python's `pattern.format(...)`, for ordinary values.
pub fn braces(pattern: &str, args: &Args) -> Result<String> {
    fill(pattern, args, &mut 0, 0, false)
}

/// The same for a pattern that is escaped text. The values need not be ordinary.
pub(crate) fn braces_escaping(pattern: &str, args: &Args) -> Result<String> {
    fill(pattern, args, &mut 0, 0, true)
}

fn fill(mut rest: &str, args: &Args, automatic: &mut usize, level: usize, escapes: bool) -> Result<String> {
    let mut text = String::new();
    while let Some(at) = rest.find(['{', '}']) {
        let (brace, after) = rest[at..].split_at(1);
        text.push_str(&rest[..at]);
        if let Some(after) = after.strip_prefix(brace) {
            text.push_str(brace);
            rest = after;
            continue;
        }
        let mut open = 1;
        let end = after.find(|c| {
            open += i32::from(c == '{') - i32::from(c == '}');
            open == 0
        });
        let end = end.filter(|_| brace == "{" && level < 2);
        let end = end.ok_or_else(|| Error::failed(format!("Single '{brace}' encountered in format string")))?;
        let (field, spec) = after[..end].split_once(':').unwrap_or((&after[..end], ""));
        let value = match field.split_once('!') {
            Some((field, conversion @ ("r" | "s" | "a"))) => {
                convert(&resolve(&field_value(field, args, automatic)?)?, conversion.chars().next().unwrap_or('s'))
                    .into()
            }
            _ => field_value(field, args, automatic)?,
        };
        let written = one(&resolve(&value)?, &fill(spec, args, automatic, level + 1, false)?)?;
        text += &if escapes && Markup::of(&value).is_none() { escape_html(&written) } else { written };
        check_size(text.len())?;
        rest = &after[end + 1..];
    }
    Ok(text + rest)
}

fn field_value(field: &str, args: &Args, automatic: &mut usize) -> Result<Value> {
    let mut steps = field.split(['.', '[']);
    let name = steps.next().unwrap_or_default();
    let index = if name.is_empty() { Some(std::mem::replace(automatic, *automatic + 1)) } else { name.parse().ok() };
    let first = match index {
        Some(index) => args.positional.get(index),
        None => args.named.iter().find(|(key, _)| key == name).map(|(_, value)| value),
    };
    let first =
        first.cloned().ok_or_else(|| Error::failed(format!("There is no argument for the field '{{{field}}}'.")))?;
    steps.try_fold(first, |value, step| match step.strip_suffix(']') {
        Some(key) => attributes::item(&value, &key.parse::<i64>().map_or_else(|_| key.into(), Value::from)),
        None => attributes::attribute(&value, &step.into()),
    })
}
