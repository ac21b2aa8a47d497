//! Facts from Puppet's and Chef's gatherers, where they are installed.

use churten_value::{Map, Value, json};

use super::Machine;
use crate::module_utils::ModuleResult;

pub(super) fn facter(machine: &Machine) -> ModuleResult {
    let names = ["cfacter", "/opt/puppetlabs/bin/cfacter", "facter", "/opt/puppetlabs/bin/facter"];
    let printed = names.into_iter().find_map(|name| machine.which(name)).and_then(|path| {
        machine.output_of(&path, &["--puppet", "--json"]).or_else(|| machine.output_of(&path, &["--json"]))
    });
    Ok(parse(machine, "facter", printed))
}

pub(super) fn ohai(machine: &Machine) -> ModuleResult {
    Ok(parse(machine, "ohai", machine.output("ohai", &[])))
}

fn parse(machine: &Machine, program: &str, printed: Option<String>) -> Map {
    match printed.map(|printed| json::parse(&printed)) {
        Some(Ok(Value::Map(facts))) => return facts,
        Some(_) => machine.warn(format!("The facts of {program} were left out: it did not print a JSON object.")),
        None => {}
    }
    Map::new()
}
