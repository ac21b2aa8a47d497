//! A compiled pattern, and the searches that it makes.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, LazyLock, Mutex, OnceLock, PoisonError};

use fancy_regex::{RegexBuilder, RegexInput};

use super::flags::Flags;
use super::syntax;
use crate::{Error, Result};

const MAX_BACKTRACKS: usize = 20_000_000;

const MAX_CACHED: usize = 1000;

/// Byte `b` of invalid UTF-8 is held as the private-use character at this offset plus `b`.
const RAW_BYTES: u32 = 0x10_ff00;

/// Cheap to clone. Patterns are compiled once for the process.
#[derive(Clone, Debug)]
pub struct Regex(Arc<Compiled>);

#[derive(Debug)]
struct Compiled {
    pattern: String,
    flags: Flags,
    /// For text with no final newline, where `$` is simply the end and needs no backtracking.
    simple: fancy_regex::Regex,
    general: OnceLock<Result<fancy_regex::Regex>>,
    not_empty: OnceLock<Option<fancy_regex::Regex>>,
}

/// One match. Group 0 is the whole of it.
#[derive(Clone, Debug)]
pub struct Match<'t> {
    text: &'t str,
    groups: Vec<Option<Range<usize>>>,
}

impl<'t> Match<'t> {
    pub fn group(&self, index: usize) -> Option<&'t str> {
        self.text.get(self.groups.get(index)?.clone()?)
    }

    pub fn as_str(&self) -> &'t str {
        self.group(0).unwrap_or_default()
    }

    /// The place in the text, in bytes.
    pub fn range(&self) -> Range<usize> {
        self.groups.first().cloned().flatten().unwrap_or_default()
    }
}

fn build(pattern: &str, flags: Flags, final_newline: bool, not_empty: bool) -> Result<fancy_regex::Regex> {
    let invalid = |problem: String| Error::failed(format!("Invalid regular expression '{pattern}': {problem}"));
    let translated = syntax::translate(pattern, flags, final_newline).map_err(invalid)?;
    let mut builder = RegexBuilder::new(&translated);
    builder.backtrack_limit(MAX_BACKTRACKS).find_not_empty(not_empty);
    builder.build().map_err(|error| invalid(error.to_string()))
}

impl Regex {
    pub fn new(pattern: &str, flags: Flags) -> Result<Self> {
        static CACHE: LazyLock<Mutex<HashMap<(String, Flags), Regex>>> = LazyLock::new(Mutex::default);
        let cache = || CACHE.lock().unwrap_or_else(PoisonError::into_inner);
        let key = (pattern.to_string(), flags);
        if let Some(regex) = cache().get(&key) {
            return Ok(regex.clone());
        }
        let simple = build(pattern, flags, false, false)?;
        let general = OnceLock::new();
        let not_empty = OnceLock::new();
        let regex = Self(Arc::new(Compiled { pattern: pattern.into(), flags, simple, general, not_empty }));
        let mut cache = cache();
        if cache.len() >= MAX_CACHED {
            cache.clear();
        }
        cache.insert(key, regex.clone());
        Ok(regex)
    }

    /// The number of groups, the whole match not counted.
    pub fn group_count(&self) -> usize {
        self.0.simple.captures_len() - 1
    }

    pub fn group_index(&self, name: &str) -> Option<usize> {
        self.0.simple.capture_names().position(|group| group == Some(name))
    }

    /// Whether the pattern is found anywhere.
    pub fn is_match(&self, text: &str) -> Result<bool> {
        self.engine(text)?.is_match(text).map_err(|error| self.gave_up(&error))
    }

    /// Python's `search`.
    pub fn search<'t>(&self, text: &'t str) -> Result<Option<Match<'t>>> {
        self.run(self.engine(text)?, text, 0, false)
    }

    /// Python's `match`.
    pub fn match_start<'t>(&self, text: &'t str) -> Result<Option<Match<'t>>> {
        self.run(self.engine(text)?, text, 0, true)
    }

    /// Python's `fullmatch`.
    pub fn match_whole<'t>(&self, text: &'t str) -> Result<Option<Match<'t>>> {
        Self::new(&format!("(?:{})\\Z", self.0.pattern), self.0.flags)?.match_start(text)
    }

    /// Python's `finditer`.
    pub fn find_all<'t>(&self, text: &'t str) -> Result<Vec<Match<'t>>> {
        let mut all = Vec::new();
        self.each(text, 0, &mut |found| {
            all.push(found);
            crate::check_items(all.len())
        })?;
        Ok(all)
    }

    pub(super) fn each<'t>(
        &self,
        text: &'t str,
        limit: usize,
        visit: &mut dyn FnMut(Match<'t>) -> Result<()>,
    ) -> Result<()> {
        let engine = self.engine(text)?;
        let mut next = self.run(engine, text, 0, false)?;
        let mut seen = 0;
        while let Some(found) = next {
            let range = found.range();
            visit(found)?;
            seen += 1;
            if seen == limit {
                break;
            }
            next = if range.is_empty() {
                self.after_empty(text, range.end)?
            } else {
                self.run(engine, text, range.end, false)?
            };
        }
        Ok(())
    }

    /// After an empty match, Python first tries for a longer one at the same place.
    fn after_empty<'t>(&self, text: &'t str, at: usize) -> Result<Option<Match<'t>>> {
        let Some(c) = text[at..].chars().next() else { return Ok(None) };
        // Building fails for a pattern that can only ever be empty.
        let not_empty = self.0.not_empty.get_or_init(|| build(&self.0.pattern, self.0.flags, true, true).ok());
        let longer = not_empty.as_ref().map(|engine| self.run(engine, text, at, true)).transpose()?.flatten();
        if longer.is_some() { Ok(longer) } else { self.run(self.engine(text)?, text, at + c.len_utf8(), false) }
    }

    fn engine(&self, text: &str) -> Result<&fancy_regex::Regex> {
        let Compiled { pattern, flags, simple, general, .. } = &*self.0;
        if !text.ends_with('\n') || !pattern.contains('$') {
            return Ok(simple);
        }
        general.get_or_init(|| build(pattern, *flags, true, false)).as_ref().map_err(Clone::clone)
    }

    fn run<'t>(
        &self,
        engine: &fancy_regex::Regex,
        text: &'t str,
        at: usize,
        anchored: bool,
    ) -> Result<Option<Match<'t>>> {
        let input = RegexInput::new(text).from_pos(at).anchored(anchored);
        let captures = engine.captures_input(input).map_err(|error| self.gave_up(&error))?;
        Ok(captures.map(|all| Match { text, groups: all.iter().map(|group| Some(group?.range())).collect() }))
    }

    fn gave_up(&self, error: &fancy_regex::Error) -> Error {
        Error::failed(format!("The regular expression '{}' went past the limit on its work: {error}", self.0.pattern))
    }
}

/// Python's `re.escape`.
pub fn escape(text: &str) -> String {
    let special = |c: char| "()[]{}?*+-|^$\\.&~# \t\n\r\x0b\x0c".contains(c);
    text.chars().flat_map(|c| special(c).then_some('\\').into_iter().chain([c])).collect()
}

/// Any bytes as text, from which [`encode`] gives the same bytes back.
pub fn decode(bytes: &[u8]) -> String {
    let raw = |byte: &u8| char::from_u32(RAW_BYTES + u32::from(*byte));
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        for c in chunk.valid().chars() {
            match raw_byte(c) {
                Some(_) => text.extend(c.encode_utf8(&mut [0; 4]).as_bytes().iter().filter_map(raw)),
                None => text.push(c),
            }
        }
        text.extend(chunk.invalid().iter().filter_map(raw));
    }
    text
}

pub fn encode(text: &str) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(text.len());
    for c in text.chars() {
        match raw_byte(c) {
            Some(byte) => bytes.push(byte),
            None => bytes.extend(c.encode_utf8(&mut [0; 4]).as_bytes()),
        }
    }
    bytes
}

fn raw_byte(c: char) -> Option<u8> {
    u8::try_from(u32::from(c).checked_sub(RAW_BYTES)?).ok().filter(|byte| !byte.is_ascii())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn replaces_as_python_does() {
        for (pattern, replacement, text, expected) in [
            ("^(.*)$", r"<\1>", "ab\n", "<ab>\n"),
            ("(.*)", r"<\1>", "ab", "<ab><>"),
            ("x*", "-", "axb", "-a--b-"),
            ("|b", "-", "b", "---"),
            ("^", "#", "a\nb", "#a\nb"),
            ("(?m)^|$", "#", "a\nb\n", "#a#\n#b#\n#"),
            (r"b\Z", "X", "b\n", "b\n"),
            (r"[[]|[]]|\<", "", "[a]<", "a"),
            (r"[\w-]+|[a&&b]", "X", "a-b &", "X X"),
            (r"(?P<n>a)(?P=n)(b)?", r"\g<n>\2\g<1>0\n$1\.", "aa", "aa0\n$1\\."),
            (r"a{,2}\101{x", "X", "aaA{x", "X"),
            (r"(?ix) a \  b # note", "X", "A B", "X"),
            (r"(?a)\w+", "X", "aé", "Xé"),
            (r"(?<!a)b(?#note)", "X", "abb", "abX"),
        ] {
            let regex = Regex::new(pattern, Flags::default()).unwrap();
            assert_eq!(regex.replace(text, replacement, 0).unwrap().0, expected, "{pattern}");
        }
    }

    #[test]
    fn refuses_what_python_refuses() {
        for pattern in [r"\p{L}", "(", "*a", "[a", r"\h", "a\\"] {
            assert!(Regex::new(pattern, Flags::default()).is_err(), "{pattern}");
        }
        assert!(Regex::new("a", Flags::default()).unwrap().replace("", r"\1", 0).is_err());
    }

    #[test]
    fn any_bytes_survive() {
        let bytes = [b"caf\xe9 \xff".as_slice(), "é\u{10ffe9}".as_bytes()].concat();
        assert_eq!(encode(&decode(&bytes)), bytes);
    }
}
