//! Filters on plain text.

use churten_value::{Error, Map, Result, Value, check_size};

use super::filter::Filter;
use crate::Depth::{Deep, Lazy};
use crate::markup::Markup;
use crate::methods::text;
use crate::operator::Operator;
use crate::{Arg, Args, access, format, resolve};

pub(super) static FILTERS: &[Filter] = &[
    Filter::new("string", Lazy, |_, input, args| args.none().and_then(|()| access::text(&input)).map(Value::Str))
        .keeping_markup(),
    Filter::new("lower", Deep, |_, input, args| text::call(&input.to_text(), "lower", args)).keeping_markup(),
    Filter::new("upper", Deep, |_, input, args| text::call(&input.to_text(), "upper", args)).keeping_markup(),
    Filter::new("capitalize", Deep, |_, input, args| text::call(&input.to_text(), "capitalize", args)).keeping_markup(),
    Filter::new("trim", Deep, |_, input, args| text::call(&input.to_text(), "strip", args)).keeping_markup(),
    Filter::new("title", Deep, |_, input, args| args.none().map(|()| title(&input.to_text()).into())),
    Filter::new("center", Deep, |_, input, args| center(&input, args)).keeping_markup(),
    Filter::new("replace", Deep, |_, input, args| replace(&input, args)),
    Filter::new("format", Lazy, |_, input, args| format_with(&input, args)),
    Filter::new("indent", Deep, |_, input, args| indent(&Arg::input(input).text()?, args)).keeping_markup(),
    Filter::new("truncate", Lazy, |_, input, args| truncate(input, args)),
    Filter::new("wordwrap", Deep, |_, input, args| wrap(&Arg::input(input).text()?, args)),
    Filter::new("wordcount", Deep, |_, input, args| args.none().map(|()| word_count(&input.to_text()).into())),
];

fn title(text: &str) -> String {
    let words = text.split_inclusive(|c: char| c.is_whitespace() || "-({[<".contains(c));
    words.map(|word| text::change_case(word, "capitalize")).collect()
}

fn word_count(text: &str) -> usize {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty()).count()
}

fn center(input: &Value, args: Args) -> Result<Value> {
    let [width] = args.bind(["width"])?;
    text::call(&input.to_text(), "center", vec![width.or(80)].into())
}

fn replace(input: &Value, args: Args) -> Result<Value> {
    let [old, new, count] = args.bind(["old", "new", "count"])?;
    Ok(text::replace(&input.to_text(), &old.required()?.to_text(), &new.required()?.to_text(), count.int_or(-1)?)?
        .into())
}

fn format_with(input: &Value, args: Args) -> Result<Value> {
    let values = match (args.positional.is_empty(), args.named.is_empty()) {
        (_, true) => access::tuple(args.positional),
        (true, false) => args.named.into_iter().collect::<Map>().into(),
        _ => return Err(Error::failed("can't handle positional and keyword arguments at the same time")),
    };
    match Markup::of(input) {
        Some(pattern) => format::percent_escaping(pattern, &values).map(Markup::value),
        None => Ok(format::percent(&access::text(input)?, &resolve(&values)?)?.into()),
    }
}

fn indent(input: &str, args: Args) -> Result<Value> {
    let [width, first, blank] = args.bind(["width", "first", "blank"])?;
    let margin = match width.given() {
        Some(Value::Str(margin)) => margin.to_string(),
        _ => width.size_or(4).and_then(|width| check_size(width).map(|()| " ".repeat(width)))?,
    };
    let first = first.flag_or(false)?;
    let blank = blank.flag_or(false)?;
    let input = format!("{input}\n");
    let lines = text::lines(&input, false);
    check_size(lines.len() * margin.len())?;
    let indented = |(at, line): (usize, &str)| {
        if if at == 0 { first } else { blank || !line.is_empty() } {
            format!("{margin}{line}")
        } else {
            line.to_owned()
        }
    };
    Ok(lines.into_iter().enumerate().map(indented).collect::<Vec<_>>().join("\n").into())
}

fn truncate(input: Value, args: Args) -> Result<Value> {
    let [length, cut_words, end, leeway] = args.bind(["length", "killwords", "end", "leeway"])?;
    let length = length.size_or(255)?;
    let ending = end.given().cloned().unwrap_or_else(|| "...".into());
    let end = end.text_or("...")?;
    let room = length.checked_sub(end.chars().count());
    let room =
        room.ok_or_else(|| Error::failed(format!("expected length >= {}, got {length}", end.chars().count())))?;
    if access::length(&input)? <= length + leeway.size_or(5)? {
        return Ok(input);
    }
    let kept: String = Arg::input(input.clone()).text()?.chars().take(room).collect();
    let whole_words = !cut_words.flag_or(false)?;
    let kept = kept.rsplit_once(' ').filter(|_| whole_words).map_or(&*kept, |(before, _)| before);
    Operator::Add.apply(Markup::like(&input, kept.into()), &ending)
}

fn wrap(input: &str, args: Args) -> Result<Value> {
    let [width, break_words, separator, at_hyphens] =
        args.bind(["width", "break_long_words", "wrapstring", "break_on_hyphens"])?;
    let width = width.size_or(79)?;
    let break_words = break_words.flag_or(true)?;
    let at_hyphens = at_hyphens.flag_or(true)?;
    if width == 0 {
        return Err(Error::failed("The width must be at least 1."));
    }
    let mut lines = Vec::new();
    for paragraph in text::lines(input, false) {
        let wrapped = wrap_paragraph(&paragraph.chars().collect::<Vec<_>>(), width, break_words, at_hyphens);
        lines.extend(if wrapped.is_empty() { vec![String::new()] } else { wrapped }.into_iter().map(Into::into));
    }
    Ok(text::join(&lines, &separator.text_or("\n")?)?.into())
}

/// The runs of spaces and the words of a paragraph, last first. A hyphen between letters also ends a word.
fn pieces(chars: &[char], at_hyphens: bool) -> Vec<&[char]> {
    let letter = |at: Option<usize>| at.and_then(|at| chars.get(at)).is_some_and(|c| c.is_alphabetic() || *c == '_');
    let hyphen = |at: Option<usize>| at.and_then(|at| chars.get(at)) == Some(&'-');
    let mut pieces = Vec::new();
    let mut start = 0;
    for at in 1..=chars.len() {
        let back = |distance| at.checked_sub(distance);
        let hyphenated = hyphen(back(1))
            && letter(back(2))
            && (letter(back(3)) || hyphen(back(3)) && letter(back(4)))
            && letter(Some(at))
            && letter(Some(at + 1 + usize::from(hyphen(Some(at + 1)))));
        if chars.get(at).is_none_or(|c| c.is_ascii_whitespace() != chars[at - 1].is_ascii_whitespace())
            || at_hyphens && hyphenated
        {
            pieces.push(&chars[start..at]);
            start = at;
        }
    }
    pieces.reverse();
    pieces
}

fn wrap_paragraph(chars: &[char], width: usize, break_words: bool, at_hyphens: bool) -> Vec<String> {
    let is_blank = |piece: &mut &[char]| piece.iter().all(char::is_ascii_whitespace);
    let mut pending = pieces(chars, at_hyphens);
    let mut lines = Vec::new();
    while !pending.is_empty() {
        pending.pop_if(|piece| !lines.is_empty() && is_blank(piece));
        let mut line = Vec::new();
        let mut used = 0;
        while let Some(piece) = pending.pop_if(|piece| used + piece.len() <= width) {
            used += piece.len();
            line.push(piece);
        }
        if let Some(long) = pending.pop_if(|piece| piece.len() > width && (break_words || line.is_empty())) {
            let fitting = &long[..if break_words { width - used } else { long.len() }];
            let hyphen = fitting
                .iter()
                .rposition(|c| *c == '-')
                .filter(|at| break_words && at_hyphens && fitting[..*at].iter().any(|c| *c != '-'));
            let (head, tail) = long.split_at(hyphen.map_or(fitting.len(), |at| at + 1));
            line.push(head);
            if !tail.is_empty() {
                pending.push(tail);
            }
        }
        line.pop_if(is_blank);
        if !line.is_empty() {
            lines.push(line.concat().into_iter().collect());
        }
    }
    lines
}
