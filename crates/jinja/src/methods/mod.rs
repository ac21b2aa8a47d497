//! Python's methods on built-in types.

mod collections;
pub(crate) mod dates;
pub(crate) mod markup;
pub(crate) mod names;
pub mod text;

use churten_value::{Result, Value};

pub(crate) use collections::call_keeping_undefined;
pub use collections::mapping_from;

use crate::markup::Markup;
use crate::{Args, access, integers, resolve, shallow};

pub fn call(owner: &Value, name: &str, args: Args) -> Result<Value> {
    if access::is_mapping(owner) {
        return collections::on_mapping(owner, name, args);
    } else if let Some(text) = Markup::of(owner) {
        return markup::call(text, name, args);
    }
    match shallow(owner)? {
        Value::List(_) | Value::Tuple(_) => collections::on_list(owner, name, args),
        Value::Str(owner) => text::call(&owner, name, args.try_map(resolve)?),
        Value::Bytes(bytes) if name == "hex" => {
            args.none().map(|()| bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>().into())
        }
        Value::Bytes(bytes) => {
            let [encoding, _] = args.bind(["encoding", "errors"])?;
            Ok(crate::encoding::decode(&bytes, &encoding.text_or("utf-8")?)?.into())
        }
        Value::Float(number) => args.none().map(|()| (number.fract() == 0.0).into()),
        other => match other.to_big_int() {
            Some(number) => integers::call(&number, name, args),
            None => dates::call(&other, name, args.try_map(resolve)?),
        },
    }
}
