//! Writes the parts of a pattern that match one character in the engine's syntax: literals, categories and sets.
//! Every literal is written by its code, so that nothing takes on a meaning that only the engine gives it.

use std::ops::RangeInclusive;

use super::flags::Flags;

/// A set with no members.
pub(super) const NO_CHARACTER: &str = r"[^\x{0}-\x{10ffff}]";

/// Python takes these for one letter when it ignores case. Unicode's own folding keeps the last two apart.
const FORMS_OF_I: [char; 4] = ['i', 'I', 'İ', 'ı'];

pub(super) enum Member {
    /// Code points, which may be surrogates.
    Range(RangeInclusive<u32>),
    /// The letter of `\d`, `\s`, `\w` or an opposite.
    Category(char),
}

/// For ASCII text, the categories leave out the rest of Unicode. That makes the compiled pattern far smaller.
pub(super) fn category(letter: char, flags: Flags, is_ascii_text: bool) -> String {
    let members = match (letter.to_ascii_lowercase(), flags.ascii || is_ascii_text) {
        ('d', true) => "0-9",
        ('d', false) => r"\p{Nd}",
        ('s', _) if flags.ascii => r"\t-\r\x20",
        ('s', true) => r"\t-\r\x1c-\x20",
        ('s', false) => r"\s\x1c-\x1f",
        (_, true) => "0-9A-Za-z_",
        (_, false) => r"\p{L}\p{N}_",
    };
    if letter.is_uppercase() { format!("[^{members}]") } else { format!("[{members}]") }
}

pub(super) fn literal(code: u32, flags: Flags) -> String {
    let has_case = char::from_u32(code).is_none_or(|c| !c.is_ascii() || c.is_ascii_alphabetic());
    if char::from_u32(code).is_none() || (flags.ignore_case && has_case) {
        set(&[Member::Range(code..=code)], false, flags, false)
    } else {
        format!(r"\x{{{code:x}}}")
    }
}

pub(super) fn set(members: &[Member], is_negated: bool, flags: Flags, is_ascii_text: bool) -> String {
    let mut inside = String::new();
    for member in members {
        match member {
            Member::Category(letter) => inside += &category(*letter, flags, is_ascii_text),
            Member::Range(codes) => {
                inside += &range(codes);
                if flags.ignore_case {
                    inside.extend(other_cases(codes, flags));
                }
            }
        }
    }
    let set = if is_negated { format!("[^{inside}]") } else { format!("[{inside}]") };
    if flags.ignore_case && !flags.ascii { format!("(?i:{set})") } else { set }
}

/// The letters that the engine's own folding would not add to the range.
fn other_cases(codes: &RangeInclusive<u32>, flags: Flags) -> Vec<char> {
    let is_member = |letter: &char| codes.contains(&u32::from(*letter));
    if flags.ascii {
        let letters = ('a'..='z').chain('A'..='Z').filter(is_member);
        letters.flat_map(|letter| [letter.to_ascii_lowercase(), letter.to_ascii_uppercase()]).collect()
    } else if FORMS_OF_I.iter().any(is_member) {
        FORMS_OF_I.into()
    } else {
        Vec::new()
    }
}

/// No text holds a surrogate, so an end that is one moves inwards.
fn range(codes: &RangeInclusive<u32>) -> String {
    let low = char::from_u32(*codes.start()).unwrap_or('\u{e000}');
    let high = char::from_u32(*codes.end()).unwrap_or('\u{d7ff}');
    if low > high { NO_CHARACTER.into() } else { format!(r"\x{{{:x}}}-\x{{{:x}}}", u32::from(low), u32::from(high)) }
}
