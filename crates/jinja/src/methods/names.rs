//! Which methods each type has, and which of them change their owner.

use churten_value::Value;

use crate::{access, calendar};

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
        "tuple" | "range" | "GroupTuple" | "struct_time" | "IsoCalendarDate" => matches!(name, "index" | "count"),
        "str" => STRING_METHODS.contains(&name),
        "Markup" => STRING_METHODS.contains(&name) || matches!(name, "escape" | "unescape" | "striptags"),
        "bytes" => matches!(name, "decode" | "hex"),
        "int" | "bool" => matches!(
            name,
            "bit_length" | "bit_count" | "is_integer" | "__and__" | "__or__" | "__xor__" | "__lshift__" | "__rshift__"
        ),
        "float" => name == "is_integer",
        "date" | "datetime" | "time" | "timezone" | "timedelta" => calendar::has_method(owner, name),
        "LoopContext" => matches!(name, "cycle" | "changed"),
        "Cycler" => matches!(name, "next" | "reset"),
        _ if access::is_mapping(owner) => matches!(name, "keys" | "values" | "items" | "get"),
        _ => matches!(owner, Value::Object(object) if object.ciphertext().is_some()) && STRING_METHODS.contains(&name),
    }
}

pub(super) const STRING_METHODS: [&str; 47] = [
    "split",
    "startswith",
    "endswith",
    "join",
    "replace",
    "find",
    "format",
    "strip",
    "lstrip",
    "rstrip",
    "lower",
    "upper",
    "splitlines",
    "rsplit",
    "capitalize",
    "casefold",
    "center",
    "count",
    "encode",
    "expandtabs",
    "format_map",
    "index",
    "isalnum",
    "isalpha",
    "isascii",
    "isdecimal",
    "isdigit",
    "isidentifier",
    "islower",
    "isnumeric",
    "isprintable",
    "isspace",
    "istitle",
    "isupper",
    "ljust",
    "maketrans",
    "partition",
    "removeprefix",
    "removesuffix",
    "rfind",
    "rindex",
    "rjust",
    "rpartition",
    "swapcase",
    "title",
    "translate",
    "zfill",
];
