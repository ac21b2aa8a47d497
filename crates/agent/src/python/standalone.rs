//! Modules that are programs of their own, and read their arguments from a file or from their own text.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use churten_value::{Map, shell};

use super::invocation::{is_installed, to_json, words_of};
use crate::host::program::{self, ProgramOutput};
use crate::module_utils::{Context, ModuleCall, ModuleResult, fail, text};

/// What a module of the `inline` style has in the place of its arguments.
const PLACEHOLDER: &str = "<<INCLUDE_ANSIBLE_MODULE_JSON_ARGS>>";

pub(super) fn run(
    call: &ModuleCall<'_>,
    interpreter: &str,
    style: &str,
    content: &Path,
    args: &Map,
) -> ModuleResult<ProgramOutput> {
    let name = call.attachments.first().map_or("module", |attachment| &attachment.name);
    if style != "binary" && interpreter.is_empty() {
        return Err(fail(format!("module ({name}) is missing interpreter line")));
    }
    let arguments = match style {
        "pairs" => args.iter().map(|(name, value)| format!("{name}={} ", shell::quote(&value.to_string()))).collect(),
        _ => to_json(args)?,
    };
    let mut code = fs::read(content).cannot("read", content)?;
    if style == "inline" {
        code = String::from_utf8_lossy(&code).replace(PLACEHOLDER, &arguments).into_bytes();
    }
    let (folder, path, mut file) = program::create(&format!("AnsiballZ_{name}"))?;
    file.write_all(&code).cannot("write", &path)?;
    program::release(file, &path);
    let file = folder.path().join("args");
    fs::write(&file, arguments).cannot("write", &file)?;
    if !interpreter.is_empty() && !is_installed(call, interpreter) {
        return Err(super::result::no_interpreter(interpreter, &io::ErrorKind::NotFound.into()));
    }
    let words = [words_of(interpreter)?, vec![text(path), text(file)]].concat();
    call.program(&words[0]).args(&words[1..]).run()
}
