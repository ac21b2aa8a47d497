//! Python's `strptime`, which knows fewer directives than C's, and is stricter about widths and looser about spaces.

use churten_value::date::{DateTime, Zone};
use churten_value::regex::{self, Flags, Regex};
use churten_value::{Error, Result};
use jiff::civil::{Date, ISOWeekDate, Time, Weekday};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};

use super::clock::{checked_year, invalid};
use super::iso_format::read_offset;

const MONTHS: &str = "january february march april may june july august september october november december";
const WEEKDAYS: &str = "monday tuesday wednesday thursday friday saturday sunday";

/// What may follow a `%` only in some releases of Python.
const IN_LATER_PYTHONS: &str = "-_0^#:EOCDFPRTehklnrt";

/// What the pattern leaves out is taken from 1900-01-01 00:00.
pub fn strptime(text: &str, pattern: &str) -> Result<DateTime> {
    if text.contains(|c: char| c.is_numeric() && !c.is_ascii() && !pattern.contains(c)) {
        return Err(Error::declined("A date with digits other than 0 to 9"));
    }
    let mut directives = Vec::new();
    let expression = format!("(?i){}", translate(pattern, &mut directives)?);
    let mismatch = format!("time data '{text}' does not match format '{pattern}'");
    let Some(found) = Regex::new(&expression, Flags::default())?.match_start(text)? else {
        return Err(Error::failed(mismatch));
    };
    if found.range().end < text.len() {
        return Err(Error::failed(format!("unconverted data remains: {}", &text[found.range().end..])));
    }
    let texts = (1..).map(|group| found.group(group).unwrap_or_default().trim());
    Fields(directives.into_iter().zip(texts).collect()).moment().map_err(|error| error.context(mismatch))
}

/// A regular expression with one group for each of the `directives`.
fn translate(pattern: &str, directives: &mut Vec<char>) -> Result<String> {
    let mut expression = String::new();
    let mut chars = pattern.chars().peekable();
    while let Some(c) = chars.next() {
        if c.is_whitespace() {
            while chars.next_if(|next| next.is_whitespace()).is_some() {}
            expression += r"\s+";
        } else if c != '%' {
            expression += &regex::escape(&c.to_string());
        } else {
            expression += &match chars.next() {
                None => return Err(Error::failed(format!("stray % in format '{pattern}'"))),
                Some('%') => "%".to_owned(),
                Some('c') => translate("%a %b %d %H:%M:%S %Y", directives)?,
                Some('x') => translate("%m/%d/%y", directives)?,
                Some('X') => translate("%H:%M:%S", directives)?,
                Some(directive) if directives.contains(&directive) => {
                    return Err(Error::failed(format!("The directive '%{directive}' appears twice in the format.")));
                }
                Some(directive) => {
                    directives.push(directive);
                    format!("({})", shape(directive)?)
                }
            };
        }
    }
    Ok(expression)
}

/// A number has two digits where they are within its range, and otherwise one.
fn shape(directive: char) -> Result<String> {
    let names = |all: &str, length: usize| {
        all.split(' ').map(|name| &name[..length.min(name.len())]).collect::<Vec<_>>().join("|")
    };
    Ok(match directive {
        'Y' | 'G' => "[0-9]{4}".into(),
        'y' => "[0-9]{2}".into(),
        'm' | 'I' => "1[012]|0?[1-9]".into(),
        'd' => "3[01]|[12][0-9]|[0 ]?[1-9]".into(),
        'j' => "36[0-6]|3[0-5][0-9]|[12][0-9]{2}|0?[1-9][0-9]|0{0,2}[1-9]".into(),
        'H' => "2[0-3]|[01]?[0-9]".into(),
        'M' => "[0-5]?[0-9]".into(),
        'S' => "6[01]|[0-5]?[0-9]".into(),
        'f' => "[0-9]{1,6}".into(),
        'U' | 'W' | 'V' => "5[0-3]|[0-4]?[0-9]".into(),
        'w' => "[0-6]".into(),
        'u' => "[1-7]".into(),
        'p' => "am|pm".into(),
        'z' => r"(?-i:Z)|[-+][0-9]{2}(?::[0-5][0-9](?::[0-5][0-9])?|(?:[0-5][0-9]){1,2})".into(),
        'Z' => zone_names(),
        'A' => names(WEEKDAYS, usize::MAX),
        'a' => names(WEEKDAYS, 3),
        'B' => names(MONTHS, usize::MAX),
        'b' => names(MONTHS, 3),
        _ if IN_LATER_PYTHONS.contains(directive) => {
            return Err(Error::declined(format!("The directive '%{directive}'")));
        }
        _ => return Err(Error::failed(format!("'{directive}' is a bad directive in the format."))),
    })
}

/// UTC, GMT, and this machine's zone in winter and in summer.
fn zone_names() -> String {
    let zone = TimeZone::system();
    let mut names = vec!["UTC".to_owned(), "GMT".to_owned()];
    for days_ago in [0, 90, 180, 270] {
        let instant = Timestamp::now() - SignedDuration::from_hours(24 * days_ago);
        names.push(regex::escape(&jiff::ZonedDateTime::new(instant, zone.clone()).strftime("%Z").to_string()));
    }
    names.sort_by_key(|name| std::cmp::Reverse(name.len()));
    names.join("|")
}

/// Each directive with the text that it matched.
struct Fields<'a>(Vec<(char, &'a str)>);

impl Fields<'_> {
    /// Of several directives that set the same thing, the last counts.
    fn last(&self, directives: &str) -> Option<(char, &str)> {
        self.0.iter().rev().find(|(directive, _)| directives.contains(*directive)).copied()
    }

    /// Months count from 1, and weekdays from 1 for Monday.
    fn number(&self, directives: &str) -> Option<i16> {
        let (directive, text) = self.last(directives)?;
        let place =
            |names: &str| Some(names.split(' ').position(|name| name.starts_with(&text.to_lowercase()))? as i16 + 1);
        let is_afternoon = self.last("p").is_some_and(|(_, half)| half.eq_ignore_ascii_case("pm"));
        match (directive, text.parse().ok()) {
            ('b' | 'B', _) => place(MONTHS),
            ('a' | 'A', _) => place(WEEKDAYS),
            ('w', Some(0)) => Some(7),
            ('y', Some(year)) => Some(year + if year < 69 { 2000 } else { 1900 }),
            ('I', Some(hour)) => Some(hour % 12 + if is_afternoon { 12 } else { 0 }),
            (_, number) => number,
        }
    }

    fn small(&self, directives: &str, default: i8) -> i8 {
        self.number(directives).map_or(default, |number| number as i8)
    }

    fn moment(&self) -> Result<DateTime> {
        let date = self.date()?;
        let fraction = self.last("f").map_or("", |(_, digits)| digits);
        let nanoseconds = format!("{fraction:0<9}").parse().map_err(invalid)?;
        let time = Time::new(self.small("HI", 0), self.small("M", 0), self.small("S", 0), nanoseconds);
        Ok(DateTime::new(checked_year(date.to_datetime(time.map_err(invalid)?))?, self.zone()?))
    }

    fn date(&self) -> Result<Date> {
        let year = self.number("Yy").unwrap_or(1900);
        let weekday = self.number("aAwu");
        let day_of_year = self.number("j");
        let week = self.last("UW").zip(self.number("UW"));
        match (self.number("G"), self.number("V"), weekday, day_of_year) {
            (None, None, ..) => {}
            (Some(_), Some(_), Some(_), None) if week.is_some() => {}
            (Some(iso_year), Some(iso_week), Some(weekday), None) => {
                let weekday = Weekday::from_monday_one_offset(weekday as i8).map_err(invalid)?;
                return Ok(ISOWeekDate::new(iso_year, iso_week as i8, weekday).map_err(invalid)?.date());
            }
            _ => return Err(invalid("'%G' and '%V' need each other and a weekday, and cannot go with '%j'")),
        }
        let new_year = Date::new(year, 1, 1).map_err(invalid)?;
        let days_since_new_year = match (day_of_year, week, weekday) {
            (Some(day), ..) => day - 1,
            (None, Some(((directive, _), week)), Some(weekday)) => {
                let first_weekday = if directive == 'U' { 7 } else { 1 };
                let place_in_week = |weekday: i16| (weekday - first_weekday).rem_euclid(7);
                let days_before = place_in_week(new_year.weekday().to_monday_one_offset().into());
                // In a year that starts with a whole week, weeks 0 and 1 are the same.
                let whole_weeks = if days_before == 0 { (week - 1).max(0) } else { week };
                7 * whole_weeks + place_in_week(weekday) - days_before
            }
            _ => return Date::new(year, self.small("mbB", 1), self.small("d", 1)).map_err(invalid),
        };
        new_year.checked_add(SignedDuration::from_hours(24 * i64::from(days_since_new_year))).map_err(invalid)
    }

    /// A name without an offset leaves the time naive.
    fn zone(&self) -> Result<Option<Zone>> {
        let Some((_, text)) = self.last("z") else { return Ok(None) };
        Ok(Some(Zone { offset: read_offset(text)?, name: self.last("Z").map(|(_, name)| name.into()) }))
    }
}
