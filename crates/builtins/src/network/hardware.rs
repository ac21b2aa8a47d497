//! 48-bit hardware addresses, in each vendor's spelling.

use churten_jinja::Args;
use churten_value::{Error, Result, Value};

use super::arguments::word;
use super::block::{Block, Family};

fn parse(text: &str) -> Option<u64> {
    let groups: Vec<&str> = text.split([':', '-', '.']).collect();
    let widths = match groups.len() {
        6 if !text.contains('.') => 1..=2,
        3 => 1..=4,
        2 if !text.contains('.') => 5..=6,
        1 => 11..=12,
        _ => return None,
    };
    groups.iter().try_fold(0, |number, group| {
        let is_valid = widths.contains(&group.len()) && group.bytes().all(|byte| byte.is_ascii_hexdigit());
        Some(number << (4 * widths.end()) | u64::from_str_radix(group, 16).ok().filter(|_| is_valid)?)
    })
}

pub(super) fn filter(input: &Value, args: Args) -> Result<Value> {
    let [question, _] = args.bind(["query", "alias"])?;
    let question = word(&question);
    let text = input.to_text();
    let Some(number) = parse(&text) else {
        return if matches!(&*question, "" | "bool") {
            Ok(Value::None)
        } else {
            Err(Error::failed(format!("not a hardware address: {text}")))
        };
    };
    let digits = format!("{number:012x}");
    let grouped = |width: usize, separator| {
        (0..12).step_by(width).map(|at| &digits[at..at + width]).collect::<Vec<_>>().join(separator)
    };
    Ok(match &*question {
        "" => text.as_str().into(),
        "bool" => true.into(),
        "int" => number.into(),
        "bare" => digits.to_uppercase().into(),
        "cisco" => grouped(4, ".").into(),
        "eui48" | "win" => grouped(2, "-").to_uppercase().into(),
        "linux" => grouped(2, ":").into(),
        "pgsql" | "postgresql" | "psql" => grouped(6, ":").into(),
        "unix" => number.to_be_bytes().map(|byte| format!("{byte:x}"))[2..].join(":").into(),
        _ => return Err(Error::failed(format!("unknown filter type: {question}"))),
    })
}

/// The IPv6 address that an interface gives itself in a network.
pub(super) fn slaac(input: &Value, args: Args) -> Result<Value> {
    let [hardware] = args.bind(["query"])?;
    let both = Block::read(input, None).filter(|block| block.family == Family::V6).zip(parse(&word(&hardware)));
    let address = both
        .and_then(|(block, mac)| block.network().moved((mac >> 24 << 40 | 0xfffe << 24 | mac & 0xff_ffff) ^ 1 << 57));
    Ok(address.map_or(false.into(), |address| address.ip().into()))
}
