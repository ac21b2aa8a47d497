//! Rewrites a Python pattern in the engine's syntax, and refuses what Python refuses.

use super::characters::{self, Member, NO_CHARACTER};
use super::flags::Flags;
use super::reader::{Problem, Reader, SyntaxResult};
use super::width::Width;

/// What is known of the text to be searched. The default is the kind for which a pattern is cheapest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct TextKind {
    /// `$` then also matches before that newline, which takes backtracking.
    pub(super) has_final_newline: bool,
    pub(super) has_non_ascii: bool,
    pub(super) is_empty: bool,
}

pub(super) struct Translation {
    pub(super) pattern: String,
    /// One for each capturing group. The engine knows them only by number.
    pub(super) group_names: Vec<Option<String>>,
}

pub(super) fn translate(pattern: &str, flags: Flags, text: TextKind) -> SyntaxResult<Translation> {
    let mut translator = Translator {
        reader: Reader { rest: pattern },
        out: String::new(),
        text,
        current: Group::new(GroupKind::Plain, flags, 0),
        outer: Vec::new(),
        group_names: Vec::new(),
        group_widths: Vec::new(),
        highest_condition: 0,
    };
    while let Some(c) = translator.reader.next() {
        translator.element(c)?;
    }
    if !translator.outer.is_empty() {
        return Err("missing ), unterminated subpattern".into());
    }
    if translator.highest_condition > translator.group_names.len() {
        return Err(format!("invalid group reference {}", translator.highest_condition).into());
    }
    Ok(Translation { pattern: translator.out, group_names: translator.group_names })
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

#[derive(Clone, Copy, PartialEq, Eq)]
enum GroupKind {
    Plain,
    Capturing { number: usize },
    Condition,
    LookAhead,
    LookBehind { earlier_groups: usize },
}

/// The latest item of a sequence, to which a repetition would apply.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Latest {
    Anchor,
    Repetition,
    Repeatable { start: usize },
}

/// A group that is still open, or the whole pattern.
struct Group {
    kind: GroupKind,
    flags: Flags,
    /// Where it starts in the translation.
    start: usize,
    /// The widths of the alternatives that a `|` has ended.
    alternatives: Vec<Width>,
    before_latest: Width,
    latest: Option<(Latest, Width)>,
}

impl Group {
    fn new(kind: GroupKind, flags: Flags, start: usize) -> Self {
        Self { kind, flags, start, alternatives: Vec::new(), before_latest: Width::ZERO, latest: None }
    }

    fn sequence_width(&self) -> Width {
        self.before_latest.followed_by(self.latest.map_or(Width::ZERO, |(_, width)| width))
    }

    fn add(&mut self, item: Latest, width: Width) {
        self.before_latest = self.sequence_width();
        self.latest = Some((item, width));
    }
}

struct Translator<'a> {
    reader: Reader<'a>,
    out: String,
    text: TextKind,
    current: Group,
    outer: Vec<Group>,
    group_names: Vec<Option<String>>,
    /// `None` for a group that is still open.
    group_widths: Vec<Option<Width>>,
    highest_condition: usize,
}

impl Translator<'_> {
    fn element(&mut self, c: char) -> SyntaxResult {
        let flags = self.current.flags;
        match c {
            '#' if flags.verbose => _ = self.reader.skip_past('\n'),
            ' ' | '\t'..='\r' if flags.verbose => {}
            '\\' => self.escape()?,
            '[' => {
                let is_negated = self.reader.eat("^");
                let members = self.reader.set()?;
                self.item(&characters::set(&members, is_negated, flags, !self.text.has_non_ascii), Width::ONE);
            }
            '(' => self.open_group()?,
            ')' => self.close_group()?,
            '|' => self.end_alternative()?,
            '*' => self.repeat(0, None)?,
            '+' => self.repeat(1, None)?,
            '?' => self.repeat(0, Some(1))?,
            '{' => match self.reader.bounds()? {
                Some((least, most)) => self.repeat(least, most)?,
                None => self.item(&characters::literal(c.into(), flags), Width::ONE),
            },
            '.' => self.item(if flags.dot_all { "(?s:.)" } else { "." }, Width::ONE),
            '^' => self.anchor(if flags.multiline { "(?m:^)" } else { r"\A" }),
            '$' if flags.multiline => self.anchor("(?m:$)"),
            '$' => self.anchor(if self.text.has_final_newline { r"(?=\n?\z)" } else { r"\z" }),
            _ => self.item(&characters::literal(c.into(), flags), Width::ONE),
        }
        Ok(())
    }

    fn item(&mut self, written: &str, width: Width) {
        self.current.add(Latest::Repeatable { start: self.out.len() }, width);
        self.out += written;
    }

    fn anchor(&mut self, written: &str) {
        self.current.add(Latest::Anchor, Width::ZERO);
        self.out += written;
    }

    fn end_alternative(&mut self) -> SyntaxResult {
        let group = &mut self.current;
        if group.kind == GroupKind::Condition && !group.alternatives.is_empty() {
            return Err("conditional backref with more than two branches".into());
        }
        // The engine reads a condition with nothing after it as an assertion.
        self.out += if group.kind == GroupKind::Condition { "(?=)|" } else { "|" };
        group.alternatives.push(group.sequence_width());
        group.before_latest = Width::ZERO;
        group.latest = None;
        Ok(())
    }

    fn repeat(&mut self, least: u32, most: Option<u32>) -> SyntaxResult {
        let (start, width) = match self.current.latest {
            None | Some((Latest::Anchor, _)) => return Err("nothing to repeat".into()),
            Some((Latest::Repetition, _)) => return Err("multiple repeat".into()),
            Some((Latest::Repeatable { start }, width)) => (start, width),
        };
        self.current.latest = Some((Latest::Repetition, width.repeated(least, most)));
        let is_lazy = self.reader.eat("?");
        let is_possessive = !is_lazy && self.reader.eat("+");
        let item = self.out.split_off(start);
        // The engine repeats no assertion, and forgets a group that is repeated no times.
        let repeated = match (least, most) {
            (_, Some(0)) if width.least == width.most && !item.contains('(') => String::new(),
            (_, Some(0)) => format!("(?:{NO_CHARACTER}{item}|)"),
            (0, _) if width == Width::ZERO && is_lazy => format!("(?:|{item})"),
            (0, _) if width == Width::ZERO => format!("(?:{item}|)"),
            _ if width == Width::ZERO => item,
            _ => {
                let most = most.map(|most| most.to_string()).unwrap_or_default();
                format!("{item}{{{least},{most}}}{}", if is_lazy { "?" } else { "" })
            }
        };
        self.out += &if is_possessive { format!("(?>{repeated})") } else { repeated };
        Ok(())
    }

    fn escape(&mut self) -> SyntaxResult {
        let rest = self.reader.rest;
        let flags = self.current.flags;
        if let Some((digits, length)) = group_at(rest)
            && let Ok(number) = digits.parse()
            && !rest.starts_with('g')
        {
            self.reader.rest = &rest[length..];
            return self.back_reference(number);
        }
        if rest.starts_with('z') {
            return Err(Problem::NeedsPython("has \\z (new in Python 3.14)"));
        } else if self.reader.eat("A") {
            self.anchor(r"\A");
        } else if self.reader.eat("Z") {
            self.anchor(r"\z");
        } else if self.reader.eat("b") {
            self.anchor(&self.word_boundary(true));
        } else if self.reader.eat("B") {
            self.anchor(&self.word_boundary(false));
        } else {
            let written = match self.reader.escape()? {
                Member::Category(letter) => characters::category(letter, flags, !self.text.has_non_ascii),
                Member::Range(codes) => characters::literal(*codes.start(), flags),
            };
            self.item(&written, Width::ONE);
        }
        Ok(())
    }

    /// `\b` or `\B`. Beyond ASCII, the engine has another idea of a word than Python.
    fn word_boundary(&self, is_wanted: bool) -> String {
        let word = characters::category('w', self.current.flags, false);
        match (is_wanted, self.text.has_non_ascii) {
            // In empty text, Python matches neither.
            _ if self.text.is_empty => r"(?!\z)".into(),
            (true, false) => r"\b".into(),
            (false, false) => r"\B".into(),
            (true, true) => format!("(?:(?<={word})(?!{word})|(?<!{word})(?={word}))"),
            (false, true) => format!("(?:(?<={word})(?={word})|(?<!{word})(?!{word}))"),
        }
    }

    fn back_reference(&mut self, number: usize) -> SyntaxResult {
        let width = self.group_widths.get(number - 1).ok_or_else(|| format!("invalid group reference {number}"))?;
        let width = width.ok_or("cannot refer to an open group")?;
        self.check_reference_from_look_behind(number)?;
        let flag = if self.current.flags.ignore_case { "i" } else { "" };
        self.item(&format!(r"(?{flag}:\{number})"), width);
        Ok(())
    }

    fn check_reference_from_look_behind(&self, number: usize) -> SyntaxResult {
        for group in self.outer.iter().chain([&self.current]) {
            if let GroupKind::LookBehind { earlier_groups } = group.kind
                && (number > earlier_groups || self.group_widths[number - 1].is_none())
            {
                return Err("a look-behind can only refer to a group that ends before it".into());
            }
        }
        Ok(())
    }

    fn named_group(&self, name: &str) -> SyntaxResult<usize> {
        let index = self.group_names.iter().position(|known| known.as_deref() == Some(name));
        Ok(index.ok_or_else(|| format!("unknown group name '{name}'"))? + 1)
    }

    fn open_group(&mut self) -> SyntaxResult {
        let mut flags = self.current.flags;
        let (kind, opening) = if !self.reader.eat("?") {
            (self.capture(None)?, "(".to_owned())
        } else if self.reader.eat("#") {
            return if self.reader.skip_past(')') { Ok(()) } else { Err("missing ), unterminated comment".into()) };
        } else if self.reader.eat("P=") {
            let name = self.reader.until(')')?;
            return self.back_reference(self.named_group(name)?);
        } else if self.reader.eat("P<") {
            let name = self.reader.until('>')?;
            (self.capture(Some(name))?, "(".to_owned())
        } else if self.reader.eat("(") {
            (GroupKind::Condition, format!("(?({})", self.condition()?))
        } else if let Some(mark) = [":", ">", "=", "!", "<=", "<!"].into_iter().find(|mark| self.reader.eat(mark)) {
            let kind = match mark {
                ":" | ">" => GroupKind::Plain,
                "=" | "!" => GroupKind::LookAhead,
                _ => GroupKind::LookBehind { earlier_groups: self.group_names.len() },
            };
            (kind, format!("(?{mark}"))
        } else if self.reader.inline_flags(&mut flags)? {
            if !self.out.is_empty() || self.current.latest.is_some() {
                return Err(Problem::NeedsPython("has global flags not at the start (an error from Python 3.11)"));
            }
            self.current.flags = flags;
            return Ok(());
        } else {
            (GroupKind::Plain, "(?:".to_owned())
        };
        let group = Group::new(kind, flags, self.out.len());
        self.outer.push(std::mem::replace(&mut self.current, group));
        self.out += &opening;
        Ok(())
    }

    fn capture(&mut self, name: Option<&str>) -> SyntaxResult<GroupKind> {
        if let Some(name) = name {
            let is_identifier = name.chars().all(|c| c.is_alphanumeric() || c == '_')
                && name.starts_with(|c: char| c.is_alphabetic() || c == '_');
            if !is_identifier {
                return Err(format!("bad character in group name '{name}'").into());
            }
            if self.named_group(name).is_ok() {
                return Err(format!("redefinition of group name '{name}'").into());
            }
        }
        self.group_names.push(name.map(str::to_owned));
        self.group_widths.push(None);
        Ok(GroupKind::Capturing { number: self.group_names.len() })
    }

    /// The number of the group that `(?(...)` asks about.
    fn condition(&mut self) -> SyntaxResult<usize> {
        let name = self.reader.until(')')?;
        let number = match name.parse() {
            Ok(0) => return Err("bad group number".into()),
            Ok(number) if !name.starts_with('+') => number,
            _ => self.named_group(name)?,
        };
        self.check_reference_from_look_behind(number)?;
        self.highest_condition = self.highest_condition.max(number);
        Ok(number)
    }

    fn close_group(&mut self) -> SyntaxResult {
        let outer = self.outer.pop().ok_or("unbalanced parenthesis")?;
        if self.current.kind == GroupKind::Condition {
            if self.current.alternatives.is_empty() {
                self.end_alternative()?;
            }
            self.out += "(?=)";
        }
        let group = std::mem::replace(&mut self.current, outer);
        let mut width = group.alternatives.iter().fold(group.sequence_width(), |all, one| all.or(*one));
        match group.kind {
            GroupKind::Capturing { number } => self.group_widths[number - 1] = Some(width),
            GroupKind::LookBehind { .. } if width.least != width.most => {
                return Err("look-behind requires fixed-width pattern".into());
            }
            GroupKind::LookAhead | GroupKind::LookBehind { .. } => width = Width::ZERO,
            GroupKind::Plain | GroupKind::Condition => {}
        }
        self.out.push(')');
        self.current.add(Latest::Repeatable { start: group.start }, width);
        Ok(())
    }
}
