//! Arguments written on one line, as in `src=a dest="b c" mode={{ mode }}`.
//! Quotes and Jinja's markers hold a word together, and a command's own spacing survives.

use crate::literal::escape_at;
use crate::{Error, Map, Result, Str};

/// The only keys that are taken out of a free-form command.
const COMMAND_KEYS: [&str; 8] =
    ["creates", "removes", "chdir", "executable", "warn", "stdin", "stdin_add_newline", "strip_empty_ends"];

/// What is open at some point of the text.
#[derive(Default)]
struct Nesting {
    quote: Option<char>,
    markers: [usize; 3],
}

impl Nesting {
    fn is_open(&self) -> bool {
        self.quote.is_some() || self.markers != [0; 3]
    }

    fn pass(&mut self, piece: &str) {
        let mut escaped = false;
        for c in piece.chars() {
            match self.quote {
                _ if escaped => {}
                Some(open) if open == c => self.quote = None,
                None if c == '"' || c == '\'' => self.quote = Some(c),
                _ => {}
            }
            escaped = c == '\\';
        }
        for (depth, (open, close)) in self.markers.iter_mut().zip([("{{", "}}"), ("{%", "%}"), ("{#", "#}")]) {
            *depth = (*depth + piece.matches(open).count()).saturating_sub(piece.matches(close).count());
        }
    }
}

/// Splits at spaces and line ends. A word keeps the line end and the extra spaces that follow it.
pub fn split(text: &str) -> Result<Vec<String>> {
    fn extend(words: &mut Vec<String>, more: &str) {
        match words.last_mut() {
            Some(word) => word.push_str(more),
            None => words.push(more.into()),
        }
    }

    let mut words = Vec::new();
    let mut nesting = Nesting::default();
    for line in text.split_inclusive('\n') {
        let mut ends_line = line.ends_with('\n');
        for (at, piece) in line.trim_end_matches('\n').split(' ').enumerate() {
            let space = if at > 0 { " " } else { "" };
            if piece == "\\" && nesting.quote.is_none() {
                ends_line = false;
                continue;
            }
            if nesting.is_open() || (piece.is_empty() && at > 0) {
                extend(&mut words, &format!("{space}{piece}"));
            } else if !piece.is_empty() {
                words.push(piece.into());
            }
            nesting.pass(piece);
        }
        if ends_line {
            extend(&mut words, "\n");
        }
    }
    if nesting.is_open() {
        let message = format!("failed at splitting arguments, either an unbalanced jinja2 block or quotes: {text}");
        return Err(Error::parse(message));
    }
    Ok(words)
}

/// Puts back together what [`split`] took apart.
pub fn join(words: &[String]) -> String {
    let mut text = String::new();
    for word in words {
        if !text.is_empty() && !text.ends_with('\n') {
            text.push(' ');
        }
        text.push_str(word);
    }
    text
}

/// The `key=value` words as entries, and all others joined under `_raw_params`.
pub fn parse(text: &Str, free_form: bool) -> Result<Map> {
    let mut entries = Map::new();
    let mut others = Vec::new();
    for word in split(text).map_err(|error| error.at(text.origin()))? {
        let decoded = decode_escapes(&word);
        let sign = decoded.match_indices('=').find(|(at, _)| *at > 0 && !decoded[..*at].ends_with('\\'));
        match sign.map(|(at, _)| (&decoded[..at], &decoded[at + 1..])) {
            Some((key, value)) if !free_form || COMMAND_KEYS.contains(&key) => {
                entries.insert(text.derive(key.trim()), text.derive(unquote(value.trim())));
            }
            None if decoded.contains('=') => others.push(decoded.replace("\\=", "=")),
            _ => others.push(word),
        }
    }
    if !others.is_empty() {
        entries.insert("_raw_params", text.derive(join(&others)));
    }
    Ok(match text.origin() {
        Some(origin) => entries.with_origin(origin.clone()),
        None => entries,
    })
}

/// Removes one pair of matching quotes from around the text.
pub fn unquote(text: &str) -> &str {
    let inside = ['"', '\''].into_iter().find_map(|quote| text.strip_prefix(quote)?.strip_suffix(quote));
    inside.filter(|inside| !inside.ends_with('\\')).unwrap_or(text)
}

/// Python's escapes, but for octal ones, which would swallow a regular expression's `\1`.
fn decode_escapes(word: &str) -> String {
    let mut out = String::new();
    let mut rest = word;
    while let Some((before, after)) = rest.split_once('\\') {
        out.push_str(before);
        let escape = escape_at(after).filter(|_| !after.starts_with(|c: char| c.is_ascii_digit()));
        let (c, length) = escape.unwrap_or(('\\', 0));
        out.push(c);
        rest = &after[length..];
    }
    out + rest
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Value;

    #[test]
    fn parses_as_the_reference_does() {
        for (text, free_form, expected) in [
            (r#"a=1 b="x y" c={{ d | e('f g') }}"#, false, r#"{'a': '1', 'b': 'x y', 'c': "{{ d | e('f g') }}"}"#),
            ("echo  a=b chdir=/tmp\n  ls", true, r"{'chdir': '/tmp', '_raw_params': 'echo  a=b ls'}"),
            ("a \\\nb\nc", true, r"{'_raw_params': 'a b\nc'}"),
            (r"line='a\tb\1' x\=y", false, r"{'line': 'a\tb\\1', '_raw_params': 'x=y'}"),
            ("", false, "{}"),
        ] {
            assert_eq!(Value::from(parse(&text.into(), free_form).unwrap()).repr(), expected);
        }
        assert!(split("a='b").is_err());
    }
}
