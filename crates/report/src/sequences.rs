//! The terminal's escape sequences in what a callback in Python prints.

/// Which sequences pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sequences {
    /// Only those that colour text, for when a host could have written some.
    Colors,
    /// Those that move the cursor and erase too.
    All,
}

/// Cuts text into its sequences and the text between them. `true` marks a sequence.
pub(crate) fn pieces(mut text: &str) -> Vec<(&str, bool)> {
    let mut pieces = Vec::new();
    while let Some(start) = text.find("\x1b[") {
        let after_numbers = text[start + 2..].trim_start_matches(|c| matches!(c, ' '..='?'));
        let rest = after_numbers.strip_prefix(|c| matches!(c, '@'..='~')).unwrap_or(after_numbers);
        pieces.extend([(&text[..start], false), (&text[start..text.len() - rest.len()], true)]);
        text = rest;
    }
    pieces.push((text, false));
    pieces
}

impl Sequences {
    pub(crate) fn allows(self, sequence: &str) -> bool {
        match self {
            Self::Colors => is_color(sequence),
            Self::All => true,
        }
    }
}

/// A reset, a weight or a foreground colour.
fn is_color(sequence: &str) -> bool {
    let Some(numbers) = sequence.strip_prefix("\x1b[").and_then(|rest| rest.strip_suffix('m')) else { return false };
    if let Some(index) = numbers.strip_prefix("38;5;") {
        return index.parse::<u8>().is_ok();
    }
    numbers
        .split(';')
        .all(|number| number.is_empty() || matches!(number.parse(), Ok(0..=4_u8 | 30..=37 | 39 | 90..=97)))
}
