//! Runs modules that are not native, and the commands and copies that a Python action plugin asks for.

mod action_requests;
mod invocation;
mod kept_modules;
mod result;
mod server;
mod standalone;

use std::path::Path;
use std::sync::OnceLock;

use churten_protocol::PythonRequest;
use churten_value::{Map, Value, map};

pub(crate) use invocation::is_installed;
use invocation::to_json;
pub(crate) use kept_modules::remove_copies_of_modules;
pub(crate) use server::stop_idle_interpreters;

use crate::facts::distribution::interpreter::preferred_interpreter;
use crate::host::search_path::which;
use crate::module_utils::{ModuleCall, ModuleResult};

pub(crate) fn find(name: &str) -> Option<fn(&ModuleCall<'_>) -> ModuleResult> {
    match name {
        PythonRequest::MODULE => Some(run),
        PythonRequest::RUN => Some(action_requests::run),
        PythonRequest::PUT => Some(action_requests::put),
        _ => None,
    }
}

fn run(call: &ModuleCall<'_>) -> ModuleResult {
    let word = |name| call.args.get_str(name).unwrap_or_default();
    let args = call.args.get("args").and_then(Value::as_map).cloned().unwrap_or_default();
    let content = kept_modules::keep(call, word("checksum"))?;
    let mut facts = Map::new();
    let mut interpreter = word("interpreter").to_owned();
    if let Some(candidates) = call.args.get("discover").and_then(Value::as_list) {
        let found = discover(call, candidates);
        interpreter.insert_str(0, found);
        if call.args.is_set("announce") {
            facts.insert("discovered_interpreter_python", found);
        }
    }
    let ran = match word("style") {
        "bundle" => server::run(
            call,
            &interpreter,
            word("import_name"),
            &content,
            &to_json(&map! { "ANSIBLE_MODULE_ARGS" => args })?,
        ),
        style => standalone::run(call, &interpreter, style, Path::new(&content), &args),
    };
    let ran = ran?;
    let mut result = result::read(&ran, call.request.release.rules());
    // Under Ansible, only a job's result holds what the module itself wrote to standard error.
    if call.request_link.is_detached() && !ran.stderr.is_empty() {
        result.insert("stderr", &ran.stderr);
    }
    let modules_facts = result.get("ansible_facts").and_then(Value::as_map);
    if modules_facts.is_some() || !facts.is_empty() {
        facts.update(&modules_facts.into_iter().flatten().filter(|(name, _)| !names_an_interpreter(name)).collect());
        result.insert("ansible_facts", facts);
    }
    Ok(result)
}

/// Only discovery may set such a fact, and no module.
fn names_an_interpreter(fact: &Value) -> bool {
    let name = fact.to_text();
    name.strip_prefix("ansible_").unwrap_or(&name).starts_with("discovered_interpreter_")
}

/// The first that is installed. Like Ansible, it keeps to its choice.
fn discover(call: &ModuleCall<'_>, candidates: &[Value]) -> &'static str {
    static FOUND: OnceLock<String> = OnceLock::new();
    if let Some(known) = FOUND.get() {
        return known;
    }
    let search = std::env::var("PATH").unwrap_or_default();
    let names: Vec<String> = candidates.iter().map(Value::to_string).collect();
    let preferred = preferred_interpreter(call, &names);
    let found = preferred.iter().chain(&names).find_map(|name| which(&search, name));
    found.map_or("/usr/bin/python3", |path| FOUND.get_or_init(|| crate::module_utils::text(path)))
}
