//! Rewrites a Python pattern in the engine's syntax. Every literal that is not a letter or digit is written by its
//! code, so nothing takes on a meaning that only the engine gives it.

use std::fmt::Write;

use super::flags::Flags;
use crate::Result;
use crate::literal::escape_at;

type SyntaxResult<T = ()> = Result<T, String>;

/// `final_newline` says whether `$` must also match before a newline that ends the text.
pub(super) fn translate(pattern: &str, flags: Flags, final_newline: bool) -> SyntaxResult<String> {
    let mut out = String::new();
    if flags.ignore_case {
        out.push_str("(?i)");
    }
    let mut translator = Translator { rest: pattern, out, flags, outer: Vec::new(), final_newline };
    while let Some(c) = translator.next() {
        translator.element(c)?;
    }
    if translator.outer.is_empty() { Ok(translator.out) } else { Err("missing ), unterminated subpattern".into()) }
}

struct Translator<'a> {
    rest: &'a str,
    out: String,
    flags: Flags,
    /// The flags outside each open group.
    outer: Vec<Flags>,
    final_newline: bool,
}

impl<'a> Translator<'a> {
    fn next(&mut self) -> Option<char> {
        let c = self.rest.chars().next()?;
        self.rest = &self.rest[c.len_utf8()..];
        Some(c)
    }

    fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    fn until(&mut self, end: char) -> SyntaxResult<&'a str> {
        let (text, rest) = self.rest.split_once(end).ok_or_else(|| format!("missing {end}"))?;
        self.rest = rest;
        Ok(text)
    }

    fn literal(&mut self, c: char) {
        if c.is_alphanumeric() {
            self.out.push(c);
        } else {
            let _ = write!(self.out, "\\x{{{:x}}}", u32::from(c));
        }
    }

    fn element(&mut self, c: char) -> SyntaxResult {
        match c {
            '#' if self.flags.verbose => self.rest = self.rest.split_once('\n').map_or("", |(_, rest)| rest),
            _ if self.flags.verbose && c.is_ascii_whitespace() => {}
            '\\' => self.escape()?,
            '[' => self.set()?,
            '(' => self.group()?,
            ')' => {
                self.flags = self.outer.pop().ok_or("unbalanced parenthesis")?;
                self.out.push(')');
            }
            '{' => self.repetition(),
            '.' => self.out.push_str(if self.flags.dot_all { "(?s:.)" } else { "." }),
            '^' => self.out.push_str(if self.flags.multiline { "(?m:^)" } else { "\\A" }),
            '$' if self.flags.multiline => self.out.push_str("(?m:$)"),
            '$' => self.out.push_str(if self.final_newline { "(?=\\n?\\z)" } else { "\\z" }),
            '*' | '+' | '?' | '|' => self.out.push(c),
            _ => self.literal(c),
        }
        Ok(())
    }

    /// A brace that does not open `{m}`, `{m,}`, `{,n}` or `{m,n}` is itself.
    fn repetition(&mut self) {
        let is_bounds =
            |text: &str| !text.is_empty() && text.splitn(2, ',').all(|n| n.bytes().all(|b| b.is_ascii_digit()));
        match self.rest.split_once('}').filter(|(bounds, _)| is_bounds(bounds)) {
            Some((bounds, rest)) => {
                let _ = write!(self.out, "{{{}{bounds}}}", if bounds.starts_with(',') { "0" } else { "" });
                self.rest = rest;
            }
            None => self.literal('{'),
        }
    }

    fn escape(&mut self) -> SyntaxResult {
        if let Some((number, length)) = group_at(self.rest).filter(|_| !self.rest.starts_with('g')) {
            let _ = write!(self.out, "(?:\\{number})");
            self.rest = &self.rest[length..];
        } else if let Some(anchor) = ["A", "Z", "b", "B"].into_iter().find(|anchor| self.eat(anchor)) {
            let _ = write!(self.out, "\\{}", if anchor == "Z" { "z" } else { anchor });
        } else if !self.category() {
            let c = self.escaped_char()?;
            self.literal(c);
        }
        Ok(())
    }

    /// Writes `\d`, `\s`, `\w` or an opposite, if one follows the backslash.
    fn category(&mut self) -> bool {
        let Some(letter) = self.rest.chars().next().filter(|c| "dDsSwW".contains(*c)) else { return false };
        self.next();
        let members = match letter.to_ascii_lowercase() {
            'd' => "0-9",
            's' => "\\t-\\r\\x20",
            _ => "0-9A-Za-z_",
        };
        let _ = match (self.flags.ascii, letter.is_uppercase()) {
            (false, _) => write!(self.out, "\\{letter}"),
            (true, false) => write!(self.out, "[{members}]"),
            (true, true) => write!(self.out, "[^{members}]"),
        };
        true
    }

    fn escaped_char(&mut self) -> SyntaxResult<char> {
        if let Some((c, length)) = escape_at(self.rest) {
            self.rest = &self.rest[length..];
            return Ok(c);
        }
        match self.next() {
            Some(c) if c.is_ascii_alphanumeric() => Err(format!("bad escape \\{c}")),
            other => other.ok_or_else(|| "bad escape (end of pattern)".into()),
        }
    }

    fn set(&mut self) -> SyntaxResult {
        let open = if self.eat("^") { "[^" } else { "[" };
        self.out.push_str(open);
        let mut first = true;
        while std::mem::take(&mut first) || !self.eat("]") {
            let low = self.member()?;
            if self.rest.starts_with("-]") || !self.eat("-") {
                continue;
            }
            self.out.push('-');
            if !matches!((low, self.member()?), (Some(low), Some(high)) if low <= high) {
                return Err("bad character range".into());
            }
        }
        self.out.push(']');
        Ok(())
    }

    /// Writes one member of a set, and returns it unless it is a category.
    fn member(&mut self) -> SyntaxResult<Option<char>> {
        let c = match self.next().ok_or("unterminated character set")? {
            '\\' if self.category() => return Ok(None),
            '\\' => self.escaped_char()?,
            c => c,
        };
        self.literal(c);
        Ok(Some(c))
    }

    fn group(&mut self) -> SyntaxResult {
        if self.eat("?#") {
            return self.until(')').map(drop);
        }
        if self.eat("?P=") {
            let name = self.until(')')?;
            let _ = write!(self.out, "\\k<{name}>");
            return Ok(());
        }
        self.outer.push(self.flags);
        let _ = if self.eat("?P<") {
            let name = self.until('>')?;
            write!(self.out, "(?P<{name}>")
        } else if self.eat("?(") {
            let name = self.until(')')?;
            if name.parse::<u32>().is_ok() { write!(self.out, "(?({name})") } else { write!(self.out, "(?(<{name}>)") }
        } else if let Some(kind) = ["?:", "?=", "?!", "?<=", "?<!", "?>"].into_iter().find(|kind| self.eat(kind)) {
            write!(self.out, "({kind}")
        } else if self.eat("?") {
            return self.inline_flags();
        } else {
            write!(self.out, "(")
        };
        Ok(())
    }

    fn inline_flags(&mut self) -> SyntaxResult {
        let mut on = true;
        loop {
            match self.next().ok_or("missing -, : or )")? {
                'i' => self.flags.ignore_case = on,
                'm' => self.flags.multiline = on,
                's' => self.flags.dot_all = on,
                'x' => self.flags.verbose = on,
                letter @ ('a' | 'u') => self.flags.ascii = letter == 'a',
                '-' => on = false,
                end @ (':' | ')') => {
                    if end == ')' {
                        self.outer.pop();
                    }
                    let _ = write!(self.out, "(?{}i{end}", if self.flags.ignore_case { "" } else { "-" });
                    return Ok(());
                }
                other => return Err(format!("unknown extension ?{other}")),
            }
        }
    }
}

/// The group that the text after a backslash names, and the length of the reference.
pub(super) fn group_at(text: &str) -> Option<(&str, usize)> {
    match text.as_bytes() {
        [b'g', b'<', ..] => text[2..].split_once('>').map(|(name, _)| (name, name.len() + 3)),
        [b'0'..=b'7', b'0'..=b'7', b'0'..=b'7', ..] => None,
        [b'1'..=b'9', b'0'..=b'9', ..] => Some((&text[..2], 2)),
        [b'1'..=b'9', ..] => Some((&text[..1], 1)),
        _ => None,
    }
}
