//! Reads the arguments of the address filters.

use churten_jinja::Arg;
use churten_value::{BigInt, Error, Result, Value, literal};

/// These filters take any argument by its text.
pub(super) fn word(arg: &Arg) -> String {
    arg.given().map(Value::to_string).unwrap_or_default()
}

pub(super) fn integer(arg: &Arg) -> Result<BigInt> {
    let text = arg.required()?.to_string();
    literal::any_integer(text.trim().trim_end_matches(".0"), 10)
        .and_then(|number| number.to_big_int())
        .ok_or_else(|| Error::failed(format!("The argument '{}' must be an integer, not '{text}'.", arg.name)))
}
