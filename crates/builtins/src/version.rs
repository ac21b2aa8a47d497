//! The four ways in which Ansible orders version numbers.

use std::cmp::Ordering;

use churten_value::{Error, Result};

/// A number is its count of digits and the digits, so that any length orders by value.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Part<'a> {
    Number(usize, &'a str),
    Word(&'a str),
}

impl<'a> Part<'a> {
    pub fn of(text: &'a str) -> Self {
        let digits = text.trim_start_matches('0');
        if !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit()) {
            Self::Number(digits.len(), digits)
        } else {
            Self::Word(text)
        }
    }
}

/// The longest stretches of characters of one class.
pub(crate) fn runs<K: PartialEq>(mut text: &str, class: impl Fn(char) -> K) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let first = class(text.chars().next()?);
        let run;
        (run, text) = text.split_at(text.find(|c| class(c) != first).unwrap_or(text.len()));
        Some(run)
    })
}

fn loose_parts(version: &str) -> impl Iterator<Item = Part<'_>> {
    version.split('.').flat_map(|piece| runs(piece, |c| (c.is_ascii_digit(), c.is_ascii_lowercase()))).map(Part::of)
}

/// Fails where one version has a number and the other a word.
pub(crate) fn loose(left: &str, right: &str) -> Result<Ordering> {
    match loose_parts(left).zip(loose_parts(right)).find(|(a, b)| a != b) {
        Some((Part::Number(..), Part::Word(_)) | (Part::Word(_), Part::Number(..))) => Err(Error::failed(format!(
            "'{left}' and '{right}' cannot be ordered: one has a number where the other has text."
        ))),
        Some((a, b)) => Ok(a.cmp(&b)),
        None => Ok(loose_parts(left).count().cmp(&loose_parts(right).count())),
    }
}

/// `1.2` or `1.2.3`, and then perhaps `a4` or `b4`.
fn strict(version: &str) -> Option<impl Ord> {
    let number = |text| match Part::of(text) {
        number @ Part::Number(..) => Some(number),
        _ => None,
    };
    let (release, stage) = version.split_at(version.find(['a', 'b']).unwrap_or(version.len()));
    let mut numbers =
        release.split('.').map(number).collect::<Option<Vec<_>>>().filter(|all| matches!(all.len(), 2 | 3))?;
    numbers.resize(3, Part::of("0"));
    let stage = match stage.split_at_checked(1) {
        Some((letter, count)) => Some((letter, number(count)?)),
        None => None,
    };
    Some((numbers, stage.is_none(), stage))
}

pub(crate) fn compare(scheme: &str, left: &str, right: &str) -> Result<Ordering> {
    fn by<'a, K: Ord>(what: &str, [left, right]: [&'a str; 2], key: impl Fn(&'a str) -> Option<K>) -> Result<Ordering> {
        let key = |text: &'a str| {
            key(text.strip_suffix('\n').unwrap_or(text))
                .ok_or_else(|| Error::failed(format!("invalid {what} '{text}'")))
        };
        Ok(key(left)?.cmp(&key(right)?))
    }
    match scheme {
        "loose" => loose(left, right),
        "strict" => by("version number", [left, right], strict),
        "semver" | "semantic" => by("semantic version", [left, right], |text| {
            semver::Version::parse(text).ok().map(|version| (version.major, version.minor, version.patch, version.pre))
        }),
        "pep440" => by("PEP 440 version", [left, right], |text| text.parse::<pep440_rs::Version>().ok()),
        _ => Err(Error::failed(format!(
            "Invalid version type ({scheme}). Must be one of 'loose', 'strict', 'semver', 'semantic', 'pep440'"
        ))),
    }
}
