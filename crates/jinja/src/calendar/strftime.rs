//! Python's `strftime` on Linux. Python fills in `%f`, `%z`, `%:z` and `%Z`, and leaves the rest to glibc.

use churten_value::date::DateTime;
use churten_value::{Result, check_size};
use jiff::fmt::strtime;

use super::clock::{instant, invalid};

/// An unknown directive stays as written.
pub fn strftime(moment: &DateTime, pattern: &str) -> Result<String> {
    let mut text = String::new();
    let mut rest = pattern;
    while let Some(start) = rest.find('%') {
        text += &rest[..start];
        let directive = Directive::read(&rest[start..]);
        text += &match directive.written {
            "%f" => format!("{:06}", moment.microsecond()),
            "%z" => moment.offset_text(""),
            "%:z" => moment.offset_text(":"),
            "%Z" => moment.zone.as_ref().map(|zone| zone.tzname()).unwrap_or_default(),
            _ => directive.fill(moment)?,
        };
        check_size(text.len())?;
        rest = &rest[start + directive.written.len()..];
    }
    Ok(text + rest)
}

/// A `%`, flags, a width, a modifier for other calendars, and a letter.
struct Directive<'a> {
    written: &'a str,
    flags: &'a str,
    width: usize,
    letter: Option<char>,
}

impl<'a> Directive<'a> {
    fn read(text: &'a str) -> Self {
        if text.starts_with("%:z") {
            return Self { written: "%:z", flags: "", width: 0, letter: Some('z') };
        }
        let after_flags = text[1..].trim_start_matches(['-', '_', '0', '^', '#']);
        let after_width = after_flags.trim_start_matches(|c: char| c.is_ascii_digit());
        let mut rest = after_width.strip_prefix(['E', 'O']).unwrap_or(after_width).chars();
        let letter = rest.next();
        Self {
            written: &text[..text.len() - rest.as_str().len()],
            flags: &text[1..text.len() - after_flags.len()],
            width: after_flags[..after_flags.len() - after_width.len()].parse().unwrap_or(0),
            letter,
        }
    }

    fn fill(&self, moment: &DateTime) -> Result<String> {
        check_size(self.width)?;
        let standard = |pattern: &str| strtime::format(pattern, moment.civil).map_err(invalid);
        let Some(letter) = self.letter else { return Ok(self.written.into()) };
        let text = match letter {
            'd' | 'H' | 'I' | 'm' | 'M' | 'S' | 'U' | 'V' | 'W' => {
                return Ok(self.number(&standard(&format!("%-{letter}"))?, 2, '0'));
            }
            'e' | 'k' | 'l' => return Ok(self.number(&standard(&format!("%-{letter}"))?, 2, ' ')),
            'C' | 'G' | 'u' | 'w' | 'Y' => return Ok(self.number(&standard(&format!("%-{letter}"))?, 1, '0')),
            'j' => return Ok(self.number(&moment.civil.day_of_year().to_string(), 3, '0')),
            'y' => return Ok(self.number(&(moment.civil.year() % 100).to_string(), 2, '0')),
            'g' => return Ok(self.number(&(moment.civil.date().iso_week_date().year() % 100).to_string(), 2, '0')),
            's' => instant(&DateTime::new(moment.civil, None))?.as_second().to_string(),
            'a' | 'A' | 'b' | 'B' | 'h' | 'n' | 'p' | 'P' | 'R' | 't' | 'T' | '%' => standard(&format!("%{letter}"))?,
            'c' => standard("%a %b %e %H:%M:%S %-Y")?,
            'D' | 'x' => strftime(moment, "%m/%d/%y")?,
            'F' => standard("%-Y-%m-%d")?,
            'r' => standard("%I:%M:%S %p")?,
            'X' => standard("%H:%M:%S")?,
            // Python tells glibc nothing of the zone.
            'z' | 'Z' => String::new(),
            _ => self.written.into(),
        };
        let swaps_case = self.flags.contains('#');
        let text = match letter {
            'P' => text,
            'p' if swaps_case => text.to_ascii_lowercase(),
            'a' | 'A' | 'b' | 'B' | 'h' if swaps_case => text.to_ascii_uppercase(),
            _ if self.flags.contains('^') => text.to_ascii_uppercase(),
            _ => text,
        };
        Ok(pad(&text, self.width, if self.padding_flag() == Some('0') { '0' } else { ' ' }))
    }

    fn padding_flag(&self) -> Option<char> {
        self.flags.chars().rfind(|flag| matches!(flag, '-' | '_' | '0'))
    }

    fn number(&self, digits: &str, usual_width: usize, usual_filler: char) -> String {
        let width = self.width.max(usual_width);
        match self.padding_flag() {
            Some('-') => pad(digits, self.width, ' '),
            Some('_') => pad(digits, width, ' '),
            Some(_) => pad(digits, width, '0'),
            None => pad(digits, width, usual_filler),
        }
    }
}

fn pad(text: &str, width: usize, filler: char) -> String {
    filler.to_string().repeat(width.saturating_sub(text.chars().count())) + text
}
