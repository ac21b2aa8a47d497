//! Filters that choose at random, or repeatably from a seed.

use churten_jinja::Depth::Shallow;
use churten_jinja::{Arg, Args, access, ops};
use churten_value::{Error, Result, Value};

use super::Filter;
use crate::random::Random;

pub(super) const FILTERS: &[Filter] = &[
    Filter::new("random", Shallow, |_, input, args| random(&input, args)),
    Filter::new("shuffle", Shallow, |_, input, args| shuffle(input, args)),
    Filter::new("community.general.random_mac", Shallow, |_, input, args| random_mac(input, args)),
];

fn random(input: &Value, args: Args) -> Result<Value> {
    let [start, step, seed] = args.bind(["start", "step", "seed"])?;
    let mut random = Random::new(seed.given())?;
    let Some(end) = ops::integer(input) else {
        if start.flag_or(false)? || step.flag_or(false)? {
            return Err(Error::failed("start and step can only be used with integer values"));
        }
        let items = access::iterate(input).ok().filter(|_| !access::is_mapping(input));
        return random
            .choose(&items.ok_or_else(|| Error::failed("random can only be used on sequences and integers"))?)
            .cloned();
    };
    let start = i128::from(if start.flag_or(false)? { start.int()? } else { 0 });
    let step = i128::from(if step.flag_or(false)? { step.int()? } else { 1 });
    let span = end.checked_sub(start).ok_or_else(ops::too_large)?;
    if span.signum() != step.signum() {
        return Err(Error::failed(format!("There is no number from {start} to {end} in steps of {step}.")));
    }
    Ok(Value::Int(start + step * random.below(span.unsigned_abs().div_ceil(step.unsigned_abs()))? as i128))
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
