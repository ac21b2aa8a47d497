//! Python's methods on built-in types.

mod collections;
pub mod text;

pub use collections::mapping_from;

use churten_value::{Result, Value};

use crate::markup::{self, Markup};
use crate::{Args, access, calendar, integers, resolve, shallow};

const CHANGING: [&str; 11] =
    ["append", "extend", "insert", "remove", "pop", "clear", "sort", "reverse", "update", "setdefault", "popitem"];

/// Whether a method of this name changes its list or mapping.
pub(crate) fn mutates(name: &str) -> bool {
    CHANGING.contains(&name)
}

pub(crate) fn exists(owner: &Value, name: &str) -> bool {
    match owner.type_name() {
        "dict" => matches!(
            name,
            "keys"
                | "values"
                | "items"
                | "get"
                | "copy"
                | "pop"
                | "popitem"
                | "update"
                | "setdefault"
                | "clear"
                | "fromkeys"
        ),
        "list" => matches!(
            name,
            "append"
                | "extend"
                | "insert"
                | "remove"
                | "pop"
                | "clear"
                | "sort"
                | "reverse"
                | "copy"
                | "index"
                | "count"
        ),
        "tuple" | "range" | "GroupTuple" => matches!(name, "index" | "count"),
        "str" => text::NAMES.contains(&name),
        "Markup" => text::NAMES.contains(&name) || matches!(name, "escape" | "unescape" | "striptags"),
        "bytes" => matches!(name, "decode" | "hex"),
        "int" | "bool" => matches!(
            name,
            "bit_length" | "bit_count" | "is_integer" | "__and__" | "__or__" | "__xor__" | "__lshift__" | "__rshift__"
        ),
        "float" => name == "is_integer",
        "date" | "datetime" | "timedelta" => calendar::has_method(owner, name),
        "LoopContext" => matches!(name, "cycle" | "changed"),
        "Cycler" => matches!(name, "next" | "reset"),
        _ if access::is_mapping(owner) => matches!(name, "keys" | "values" | "items" | "get"),
        _ => matches!(owner, Value::Object(object) if object.ciphertext().is_some()) && text::NAMES.contains(&name),
    }
}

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
            None => calendar::call(&other, name, args.try_map(resolve)?),
        },
    }
}
