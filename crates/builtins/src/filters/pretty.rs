//! `pprint`: Python's layout of a value in 80 columns.

use churten_jinja::Depth::Deep;
use churten_jinja::methods::text;
use churten_value::Value;

use super::filter::Filter;

pub(super) const FILTERS: &[Filter] = &[Filter::new("pprint", Deep, |templar, input, args| {
    args.none()?;
    Ok(match &input {
        Value::Str(whole) if width(&input.repr()) > WIDTH => match pieces(whole, WIDTH - 1, 1)[..] {
            [_] => input.repr(),
            ref pieces => format!("({})", pieces.join("\n ")),
        },
        // Python does not recognise the lists and mappings of newer releases, and leaves them on one line.
        _ if templar.rules().dumps_sort_keys_by_value => layout(&sorted(&input), 0, 0),
        _ => input.repr(),
    }
    .into())
})];

const WIDTH: usize = 80;

fn width(text: &str) -> usize {
    text.chars().count()
}

fn sorted(value: &Value) -> Value {
    match value {
        Value::List(items) => items.iter().map(sorted).collect(),
        Value::Tuple(items) => Value::Tuple(items.iter().map(sorted).collect()),
        Value::Map(entries) => {
            let mut pairs: Vec<_> = entries.iter().map(|(key, item)| (key, sorted(item))).collect();
            pairs.sort_by(|a, b| a.0.key_order(b.0));
            Value::Map(pairs.into_iter().collect())
        }
        other => other.clone(),
    }
}

/// A value that starts in the column `indent`, and is followed by `closing` characters on its last line.
fn layout(value: &Value, indent: usize, closing: usize) -> String {
    let one_line = value.repr();
    if indent + width(&one_line) + closing <= WIDTH {
        return one_line;
    }
    let (open, close, entries): (_, _, Vec<(String, &Value)>) = match value {
        Value::Str(whole) => {
            return pieces(whole, WIDTH.saturating_sub(indent), closing).join(&format!("\n{:indent$}", ""));
        }
        Value::Map(entries) => ("{", "}", entries.iter().map(|(key, item)| (key.repr() + ": ", item)).collect()),
        Value::List(items) => ("[", "]", items.iter().map(|item| (String::new(), item)).collect()),
        Value::Tuple(items) => {
            ("(", if items.len() == 1 { ",)" } else { ")" }, items.iter().map(|item| (String::new(), item)).collect())
        }
        _ => return one_line,
    };
    let indent = indent + 1;
    let lines = entries.iter().enumerate().map(|(index, (label, item))| {
        let closing = if index + 1 == entries.len() { closing + close.len() } else { 1 };
        format!("{label}{}", layout(item, indent + width(label), closing))
    });
    format!("{open}{}{close}", lines.collect::<Vec<_>>().join(&format!(",\n{:indent$}", "")))
}

/// The text as quoted pieces, broken after each line and between words so that they fit in `room` columns.
fn pieces(whole: &str, room: usize, closing: usize) -> Vec<String> {
    let quoted = |text: &str| Value::from(text).repr();
    let mut pieces = Vec::new();
    let lines = text::lines(whole, true);
    for (number, line) in (1..).zip(&lines) {
        let words = line
            .char_indices()
            .zip(line.chars().skip(1))
            .filter(|((_, c), next)| c.is_whitespace() && !next.is_whitespace());
        let mut start = 0;
        let mut fitted = 0;
        for end in words.map(|((at, c), _)| at + c.len_utf8()).chain([line.len()]) {
            let room = if number == lines.len() && end == line.len() { room.saturating_sub(closing) } else { room };
            if width(&quoted(&line[start..end])) > room && fitted > start {
                pieces.push(quoted(&line[start..fitted]));
                start = fitted;
            }
            fitted = end;
        }
        pieces.push(quoted(&line[start..]));
    }
    if pieces.is_empty() { vec![quoted(whole)] } else { pieces }
}
