//! The interpreter's command line and the module's arguments, as Python takes them.

use std::path::Path;

use churten_value::{Map, json};

use crate::module_utils::{ModuleCall, ModuleResult};

/// An interpreter is a path, which may have spaces, or a command line.
pub(super) fn words_of(interpreter: &str) -> ModuleResult<Vec<String>> {
    Ok(if Path::new(interpreter).is_file() {
        vec![interpreter.into()]
    } else {
        churten_value::shell::split(interpreter)?
    })
}

/// Whether the host has the program that an interpreter's path, name or command line starts with.
pub(crate) fn is_installed(call: &ModuleCall<'_>, interpreter: &str) -> bool {
    let words = words_of(interpreter).unwrap_or_default();
    words.first().is_some_and(|program| call.which(program).is_some())
}

pub(super) fn to_json(entries: &Map) -> ModuleResult<String> {
    Ok(json::to_string(&entries.clone().into(), &json::Style { allow_nan: true, ..json::Style::default() })?)
}
