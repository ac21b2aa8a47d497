//! The host's Python, if it has one. Playbooks choose packages by its version, and only it knows that in full.

use std::fs;
use std::io::Write;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use churten_value::{Map, Value, json, map};
use sha1::Sha1;

use super::Machine;
use super::distribution::interpreter::preferred_interpreter;
use crate::cache;
use crate::files::{checksum, temporary};
use crate::module_utils::{ModuleCall, ModuleResult, text};

/// Prints JSON without importing `json`, which would double the time. `inode` is that of the program which answers.
const QUESTION: &str = "import posix, sys
try: import _ssl; tls = 'true'
except ImportError: tls = 'false'
try: inode = posix.stat('/proc/self/exe').st_ino
except OSError: inode = 0
kind = getattr(getattr(sys, 'implementation', None), 'name', 'CPython')
print('{\"version\": [%d, %d, %d, \"%s\", %d], \"tls\": %s, \"type\": \"%s\", \"inode\": \"%d\"}' % (tuple(sys.version_info) + (tls, kind, inode)))";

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

/// Starting Python takes longer than all the other facts together, so its answer is kept for later runs, under a name
/// that changes with the executable.
fn answer_of(machine: &Machine, interpreter: &Path) -> Option<Map> {
    let parse = |printed: &str| json::parse(printed).ok()?.as_map().cloned();
    let about = interpreter.metadata().ok()?;
    let libraries = machine.variable("LD_LIBRARY_PATH");
    let identity =
        format!("{:?}", (interpreter, about.ino(), about.len(), about.ctime(), about.ctime_nsec(), libraries));
    let name = format!("{}{}", cache::PYTHON_PREFIX, checksum::of_bytes::<Sha1>(identity.as_bytes()));
    let folder = cache::folder_for_records();
    if let Some(kept) = folder.as_ref().and_then(|folder| parse(&fs::read_to_string(folder.join(&name)).ok()?)) {
        return Some(kept);
    }
    let printed = machine.output_of(interpreter, &["-E", "-S", "-c", QUESTION])?;
    let answer = parse(&printed)?;
    // A wrapper such as pyenv's may choose another Python next time, and TLS may come later, in a package of its own.
    let is_lasting = answer.get_str("inode") == Some(&about.ino().to_string()) && answer.is_set("tls");
    if is_lasting
        && let Some(folder) = folder
        && let Ok(mut file) = temporary::file_in(&folder)
        && file.write_all(printed.as_bytes()).is_ok()
    {
        file.persist(folder.join(name)).ok();
    }
    Some(answer)
}

fn ask(machine: &Machine) -> Option<Map> {
    let path = machine.interpreter.as_ref()?;
    let answer = answer_of(machine, path)?;
    let parts = ["major", "minor", "micro", "releaselevel", "serial"];
    let version = answer.get("version")?.as_list()?;
    Some(map! {
        "version" => parts.into_iter().zip(version).collect::<Map>(),
        "version_info" => version.clone(),
        "executable" => text(path),
        "has_sslcontext" => answer.get("tls"),
        "type" => answer.get("type"),
    })
}

pub(super) fn gather(machine: &Machine) -> ModuleResult {
    Ok(machine.python.get_or_init(|| ask(machine)).iter().map(|facts| ("python", facts.clone())).collect())
}

pub(super) fn version(machine: &Machine) -> Option<String> {
    let parts = machine.python.get_or_init(|| ask(machine)).as_ref()?.get("version_info")?.as_list()?;
    Some(parts.iter().take(3).map(Value::to_string).collect::<Vec<_>>().join("."))
}
