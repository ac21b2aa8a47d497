//! Python's literals: `ast.literal_eval`, and the number and escape syntax that `int()`, `float()` and Jinja share.

use crate::{MAX_DEPTH, Value};

/// The value of a Python literal, or `None` if the text is anything else. A set comes back as a list,
/// and `...` and an imaginary number as their text.
pub fn parse(text: &str) -> Option<Value> {
    Reader { rest: text, takes_json_words: false }.whole()
}

/// As [`parse`], and `true`, `false` and `null` are values too.
pub fn parse_with_json_words(text: &str) -> Option<Value> {
    Reader { rest: text, takes_json_words: true }.whole()
}

/// As [`any_integer`], for one that fits in 128 bits.
pub fn integer(text: &str, base: u32) -> Option<i128> {
    if let Value::Int(number) = any_integer(text, base)? { Some(number) } else { None }
}

/// Python's `int(text, base)`. Base 0 takes the base from the prefix.
pub fn any_integer(text: &str, base: u32) -> Option<Value> {
    let text = text.trim().to_ascii_lowercase();
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(&text);
    let prefixed = [("0x", 16), ("0o", 8), ("0b", 2)].into_iter().find_map(|(prefix, radix)| {
        let digits = unsigned.strip_prefix(prefix).filter(|_| base == 0 || base == radix)?;
        Some((digits.strip_prefix('_').unwrap_or(digits), radix))
    });
    let (digits, radix) = prefixed.unwrap_or((unsigned, if base == 0 { 10 } else { base }));
    if !(2..=36).contains(&radix) || !digits.split('_').all(|run| run.starts_with(|c: char| c.is_digit(radix))) {
        return None;
    }
    let sign = if text.starts_with('-') { "-" } else { "" };
    let number = Value::from_digits(&format!("{sign}{}", digits.replace('_', "")), radix)?;
    let leading_zero = base == 0 && prefixed.is_none() && number.is_truthy() && digits.starts_with('0');
    if leading_zero { None } else { Some(number) }
}

/// Python's `float(text)`.
pub fn float(text: &str) -> Option<f64> {
    let digit = |c: char| c.is_ascii_digit();
    let grouped =
        text.match_indices('_').all(|(at, _)| text[..at].ends_with(digit) && text[at + 1..].starts_with(digit));
    text.trim().replace('_', "").parse().ok().filter(|_| grouped)
}

/// The character that the text after a backslash stands for, and how many bytes the escape takes.
pub fn escape_at(text: &str) -> Option<(char, usize)> {
    let hexadecimal = |length: usize| {
        let code = text.get(1..=length)?.chars().try_fold(0_u32, |code, c| Some(code << 4 | c.to_digit(16)?))?;
        Some((char::from_u32(code)?, length + 1))
    };
    let simple = match text.chars().next()? {
        c @ ('\\' | '\'' | '"') => c,
        'a' => '\x07',
        'b' => '\x08',
        'f' => '\x0c',
        'n' => '\n',
        'r' => '\r',
        't' => '\t',
        'v' => '\x0b',
        'x' => return hexadecimal(2),
        'u' => return hexadecimal(4),
        'U' => return hexadecimal(8),
        '0'..='7' => {
            let length = text.bytes().take(3).take_while(|byte| matches!(byte, b'0'..=b'7')).count();
            return Some((char::from_u32(u32::from_str_radix(&text[..length], 8).ok()?)?, length));
        }
        _ => return None,
    };
    Some((simple, 1))
}

/// The inside of a string literal with its escapes decoded. `None` if a numeric or named escape cannot be.
pub fn unescape(text: &str) -> Option<String> {
    let mut out = String::new();
    let mut rest = text;
    while let Some((before, after)) = rest.split_once('\\') {
        out.push_str(before);
        rest = match escape_at(after) {
            Some((c, length)) => {
                out.push(c);
                &after[length..]
            }
            None if after.starts_with(['x', 'u', 'U', 'N']) => return None,
            None => after.strip_prefix('\n').unwrap_or_else(|| {
                out.push('\\');
                after
            }),
        };
    }
    Some(out + rest)
}

struct Reader<'a> {
    rest: &'a str,
    takes_json_words: bool,
}

impl Reader<'_> {
    fn whole(mut self) -> Option<Value> {
        let (mut items, comma) = self.items("", 0)?;
        if comma { Some(Value::Tuple(items.into())) } else { items.pop() }
    }

    fn skip_blanks(&mut self) {
        self.rest = self.rest.trim_start();
        while self.rest.starts_with('#') {
            self.rest = self.rest.split_once('\n').map_or("", |(_, rest)| rest.trim_start());
        }
    }

    /// An empty token is the end of the text.
    fn eat(&mut self, token: &str) -> bool {
        self.skip_blanks();
        let rest = self.rest.strip_prefix(token).filter(|rest| !token.is_empty() || rest.is_empty());
        self.rest = rest.unwrap_or(self.rest);
        rest.is_some()
    }

    /// The values up to the closing token, and whether there was a comma.
    fn items(&mut self, close: &str, depth: usize) -> Option<(Vec<Value>, bool)> {
        let mut items = Vec::new();
        let mut comma = false;
        while !self.eat(close) {
            items.push(self.value(depth)?);
            // Outside brackets, a line's end is the end of the literal.
            let is_at_line_end = close.is_empty() && self.rest.trim_start_matches([' ', '\t']).starts_with('\n');
            if is_at_line_end || !self.eat(",") {
                return self.eat(close).then_some((items, comma));
            }
            comma = true;
        }
        Some((items, comma))
    }

    fn value(&mut self, depth: usize) -> Option<Value> {
        if depth > MAX_DEPTH {
            None
        } else if self.eat("[") {
            Some(self.items("]", depth + 1)?.0.into())
        } else if self.eat("(") {
            let (mut items, comma) = self.items(")", depth + 1)?;
            if comma || items.is_empty() { Some(Value::Tuple(items.into())) } else { items.pop() }
        } else if self.eat("set()") {
            Some(Vec::<Value>::new().into())
        } else if self.eat("{") {
            self.braces(depth + 1)
        } else if let Some(mut text) = self.string() {
            while let Some(more) = self.string() {
                text += &more;
            }
            Some(text.into())
        } else {
            self.word()
        }
    }

    fn braces(&mut self, depth: usize) -> Option<Value> {
        let mut entries = Vec::new();
        while !self.eat("}") {
            let key = self.value(depth).filter(|key| !matches!(key, Value::List(_) | Value::Map(_)))?;
            entries.push((key, if self.eat(":") { Some(self.value(depth)?) } else { None }));
            if !self.eat(",") && !self.rest.starts_with('}') {
                return None;
            }
        }
        let with_values = entries.iter().filter(|(_, value)| value.is_some()).count();
        let count = entries.len();
        let map: crate::Map = entries.into_iter().collect();
        if with_values == count { Some(map.into()) } else { (with_values == 0).then(|| map.keys().collect()) }
    }

    fn string(&mut self) -> Option<String> {
        self.skip_blanks();
        let quoted = self.rest.strip_prefix(['r', 'R', 'u', 'U', 'b', 'B']).unwrap_or(self.rest);
        let quote = ["'''", "\"\"\"", "'", "\""].into_iter().find(|quote| quoted.starts_with(quote))?;
        let body = &quoted[quote.len()..];
        let mut chars = body.char_indices();
        let end = loop {
            match chars.next()? {
                (at, _) if body[at..].starts_with(quote) => break at,
                (_, '\\') => {
                    chars.next();
                }
                (_, '\n') if quote.len() == 1 => return None,
                _ => {}
            }
        };
        let text = if self.rest.starts_with(['r', 'R']) { body[..end].into() } else { unescape(&body[..end])? };
        self.rest = &body[end + quote.len()..];
        Some(text)
    }

    fn word(&mut self) -> Option<Value> {
        let sign = if self.rest.starts_with(['+', '-']) { &self.rest[..1] } else { "" };
        let unsigned = self.rest[sign.len()..].trim_start();
        let end = unsigned.find(|c: char| !c.is_ascii_alphanumeric() && !"_.+-".contains(c));
        let (word, rest) = unsigned.split_at(end.unwrap_or(unsigned.len()));
        self.rest = rest;
        let word = &*format!("{sign}{word}");
        match word {
            "True" => Some(true.into()),
            "False" => Some(false.into()),
            "None" => Some(Value::None),
            "true" | "false" if self.takes_json_words => Some((word == "true").into()),
            "null" if self.takes_json_words => Some(Value::None),
            "..." => Some(word.into()),
            _ if word.strip_suffix(['j', 'J']).and_then(float).is_some() => Some(word.into()),
            _ => any_integer(word, 0)
                .or_else(|| float(word).filter(|_| word.contains(['.', 'e', 'E'])).map(Value::Float)),
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn reads_literals_and_nothing_else() {
        for (text, expected) in [
            ("[1, -2.5e1, 'a' \"b\", (None,), {'k': True,}]", "[1, -25.0, 'ab', (None,), {'k': True}]"),
            ("0x1F # note", "31"),
            ("1,2", "(1, 2)"),
            (r"'\x41\d'", r"'A\\d'"),
            ("1_000", "1000"),
            ("[set(), {1, 1}]", "[[], [1]]"),
            ("[..., 1j]", "['...', '1j']"),
            ("[- 1, + 2.5]", "[-1, 2.5]"),
            ("- True", ""),
            ("- -1", ""),
            ("0755", ""),
            ("true", ""),
            ("inf", ""),
            ("10.0.0.1", ""),
            ("1 2", ""),
            ("", ""),
        ] {
            assert_eq!(super::parse(text).map(|value| value.repr()).unwrap_or_default(), expected, "{text}");
        }
    }
}
