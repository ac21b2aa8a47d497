//! A compiled pattern, and the searches that it makes.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use fancy_regex::{RegexBuilder, RegexInput};

use super::flags::Flags;
use super::reader::Problem;
use super::syntax::{self, TextKind};
use crate::{Error, Result};

const MAX_BACKTRACKS: usize = 20_000_000;

/// Each copy of Unicode's `\w` in a counted repetition takes tens of kilobytes.
const MAX_COMPILED_BYTES: usize = 200 << 20;

const MAX_CACHED: usize = 1000;

/// Cheap to clone. Patterns are compiled once for the process.
#[derive(Clone, Debug)]
pub struct Regex(Arc<Compiled>);

#[derive(Debug)]
struct Compiled {
    pattern: String,
    flags: Flags,
    group_names: Vec<Option<String>>,
    /// For the default variant, which most searches use.
    usual_engine: Engine,
    other_engines: Mutex<HashMap<Variant, Result<Engine>>>,
}

type Engine = Arc<fancy_regex::Regex>;

/// A pattern is compiled anew for each kind of search that needs it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
struct Variant {
    text: TextKind,
    must_reach_end: bool,
    must_not_be_empty: bool,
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

/// The engine, and the names of the groups.
fn build(pattern: &str, flags: Flags, variant: Variant) -> Result<(Engine, Vec<Option<String>>)> {
    let invalid = |problem: String| Error::failed(format!("Invalid regular expression '{pattern}': {problem}"));
    let translation = syntax::translate(pattern, flags, variant.text).map_err(|problem| match problem {
        Problem::Invalid(problem) => invalid(problem),
        Problem::NeedsPython(reason) => Error::declined(format!("The regular expression '{pattern}', which {reason},")),
    })?;
    let translated =
        if variant.must_reach_end { format!(r"(?:{})\z", translation.pattern) } else { translation.pattern };
    let mut builder = RegexBuilder::new(&translated);
    builder.backtrack_limit(MAX_BACKTRACKS).delegate_size_limit(MAX_COMPILED_BYTES);
    builder.find_not_empty(variant.must_not_be_empty);
    let engine = builder.build().map_err(|error| invalid(error.to_string()))?;
    Ok((engine.into(), translation.group_names))
}

impl Regex {
    pub fn new(pattern: &str, flags: Flags) -> Result<Self> {
        static CACHE: LazyLock<Mutex<HashMap<(String, Flags), Regex>>> = LazyLock::new(Mutex::default);
        let cache = || CACHE.lock().unwrap_or_else(PoisonError::into_inner);
        let key = (pattern.to_string(), flags);
        if let Some(regex) = cache().get(&key) {
            return Ok(regex.clone());
        }
        let (usual_engine, group_names) = build(pattern, flags, Variant::default())?;
        let other_engines = Mutex::default();
        let regex =
            Self(Arc::new(Compiled { pattern: pattern.into(), flags, group_names, usual_engine, other_engines }));
        let mut cache = cache();
        if cache.len() >= MAX_CACHED {
            cache.clear();
        }
        cache.insert(key, regex.clone());
        Ok(regex)
    }

    /// The number of groups, the whole match not counted.
    pub fn group_count(&self) -> usize {
        self.0.group_names.len()
    }

    pub fn group_index(&self, name: &str) -> Option<usize> {
        Some(self.0.group_names.iter().position(|group| group.as_deref() == Some(name))? + 1)
    }

    /// Whether the pattern is found anywhere.
    pub fn is_match(&self, text: &str) -> Result<bool> {
        self.engine(self.variant_for(text))?.is_match(text).map_err(|error| self.gave_up(&error))
    }

    /// Python's `search`.
    pub fn search<'t>(&self, text: &'t str) -> Result<Option<Match<'t>>> {
        self.run(&self.engine(self.variant_for(text))?, text, 0, false)
    }

    /// Python's `match`.
    pub fn match_start<'t>(&self, text: &'t str) -> Result<Option<Match<'t>>> {
        self.run(&self.engine(self.variant_for(text))?, text, 0, true)
    }

    /// Python's `fullmatch`.
    pub fn match_whole<'t>(&self, text: &'t str) -> Result<Option<Match<'t>>> {
        self.run(&self.engine(Variant { must_reach_end: true, ..self.variant_for(text) })?, text, 0, true)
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
        let variant = self.variant_for(text);
        let engine = &self.engine(variant)?;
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
                self.after_empty(variant, text, range.end)?
            } else {
                self.run(engine, text, range.end, false)?
            };
        }
        Ok(())
    }

    /// After an empty match, Python first tries for a longer one at the same place.
    fn after_empty<'t>(&self, variant: Variant, text: &'t str, at: usize) -> Result<Option<Match<'t>>> {
        let Some(c) = text[at..].chars().next() else { return Ok(None) };
        // Building fails for a pattern that can only ever be empty.
        if let Ok(engine) = self.engine(Variant { must_not_be_empty: true, ..variant })
            && let Some(longer) = self.run(&engine, text, at, true)?
        {
            return Ok(Some(longer));
        }
        self.run(&self.engine(variant)?, text, at + c.len_utf8(), false)
    }

    /// Leaves out what cannot matter to this pattern, so that fewer variants are compiled.
    fn variant_for(&self, text: &str) -> Variant {
        let has_escapes = self.0.pattern.contains('\\');
        let text = TextKind {
            has_final_newline: text.ends_with('\n') && self.0.pattern.contains('$'),
            has_non_ascii: has_escapes && !text.is_ascii(),
            is_empty: text.is_empty() && self.0.pattern.contains(r"\B"),
        };
        Variant { text, ..Variant::default() }
    }

    fn engine(&self, variant: Variant) -> Result<Engine> {
        if variant == Variant::default() {
            return Ok(self.0.usual_engine.clone());
        }
        let mut engines = self.0.other_engines.lock().unwrap_or_else(PoisonError::into_inner);
        engines.entry(variant).or_insert_with(|| Ok(build(&self.0.pattern, self.0.flags, variant)?.0)).clone()
    }

    fn run<'t>(&self, engine: &Engine, text: &'t str, at: usize, anchored: bool) -> Result<Option<Match<'t>>> {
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
    fn declines_what_depends_on_the_release_of_python() {
        for pattern in ["^(?i)a", "a|(?i)b", r"a\z", r"\N{DIGIT ONE}"] {
            assert!(Regex::new(pattern, Flags::default()).unwrap_err().is_declined(), "{pattern}");
        }
    }

    #[test]
    fn refuses_what_python_refuses() {
        for pattern in [r"\p{L}", "(", "*a", "[a", r"\h", "a\\"] {
            assert!(Regex::new(pattern, Flags::default()).is_err(), "{pattern}");
        }
        assert!(Regex::new("a", Flags::default()).unwrap().replace("", r"\1", 0).is_err());
    }
}
