//! The methods of strings.

use std::ops::Range;

use churten_value::{Error, Map, Result, Str, Value, check_size};

use crate::{Arg, Args, access, encoding, format};

pub fn is_space(c: char) -> bool {
    c.is_whitespace() || ('\x1c'..='\x1f').contains(&c)
}

pub fn call(text: &Str, name: &str, args: Args) -> Result<Value> {
    Ok(match name {
        "split" | "rsplit" => {
            let [separator, limit] = args.bind(["sep", "maxsplit"])?;
            split(text, separator.optional(Arg::text)?.as_deref(), limit.int_or(-1)?, name == "rsplit")?.into()
        }
        "splitlines" => {
            let [keep] = args.bind(["keepends"])?;
            lines(text, keep.flag_or(false)?).into()
        }
        "strip" | "lstrip" | "rstrip" => {
            let [chars] = args.bind(["chars"])?;
            let chars = chars.optional(Arg::text)?;
            let strips = |c: char| chars.as_ref().map_or(is_space(c), |chars| chars.contains(c));
            let text = if name == "rstrip" { text } else { text.trim_start_matches(strips) };
            (if name == "lstrip" { text } else { text.trim_end_matches(strips) }).into()
        }
        "startswith" | "endswith" | "find" | "rfind" | "index" | "rindex" | "count" => search(text, name, args)?,
        "replace" => {
            let [old, new, count] = args.bind(["old", "new", "count"])?;
            replace(text, &old.text()?, &new.text()?, count.int_or(-1)?)?.into()
        }
        "join" => {
            let items = access::iterate(&args.one("iterable")?)?;
            let parts = items.iter().enumerate().map(|(at, item)| {
                let wrong =
                    || Error::failed(format!("sequence item {at}: expected str instance, {} found", item.type_name()));
                item.as_text().cloned().ok_or_else(wrong)
            });
            join(&parts.collect::<Result<Vec<_>>>()?, text)?.into()
        }
        "format" => format::braces(text, &args)?.into(),
        "format_map" => {
            let named = Arg::input(args.one("mapping")?)
                .map()?
                .iter()
                .map(|(key, value)| (key.to_text(), value.clone()))
                .collect();
            format::braces(text, &Args { positional: Vec::new(), named })?.into()
        }
        "partition" | "rpartition" => {
            let [separator] = args.bind(["sep"])?;
            let separator = separator.text()?;
            access::tuple(match split(text, Some(&separator), 1, name == "rpartition")?[..] {
                [before, after] => [before, &separator, after],
                _ if name == "partition" => [text, "", ""],
                _ => ["", "", &**text],
            })
        }
        "removeprefix" | "removesuffix" => {
            let [affix] = args.bind(["affix"])?;
            let affix = &*affix.text()?;
            (if name == "removeprefix" { text.strip_prefix(affix) } else { text.strip_suffix(affix) })
                .unwrap_or(text)
                .into()
        }
        "center" | "ljust" | "rjust" | "zfill" => pad(text, name, args)?.into(),
        "expandtabs" => {
            let [size] = args.bind(["tabsize"])?;
            expand_tabs(text, size.size_or(8)?)?.into()
        }
        "encode" => {
            let [name, _] = args.bind(["encoding", "errors"])?;
            Value::Bytes(encoding::encode(text, &name.text_or("utf-8")?)?.into())
        }
        "maketrans" => translation(args)?.into(),
        "translate" => translate(text, &Arg::input(args.one("table")?).map()?)?.into(),
        _ => args
            .none()
            .map(|()| if name.starts_with("is") { is(text, name).into() } else { change_case(text, name).into() })?,
    })
}

pub fn join(parts: &[Str], separator: &str) -> Result<String> {
    check_size(parts.iter().map(|part| part.len() + separator.len()).sum())?;
    Ok(parts.join(separator))
}

/// A negative count means every occurrence.
pub fn replace(text: &str, old: &str, new: &str, count: i64) -> Result<String> {
    let count = usize::try_from(count).unwrap_or(usize::MAX);
    if new.len() > old.len() {
        check_size(text.matches(old).take(count).count().saturating_mul(new.len()))?;
    }
    Ok(text.replacen(old, new, count))
}

/// Python's `split` and `rsplit`. A negative limit means none.
pub fn split<'a>(text: &'a str, separator: Option<&str>, limit: i64, from_end: bool) -> Result<Vec<&'a str>> {
    let most = usize::try_from(limit).map_or(usize::MAX, |limit| limit + 1);
    let mut parts = Vec::new();
    match separator {
        Some("") => return Err(Error::failed("empty separator")),
        Some(separator) if from_end => parts.extend(text.rsplitn(most, separator)),
        Some(separator) => parts.extend(text.splitn(most, separator)),
        None => {
            let trim = |text: &'a str| {
                if from_end { text.trim_end_matches(is_space) } else { text.trim_start_matches(is_space) }
            };
            let mut rest = trim(text);
            while !rest.is_empty() {
                let cut = if from_end {
                    rest.rsplit_once(is_space).map(|(rest, word)| (word, rest))
                } else {
                    rest.split_once(is_space)
                };
                let (word, after) = cut.filter(|_| parts.len() + 1 < most).unwrap_or((rest, ""));
                parts.push(word);
                rest = trim(after);
            }
        }
    }
    if from_end {
        parts.reverse();
    }
    Ok(parts)
}

/// Python's `splitlines`.
pub fn lines(mut text: &str, keep_ends: bool) -> Vec<&str> {
    let ends = |c| matches!(c, '\n' | '\r' | '\x0b' | '\x0c' | '\x1c'..='\x1e' | '\u{85}' | '\u{2028}' | '\u{2029}');
    let mut lines = Vec::new();
    while !text.is_empty() {
        let (end, mark) = text.match_indices(ends).next().unwrap_or((text.len(), ""));
        let next = end + if text[end..].starts_with("\r\n") { 2 } else { mark.len() };
        lines.push(&text[..if keep_ends { next } else { end }]);
        text = &text[next..];
    }
    lines
}

/// The part of a sequence between optional Python bounds. It may start past its end.
pub(super) fn span(length: usize, start: &Arg, stop: &Arg) -> Result<Range<usize>> {
    let length = length as i64;
    let place = |bound: i64| (if bound < 0 { bound + length } else { bound }).max(0) as usize;
    Ok(place(start.int_or(0)?)..place(stop.int_or(length)?.min(length)))
}

fn search(text: &str, name: &str, args: Args) -> Result<Value> {
    let [wanted, start, stop] = args.bind(["sub", "start", "end"])?;
    let span = span(text.chars().count(), &start, &stop)?;
    let byte = |at: usize| text.char_indices().nth(at).map_or(text.len(), |(byte, _)| byte);
    let part = (span.start <= span.end).then(|| &text[byte(span.start)..byte(span.end)]);
    if name.ends_with("with") {
        let affixes = match &wanted.value {
            Some(Value::Tuple(items)) => {
                items.iter().map(|item| Arg { value: Some(item.clone()), ..wanted }.text()).collect::<Result<_>>()?
            }
            _ => vec![wanted.text()?],
        };
        let fits = |part: &str, affix: &str| {
            if name == "startswith" { part.starts_with(affix) } else { part.ends_with(affix) }
        };
        return Ok(part.is_some_and(|part| affixes.iter().any(|affix| fits(part, affix))).into());
    }
    let wanted = &*wanted.text()?;
    if name == "count" {
        return Ok(part.map_or(0, |part| part.matches(wanted).count()).into());
    }
    let found = part.and_then(|part| {
        Some(part[..if name.starts_with('r') { part.rfind(wanted)? } else { part.find(wanted)? }].chars().count())
    });
    match found {
        Some(at) => Ok((span.start + at).into()),
        None if name.ends_with("find") => Ok((-1).into()),
        None => Err(Error::failed("substring not found")),
    }
}

fn pad(text: &str, name: &str, args: Args) -> Result<String> {
    let [width, fill] = args.bind(["width", "fillchar"])?;
    let width = width.int().and_then(|_| width.size_or(0))?;
    let fill = fill.text_or(if name == "zfill" { "0" } else { " " })?;
    check_size(width)?;
    if fill.chars().count() != 1 {
        return Err(Error::failed("The fill character must be exactly one character long"));
    }
    let room = width.saturating_sub(text.chars().count());
    let before = match name {
        "ljust" => 0,
        "center" => room / 2 + (room & width & 1),
        _ => room,
    };
    let (sign, text) = text.split_at(usize::from(name == "zfill" && text.starts_with(['+', '-'])));
    Ok([sign, &fill.repeat(before), text, &fill.repeat(room - before)].concat())
}

fn expand_tabs(text: &str, size: usize) -> Result<String> {
    check_size(text.matches('\t').count().saturating_mul(size))?;
    let mut expanded = String::new();
    let mut column = 0_usize;
    for c in text.chars() {
        let width = if c == '\t' { column.checked_rem(size).map_or(0, |used| size - used) } else { 1 };
        expanded.extend(std::iter::repeat_n(if c == '\t' { ' ' } else { c }, width));
        column = if matches!(c, '\n' | '\r') { 0 } else { column + width };
    }
    Ok(expanded)
}

fn translation(args: Args) -> Result<Map> {
    let [from, to, dropped] = args.bind(["x", "y", "z"])?;
    if to.value.is_none() {
        let code = |key: &Value| {
            key.as_str().and_then(|key| key.chars().next()).map_or_else(|| key.clone(), |c| u32::from(c).into())
        };
        return Ok(from.map()?.iter().map(|(key, value)| (code(key), value)).collect());
    }
    let from = from.text()?;
    let to = to.text()?;
    let dropped = dropped.text_or("")?;
    if from.chars().count() != to.chars().count() {
        return Err(Error::failed("the first two maketrans arguments must have equal length"));
    }
    let pairs = from.chars().zip(to.chars().map(Some)).chain(dropped.chars().map(|c| (c, None)));
    Ok(pairs.map(|(from, to)| (u32::from(from), to.map(u32::from))).collect())
}

fn translate(text: &str, table: &Map) -> Result<String> {
    let part = |c: char| match table.get(&Value::from(u32::from(c))) {
        None => Ok(c.to_string().into()),
        Some(Value::None) => Ok(Str::default()),
        Some(Value::Str(text)) => Ok(text.clone()),
        Some(code) => format::character(code).map(|c| c.to_string().into()),
    };
    join(&text.chars().map(part).collect::<Result<Vec<_>>>()?, "")
}

fn is_cased(c: char) -> bool {
    c.is_lowercase() || c.is_uppercase()
}

/// One of Python's changes of case, by its method's name.
pub fn change_case(text: &str, name: &str) -> String {
    match name {
        "lower" => return text.to_lowercase(),
        "upper" => return text.to_uppercase(),
        "casefold" => return text.to_uppercase().to_lowercase(),
        _ => {}
    }
    let mut changed = String::new();
    let mut previous = None;
    for c in text.chars() {
        let raise = match name {
            "swapcase" => c.is_lowercase(),
            "title" => !previous.is_some_and(is_cased),
            _ => previous.is_none(),
        };
        if raise {
            changed.extend(c.to_uppercase())
        } else {
            changed.extend(c.to_lowercase())
        }
        previous = Some(c);
    }
    changed
}

/// One of Python's `is...` methods.
pub fn is(text: &str, name: &str) -> bool {
    let all = |test: fn(char) -> bool| !text.is_empty() && text.chars().all(test);
    match name {
        "isalnum" => all(char::is_alphanumeric),
        "isalpha" => all(char::is_alphabetic),
        "isascii" => text.is_ascii(),
        "isdecimal" | "isdigit" => {
            all(|c| c.is_numeric() && !matches!(c, '\u{bc}'..='\u{be}' | '\u{2150}'..='\u{2189}'))
        }
        "isnumeric" => all(char::is_numeric),
        "isspace" => all(is_space),
        "isidentifier" => all(|c| c.is_alphanumeric() || c == '_') && !text.starts_with(char::is_numeric),
        "isprintable" => text.chars().all(|c| c == ' ' || !c.is_control() && !c.is_whitespace()),
        "islower" => text.contains(char::is_lowercase) && !text.contains(char::is_uppercase),
        "isupper" => text.contains(char::is_uppercase) && !text.contains(char::is_lowercase),
        _ => text.contains(is_cased) && change_case(text, "title") == text,
    }
}
