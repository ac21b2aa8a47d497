//! The tokens of a JMESPath query.

use churten_value::{Error, Result, Value, json};

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Token {
    Name(Value),
    QuotedName(Value),
    Literal(Value),
    Number(i64),
    Symbol(&'static str),
    End,
}

const SYMBOLS: [&str; 24] = [
    "[]", "[?", "||", "&&", "==", "!=", "<=", ">=", "<", ">", "!", "|", "&", ".", "*", "[", "]", "{", "}", "(", ")",
    ",", ":", "@",
];

/// Each token with its column.
pub(super) fn tokens(query: &str) -> Result<Vec<(Token, usize)>> {
    let mut tokens = Vec::new();
    let mut rest = query.trim_start();
    while let Some(first) = rest.chars().next() {
        let column = query.len() - rest.len() + 1;
        let wrong = |what: &str| Error::failed(format!("{what} at column {column}."));
        let run = |belongs: fn(char) -> bool| &rest[..rest[1..].find(|c| !belongs(c)).map_or(rest.len(), |at| at + 1)];
        let (token, text) = match first {
            'a'..='z' | 'A'..='Z' | '_' => {
                let name = run(|c| c.is_ascii_alphanumeric() || c == '_');
                (Token::Name(name.into()), name)
            }
            '-' | '0'..='9' => {
                let digits = run(|c| c.is_ascii_digit());
                (Token::Number(digits.parse().map_err(|_| wrong("A number was expected"))?), digits)
            }
            '"' | '\'' | '`' => {
                let text = quoted(rest, first).ok_or_else(|| wrong("A quote is never closed"))?;
                (constant(text, first).map_err(|_| wrong("Invalid quoted text"))?, text)
            }
            _ => {
                let symbol = SYMBOLS
                    .into_iter()
                    .find(|symbol| rest.starts_with(symbol))
                    .ok_or_else(|| wrong(&format!("Unexpected '{first}'")))?;
                (Token::Symbol(symbol), symbol)
            }
        };
        tokens.push((token, column));
        rest = rest[text.len()..].trim_start();
    }
    Ok(tokens)
}

/// The text up to and including the closing quote.
fn quoted(text: &str, quote: char) -> Option<&str> {
    let mut is_escaped = false;
    let end = text[1..].find(|c| {
        let closes = c == quote && !is_escaped;
        is_escaped = c == '\\' && !is_escaped;
        closes
    })?;
    Some(&text[..end + 2])
}

/// Between backticks, what is not JSON is a string: an old spelling that playbooks are full of.
fn constant(text: &str, quote: char) -> Result<Token> {
    let inside = text[1..text.len() - 1].replace(&format!("\\{quote}"), &quote.to_string());
    match quote {
        '"' => json::parse(text).map(Token::QuotedName),
        '\'' => Ok(Token::Literal(inside.into())),
        _ => json::parse(&inside).or_else(|_| json::parse(&format!("\"{}\"", inside.trim_start()))).map(Token::Literal),
    }
}
