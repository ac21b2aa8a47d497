//! Filters that choose at random, or repeatably from a seed.

use churten_jinja::Depth::Shallow;
use churten_jinja::{Arg, Args, access};
use churten_value::{BigInt, Error, Result, Value};

use super::filter::Filter;
use crate::random::Random;

pub(super) const FILTERS: &[Filter] = &[
    Filter::new("random", Shallow, |_, input, args| random(&input, args)).keeping_markup(),
    Filter::new("shuffle", Shallow, |_, input, args| shuffle(input, args)),
    Filter::new("community.general.random_mac", Shallow, |_, input, args| random_mac(input, args)),
];

fn random(input: &Value, args: Args) -> Result<Value> {
    let [start, step, seed] = args.bind(["start", "step", "seed"])?;
    let mut random = Random::new(seed.given())?;
    let Some(end) = input.to_big_int() else {
        if start.flag_or(false)? || step.flag_or(false)? {
            return Err(Error::failed("start and step can only be used with integer values"));
        }
        let items = access::iterate(input).ok().filter(|_| !access::is_mapping(input));
        return random
            .choose(&items.ok_or_else(|| Error::failed("random can only be used on sequences and integers"))?)
            .cloned();
    };
    let start = integer_or(&start, 0)?;
    let step = integer_or(&step, 1)?;
    let span = &end - &start;
    if span.sign() != step.sign() {
        return Err(Error::failed(format!("There is no number from {start} to {end} in steps of {step}.")));
    }
    let count = BigInt::from((span.magnitude() - 1_u8) / step.magnitude() + 1_u8);
    Ok((start + step * random.below_any(&count)?).into())
}

/// The default also stands in for zero.
fn integer_or(arg: &Arg, default: u8) -> Result<BigInt> {
    if arg.flag_or(false)? { Ok(arg.any_integer()?.to_big_int().unwrap_or_default()) } else { Ok(default.into()) }
}

fn shuffle(input: Value, args: Args) -> Result<Value> {
    let [seed] = args.bind(["seed"])?;
    let Ok(mut items) = access::iterate(&input) else { return Ok(input) };
    Random::new(seed.given().filter(|seed| seed.is_truthy()))?.shuffle(items.to_mut())?;
    Ok(items.into())
}

fn random_mac(input: Value, args: Args) -> Result<Value> {
    let [seed] = args.bind(["seed"])?;
    let prefix = Arg::input(input).text()?.to_lowercase();
    let mut bytes: Vec<&str> = prefix.split(':').collect();
    if bytes.len() > 5 || !bytes.iter().all(|byte| byte.get(..2).is_some_and(|pair| hex::decode(pair).is_ok())) {
        return Err(Error::failed(format!(
            "Invalid value ({prefix}) for random_mac: give one to five hex bytes with colons between."
        )));
    }
    let digits = format!("{:x}", (1 << 36) + Random::new(seed.given())?.below((1 << 40) - (1 << 36))?);
    bytes.extend((0..6 - bytes.len()).map(|at| &digits[2 * at..2 * at + 2]));
    Ok(bytes.join(":").into())
}
