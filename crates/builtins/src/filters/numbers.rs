//! Filters for powers, logarithms and sizes in bytes or bits.

use churten_jinja::Depth::Shallow;
use churten_jinja::{Arg, Args, ops};
use churten_value::{Error, Result, Value};

use super::filter::Filter;

pub(super) const FILTERS: &[Filter] = &[
    Filter::new("log", Shallow, |_, input, args| logarithm(input, args)),
    Filter::new("pow", Shallow, |_, input, args| real(operand("pow", input)?.powf(operand("pow", args.one("y")?)?))),
    Filter::new("root", Shallow, |_, input, args| root(input, args)),
    Filter::new("human_readable", Shallow, |_, input, args| readable(&input, args)),
    Filter::new("human_to_bytes", Shallow, |_, input, args| to_bytes(&input, args)),
];

/// Each is 1024 times the one before. Ansible spells zetta with one t.
const PREFIXES: [&str; 9] = ["", "kilo", "mega", "giga", "tera", "peta", "exa", "zeta", "yotta"];

const LETTERS: &str = "BKMGTPEZY";

fn operand(filter: &str, value: Value) -> Result<f64> {
    value.as_f64().ok_or_else(|| Error::failed(format!("{filter}() can only be used on numbers")))
}

fn real(number: f64) -> Result<Value> {
    if number.is_finite() { Ok(number.into()) } else { Err(Error::failed("math domain error")) }
}

fn logarithm(input: Value, args: Args) -> Result<Value> {
    let [base] = args.bind(["base"])?;
    let number = operand("log", input)?;
    let base = operand("log", base.or(std::f64::consts::E))?;
    real(if base == 10.0 { number.log10() } else { number.ln() / real(base.ln()).map(|_| base.ln())? })
}

fn root(input: Value, args: Args) -> Result<Value> {
    let [degree] = args.bind(["base"])?;
    let degree = degree.or(2);
    let degree =
        degree.as_str().and_then(churten_value::literal::float).map_or_else(|| operand("root", degree.clone()), Ok)?;
    let number = operand("root", input)?;
    real(degree.recip())?;
    real(if degree == 2.0 { number.sqrt() } else { number.powf(degree.recip()) })
}

fn scale(power: usize) -> f64 {
    1024f64.powi(power as i32)
}

fn readable(input: &Value, args: Args) -> Result<Value> {
    let [bits, unit] = args.bind(["isbits", "unit"])?;
    let size = input.as_f64().ok_or_else(|| Error::failed("human_readable() failed on bad input"))?;
    let power = match unit.optional(Arg::text)? {
        Some(unit) => LETTERS.find(&unit.to_uppercase()).filter(|_| unit.len() == 1),
        None => (0..PREFIXES.len()).rfind(|power| size >= scale(*power)),
    };
    let word = if bits.flag_or(false)? { "bits" } else { "Bytes" };
    Ok(match power.unwrap_or(0) {
        0 => format!("{size:.2} {word}"),
        power => format!("{:.2} {}{}", size / scale(power), &LETTERS[power..=power], &word[..1]),
    }
    .into())
}

fn to_bytes(input: &Value, args: Args) -> Result<Value> {
    let [default_unit, bits] = args.bind(["default_unit", "isbits"])?;
    human_to_bytes(&input.to_text(), &default_unit.text_or("B")?, bits.flag_or(false)?)
}

/// The number that a size such as `1.5 MB` stands for.
pub fn human_to_bytes(text: &str, default_unit: &str, is_bits: bool) -> Result<Value> {
    let unreadable = || Error::failed(format!("human_to_bytes() can't interpret the input '{text}'"));
    let (digits, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(text.len()));
    let number: f64 = digits.parse().ok().filter(|_| !digits.ends_with('.')).ok_or_else(unreadable)?;
    let unit = if unit.trim().is_empty() { default_unit } else { unit.trim() };
    let (word, letter) = if is_bits { ("bit", "b") } else { ("byte", "B") };
    let names = |power: &usize| {
        let initial = &LETTERS[*power..=*power];
        unit.eq_ignore_ascii_case(initial)
            || *power > 0 && unit == [initial, letter].concat()
            || unit.eq_ignore_ascii_case(&[PREFIXES[*power], word].concat())
    };
    let power = (0..PREFIXES.len())
        .find(names)
        .ok_or_else(|| unreadable().with_help(format!("Write a unit such as K, M{letter} or giga{word}.")))?;
    ops::truncate((number * scale(power)).round_ties_even())
}
