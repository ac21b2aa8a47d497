//! Executable inventories, which print JSON when called with `--list` or `--host NAME`.

use std::path::Path;
use std::process::{Command, Stdio};

use churten_config::settings;
use churten_value::{Error, Level, Map, Notice, Origin, Result, Value, json, map, path};
use indexmap::IndexSet;

use super::hosts::name_of;
use crate::Context;
use crate::graph::Graph;

pub(super) fn read(graph: &mut Graph, file: &Path) -> Result<()> {
    let context = graph.context.clone();
    let listing = run(&context, file, &["--list"])?;
    if !listing.contains_key("_meta") {
        let message = "Inventory scripts should always provide '_meta.hostvars'. This one is run again for each host.";
        context.notices.notice(Notice::new(Level::Deprecation, message).at(&Origin::new(file, 0, 0)));
    }
    absorb(graph, &listing, &|host| run(&context, file, &["--host", host]))
}

fn run(context: &Context, file: &Path, arguments: &[&str]) -> Result<Map> {
    let origin = Origin::new(file, 0, 0);
    let output = Command::new(path::absolute(file)).args(arguments).stdin(Stdio::inherit()).output();
    let output = output.map_err(|error| Error::failed(format!("Could not run the script: {error}.")).at(&origin))?;
    let stderr = String::from_utf8_lossy(&output.stderr);
    let stderr = stderr.trim();
    let said = if stderr.is_empty() { None } else { Some(format!("Standard error from inventory script:\n{stderr}")) };
    let fail = |problem: String| said.iter().fold(Error::failed(problem).at(&origin), Error::with_help);
    if !output.status.success() {
        return Err(fail(format!("Inventory script failed ({}).", output.status)));
    }
    let text = String::from_utf8(output.stdout).map_err(|_| fail("Inventory script result is not UTF-8.".into()))?;
    if text.trim().is_empty() && arguments != ["--list"] {
        return Ok(Map::new());
    }
    let value = json::parse(&text).map_err(|error| fail(format!("Inventory script result is not JSON: {error}")))?;
    let Value::Map(result) = context.loader.adopt(&value, true, &origin) else {
        return Err(fail(format!("Inventory script result is a {}, not a mapping.", value.type_name())));
    };
    if let Some(said) = said.filter(|_| context.config.flag(settings::SCRIPT_ALWAYS_SHOW_STDERR)) {
        context.warn(said, None);
    }
    Ok(result)
}

/// Takes in a `--list` result. `ask` gives a host's variables when the result has no `_meta`.
fn absorb(graph: &mut Graph, listing: &Map, ask: &dyn Fn(&str) -> Result<Map>) -> Result<()> {
    let wrong =
        |place: String, wanted: &str| Error::parse(format!("In the inventory's JSON, '{place}' must be a {wanted}."));
    let known = listing.get("_meta").map(|meta| {
        let hostvars = meta.as_map().and_then(|meta| meta.get("hostvars")?.as_map());
        hostvars.ok_or_else(|| wrong("_meta.hostvars".into(), "mapping"))
    });
    let known = known.transpose()?;
    let mut hosts = IndexSet::new();
    for (name, body) in listing.iter().filter(|(name, _)| name.as_str() != Some("_meta")) {
        let group = graph.add_group(name_of("Group name", name)?)?;
        let body = match body {
            Value::Map(body) if ["hosts", "vars", "children"].iter().any(|key| body.contains_key(*key)) => body.clone(),
            // A mapping without those keys is one host, in a group of the same name, and is never templated.
            Value::Map(_) => {
                let origin = body.origin().cloned().unwrap_or_else(|| Origin::new(Path::new("<inventory>"), 0, 0));
                map! { "hosts" => vec![name], "vars" => graph.context.loader.adopt(body, false, &origin) }
            }
            hosts => map! { "hosts" => hosts },
        };
        let names = |key: &str| match body.get(key) {
            Some(names) => names.as_list().cloned().ok_or_else(|| wrong(format!("{name}.{key}"), "list")),
            None => Ok(Default::default()),
        };
        for name in &names("hosts")? {
            let host = graph.add_host(name_of("Host pattern", name)?, None)?;
            graph.join(group, host);
            hosts.insert(host);
        }
        if let Some(variables) = body.get("vars") {
            for (key, value) in variables.as_map().ok_or_else(|| wrong(format!("{name}.vars"), "mapping"))? {
                graph.set_group_variable(group, key, value);
            }
        }
        for name in &names("children")? {
            let child = graph.add_group(name_of("Group name", name)?)?;
            graph.nest(group, child)?;
        }
    }
    for host in hosts {
        let name = graph.host_name(host);
        let variables = match known.map(|known| known.get(name.as_str())) {
            None => ask(name)?,
            Some(None) => continue,
            Some(Some(given)) => {
                given.as_map().cloned().ok_or_else(|| wrong(format!("_meta.hostvars.{name}"), "mapping"))?
            }
        };
        for (key, value) in &variables {
            graph.set_host_variable(host, key, value);
        }
    }
    Ok(())
}
