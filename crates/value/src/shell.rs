//! Splitting and quoting words as Python's `shlex` does in POSIX mode. Nothing is expanded.

use std::borrow::Cow;

use crate::{Error, Result};

pub fn split(text: &str) -> Result<Vec<String>> {
    words(text, false)
}

/// As [`split`], and an unquoted `#` ends the line, even in the middle of a word.
pub fn split_with_comments(text: &str) -> Result<Vec<String>> {
    words(text, true)
}

fn words(text: &str, comments: bool) -> Result<Vec<String>> {
    let mut words = Vec::new();
    let mut word: Option<String> = None;
    let mut quote = None;
    let mut chars = text.chars();
    while let Some(c) = chars.next() {
        match (c, quote) {
            (_, Some(open)) if c == open => quote = None,
            ('\\', None | Some('"')) => {
                let escaped = chars.next().ok_or_else(|| Error::failed("No escaped character"))?;
                let word = word.get_or_insert_default();
                if quote.is_some() && !matches!(escaped, '"' | '\\') {
                    word.push('\\');
                }
                word.push(escaped);
            }
            ('\'' | '"', None) => {
                quote = Some(c);
                word.get_or_insert_default();
            }
            (' ' | '\t' | '\r' | '\n', None) => words.extend(word.take()),
            ('#', None) if comments => {
                words.extend(word.take());
                chars.find(|c| *c == '\n');
            }
            _ => word.get_or_insert_default().push(c),
        }
    }
    if quote.is_some() {
        return Err(Error::failed("No closing quotation"));
    }
    words.extend(word);
    Ok(words)
}

/// The text as one word that a POSIX shell takes literally.
pub fn quote(text: &str) -> Cow<'_, str> {
    if !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || "_@%+=:,./-".contains(c)) {
        text.into()
    } else {
        format!("'{}'", text.replace('\'', "'\"'\"'")).into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn splits_as_shlex_does() {
        assert_eq!(split(r#"a "b \$c\"" '\' d\ e '' #f"#).unwrap(), ["a", r#"b \$c""#, "\\", "d e", "", "#f"]);
        assert_eq!(split_with_comments("a#b c\n'#d'").unwrap(), ["a", "#d"]);
        assert_eq!(split("a 'b").unwrap_err().to_string(), "No closing quotation");
    }

    #[test]
    fn a_quoted_word_reads_back() {
        for word in ["", "a b", "it's", "$(x)\n", "é"] {
            assert_eq!(split(&quote(word)).unwrap(), [word]);
        }
    }
}
