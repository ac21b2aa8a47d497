//! Reads the small parts of a Python pattern: escapes, sets, the bounds of a repetition and inline flags.

use super::characters::Member;
use super::flags::Flags;
use crate::literal::escape_at;

pub(super) enum Problem {
    Invalid(String),
    /// Some releases of Python accept the pattern, and only a real one can say what it means.
    NeedsPython(&'static str),
}

impl<T: Into<String>> From<T> for Problem {
    fn from(message: T) -> Self {
        Self::Invalid(message.into())
    }
}

pub(super) type SyntaxResult<T = ()> = Result<T, Problem>;

pub(super) struct Reader<'a> {
    pub(super) rest: &'a str,
}

impl<'a> Reader<'a> {
    pub(super) fn next(&mut self) -> Option<char> {
        let c = self.rest.chars().next()?;
        self.rest = &self.rest[c.len_utf8()..];
        Some(c)
    }

    pub(super) fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    pub(super) fn until(&mut self, end: char) -> SyntaxResult<&'a str> {
        let (text, rest) = self.rest.split_once(end).ok_or_else(|| format!("missing {end}"))?;
        self.rest = rest;
        Ok(text)
    }

    /// Passes over a comment and its end, which a backslash escapes. False if the pattern ends first.
    pub(super) fn skip_past(&mut self, end: char) -> bool {
        while let Some(c) = self.next() {
            if c == end {
                return true;
            } else if c == '\\' {
                self.next();
            }
        }
        false
    }

    /// The least and the most of `{m}`, `{m,}`, `{,n}` or `{m,n}`, after the brace. `None` if it opens none of them.
    pub(super) fn bounds(&mut self) -> SyntaxResult<Option<(u32, Option<u32>)>> {
        let Some((inside, rest)) = self.rest.split_once('}') else { return Ok(None) };
        let (least, most) = inside.split_once(',').unwrap_or((inside, inside));
        if inside.is_empty() || !least.bytes().chain(most.bytes()).all(|byte| byte.is_ascii_digit()) {
            return Ok(None);
        }
        self.rest = rest;
        let number = |digits: &str| digits.parse::<u32>().map_err(|_| "the repetition number is too large");
        let least = if least.is_empty() { 0 } else { number(least)? };
        let most = if most.is_empty() { None } else { Some(number(most)?) };
        if most.is_some_and(|most| most < least) {
            return Err("min repeat greater than max repeat".into());
        }
        Ok(Some((least, most)))
    }

    /// The category or the character after a backslash.
    pub(super) fn escape(&mut self) -> SyntaxResult<Member> {
        let text = self.rest;
        let first = self.next().ok_or("bad escape (end of pattern)")?;
        let hexadecimal = |digits: usize| {
            let code = text.get(1..=digits)?.chars().try_fold(0_u32, |code, c| Some(code << 4 | c.to_digit(16)?))?;
            if code <= u32::from(char::MAX) { Some((code, digits + 1)) } else { None }
        };
        let read = match (first, escape_at(text)) {
            ('d' | 'D' | 's' | 'S' | 'w' | 'W', _) => return Ok(Member::Category(first)),
            ('N', _) if text.starts_with("N{") => return Err(Problem::NeedsPython("names a character with \\N")),
            ('u', _) => hexadecimal(4),
            ('U', _) => hexadecimal(8),
            (_, Some(('\u{100}'.., _))) => return Err("octal escape value outside of range 0-0o377".into()),
            (_, Some((c, length))) => Some((c.into(), length)),
            _ if first.is_ascii_alphanumeric() => None,
            _ => Some((first.into(), first.len_utf8())),
        };
        let (code, length) = read.ok_or_else(|| format!("bad escape \\{first}"))?;
        self.rest = &text[length..];
        Ok(Member::Range(code..=code))
    }

    /// The members of a set, after its `[` or `[^`.
    pub(super) fn set(&mut self) -> SyntaxResult<Vec<Member>> {
        let mut members = Vec::new();
        while members.is_empty() || !self.eat("]") {
            let first = self.member()?;
            if self.rest.starts_with("-]") || !self.eat("-") {
                members.push(first);
                continue;
            }
            match (first, self.member()?) {
                (Member::Range(low), Member::Range(high)) if low.start() <= high.end() => {
                    members.push(Member::Range(*low.start()..=*high.end()));
                }
                _ => return Err("bad character range".into()),
            }
        }
        Ok(members)
    }

    fn member(&mut self) -> SyntaxResult<Member> {
        match self.next().ok_or("unterminated character set")? {
            '\\' => self.escape(),
            c => Ok(Member::Range(c.into()..=c.into())),
        }
    }

    /// Applies the letters after `(?` to the flags. True if they end with `)`, and so hold for the whole pattern.
    pub(super) fn inline_flags(&mut self, flags: &mut Flags) -> SyntaxResult<bool> {
        let end = self.rest.find([':', ')']).ok_or("missing -, : or )")?;
        let (letters, rest) = self.rest.split_at(end);
        self.rest = &rest[1..];
        let is_global = rest.starts_with(')');
        let (on, off) = letters.split_once('-').unwrap_or((letters, ""));
        if letters.is_empty() || letters.ends_with('-') || (is_global && !off.is_empty()) {
            return Err("bad inline flags: a flag can be turned off only in a group such as (?-i:...)".into());
        }
        if off.contains(|letter| on.contains(letter)) || (on.contains('a') && on.contains('u')) {
            return Err("bad inline flags: they contradict each other".into());
        }
        for (letters, is_on) in [(on, true), (off, false)] {
            for letter in letters.chars() {
                match letter {
                    'i' => flags.ignore_case = is_on,
                    'm' => flags.multiline = is_on,
                    's' => flags.dot_all = is_on,
                    'x' => flags.verbose = is_on,
                    'u' if is_global && flags.ascii => return Err("ASCII and UNICODE flags are incompatible".into()),
                    'a' | 'u' if is_on => flags.ascii = letter == 'a',
                    other => return Err(format!("unknown extension ?{other}").into()),
                }
            }
        }
        Ok(is_global)
    }
}
