//! Host names as inventories write them: with a port, and with ranges such as `web[01:20]`.

use std::net::Ipv6Addr;

use churten_value::{Error, Result};

/// How many hosts one name may stand for.
const MAX_RANGE: usize = 1_000_000;
const LETTERS: &str = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";

/// The host and port of `host:port` or `[address]:port`. Text that is no address is all host.
pub fn parse_address(text: &str) -> (String, Option<u16>) {
    let (host, port) = split(text).filter(|(host, _)| !host.contains('[')).unwrap_or((text, None));
    (host.to_owned(), port)
}

/// `None` unless the host is a host name or an IP address, perhaps with ranges.
pub(crate) fn split(text: &str) -> Option<(&str, Option<u16>)> {
    let with_port = text.rsplit_once(':').and_then(|(host, port)| {
        let port = port.parse().ok().filter(|_| is_number(port))?;
        let bracketed = host.strip_prefix('[').and_then(|inner| inner.strip_suffix(']'));
        Some((bracketed.or_else(|| (!without_ranges(host)?.contains(':')).then_some(host))?, Some(port)))
    });
    let (host, port) = with_port.unwrap_or((text, None));
    let plain = without_ranges(host)?;
    let is_label = |label: &str| {
        label.chars().all(|c| c.is_alphanumeric() || matches!(c, '_' | '-'))
            && !label.starts_with('-')
            && label.ends_with(char::is_alphanumeric)
    };
    (plain.split('.').all(is_label) || plain.parse::<Ipv6Addr>().is_ok()).then_some((host, port))
}

pub(crate) fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// The name with a digit for each range, or `None` if a bracket holds something else.
fn without_ranges(mut text: &str) -> Option<String> {
    let mut plain = String::new();
    while let Some((head, rest)) = text.split_once('[') {
        let (range, tail) = rest.split_once(']')?;
        let is_bound = |bound: &str| is_number(bound) || (bound.len() == 1 && LETTERS.contains(bound));
        let bounds: Vec<&str> = range.split(':').collect();
        if !matches!(bounds.len(), 2 | 3) || !bounds.into_iter().all(is_bound) {
            return None;
        }
        plain.extend([head, "0"]);
        text = tail;
    }
    Some(plain + text)
}

/// Every host that the text stands for, and their port.
pub(crate) fn expand(text: &str) -> Result<(Vec<String>, Option<u16>)> {
    let (mut rest, port) = split(text).unwrap_or((text, None));
    let invalid = |problem: &str| Error::parse(format!("Invalid host range in '{text}': {problem}."));
    let mut names = vec![String::new()];
    while let Some((head, inside)) = rest.split_once('[') {
        let (range, tail) = inside.split_once(']').ok_or_else(|| invalid("the bracket is not closed"))?;
        let parts = members(range).map_err(invalid)?;
        if names.len().saturating_mul(parts.len()) > MAX_RANGE {
            return Err(invalid(&format!("it is over the limit of {MAX_RANGE} hosts")));
        }
        names = names.iter().flat_map(|name| parts.iter().map(move |part| format!("{name}{head}{part}"))).collect();
        rest = tail;
    }
    Ok((names.into_iter().map(|name| name + rest).collect(), port))
}

/// Stops one past the limit.
fn members(range: &str) -> Result<Vec<String>, &'static str> {
    let (first, last, step) = match range.split(':').collect::<Vec<_>>()[..] {
        [first, last] => (first, last, "1"),
        [first, last, step] => (first, last, step),
        _ => return Err("a range is begin:end or begin:end:step"),
    };
    let step = step.parse().ok().filter(|step| *step > 0).ok_or("the step must be a positive number")?;
    let letter = |bound: &str| LETTERS.find(bound).filter(|_| bound.len() == 1);
    if let (Some(first), Some(last)) = (letter(first), letter(last)) {
        let letters = LETTERS.get(first..=last).filter(|_| first <= last).ok_or("the begin is after the end")?;
        return Ok(letters.chars().step_by(step).map(String::from).collect());
    }
    let width = if first.len() > 1 && first.starts_with('0') { first.len() } else { 0 };
    let number = |bound: &str| bound.parse::<u64>().map_err(|_| "the bounds must be two numbers or two letters");
    let numbers = if first.is_empty() { 0 } else { number(first)? }..=number(last)?;
    if width != 0 && width != last.len() {
        return Err("with leading zeros, begin and end must have the same length");
    }
    let padded = |digits: String| "0".repeat(width.saturating_sub(digits.len())) + &digits;
    Ok(numbers.step_by(step).take(MAX_RANGE + 1).map(|number| padded(number.to_string())).collect())
}
