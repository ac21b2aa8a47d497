//! The host's Python, if it has one. Playbooks choose packages by its version, and only it knows that in full.

use std::path::PathBuf;
use std::sync::Mutex;
use std::time::SystemTime;

use churten_value::{Map, Value, json, map};

use super::Machine;
use super::distribution::interpreter::preferred_interpreter;
use crate::module_utils::{ModuleCall, ModuleResult, text};
use crate::mutex::lock;

/// Prints JSON without importing `json`, which would double the time.
const QUESTION: &str = "import sys
try: import _ssl; tls = 'true'
except ImportError: tls = 'false'
kind = getattr(getattr(sys, 'implementation', None), 'name', 'CPython')
print('{\"version\": [%d, %d, %d, \"%s\", %d], \"tls\": %s, \"type\": \"%s\"}' % (tuple(sys.version_info) + (tls, kind)))";

/// The last answer, with the interpreter that gave it and that file's time.
static REMEMBERED: Mutex<Option<(PathBuf, SystemTime, Map)>> = Mutex::new(None);

/// Whether the controller's settings leave the interpreter to be discovered.
pub(crate) fn is_interpreter_automatic(call: &ModuleCall<'_>) -> bool {
    call.interpreter.as_ref().is_none_or(|settings| settings.named.starts_with("auto"))
}

pub(crate) fn find_interpreter(call: &ModuleCall<'_>) -> Option<PathBuf> {
    let Some(settings) = &call.interpreter else { return call.which("python3") };
    let names =
        if is_interpreter_automatic(call) { &settings.fallbacks[..] } else { std::slice::from_ref(&settings.named) };
    let preferred = preferred_interpreter(call, names);
    preferred
        .iter()
        .chain(names)
        .find_map(|name| call.which(&call.expand(name.strip_prefix("/usr/bin/env ").unwrap_or(name).trim())))
}

fn ask(machine: &Machine) -> Option<Map> {
    let path = machine.interpreter.clone()?;
    let stamp = path.metadata().and_then(|about| about.modified()).ok()?;
    if let Some((known, known_stamp, facts)) = &*lock(&REMEMBERED)
        && (known, *known_stamp) == (&path, stamp)
    {
        return Some(facts.clone());
    }
    let answer = json::parse(&machine.output_of(&path, &["-E", "-S", "-c", QUESTION])?).ok()?;
    let answer = answer.as_map()?;
    let parts = ["major", "minor", "micro", "releaselevel", "serial"];
    let version = answer.get("version")?.as_list()?;
    let facts = map! {
        "version" => parts.into_iter().zip(version).collect::<Map>(),
        "version_info" => version.clone(),
        "executable" => text(&path),
        "has_sslcontext" => answer.get("tls"),
        "type" => answer.get("type"),
    };
    *lock(&REMEMBERED) = Some((path, stamp, facts.clone()));
    Some(facts)
}

pub(super) fn gather(machine: &Machine) -> ModuleResult {
    Ok(machine.python.get_or_init(|| ask(machine)).iter().map(|facts| ("python", facts.clone())).collect())
}

pub(super) fn version(machine: &Machine) -> Option<String> {
    let parts = machine.python.get_or_init(|| ask(machine)).as_ref()?.get("version_info")?.as_list()?;
    Some(parts.iter().take(3).map(Value::to_string).collect::<Vec<_>>().join("."))
}
