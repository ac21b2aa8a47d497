//! `getent`: the entries of a name service database, as facts.

use std::collections::HashMap;

use churten_value::{Map, Value, map};

use crate::host::words::CommandWords;
use crate::module_utils::{ModuleCall, ModuleResult, arguments, default, fail, optional, required};

arguments! {
    struct Args {
        database: String = required(),
        key: Option<String> = optional(),
        service: Option<String> = optional(),
        split: Option<String> = optional(),
        fail_key: bool = default(true),
    }
}

pub(super) fn run(call: &ModuleCall<'_>) -> ModuleResult {
    const MISSING: &str = "One or more supplied key could not be found in the database.";
    let args: Args = call.arguments()?;
    if args.split.as_deref() == Some("") {
        return Err(fail("Invalid split value. The value must be a non-empty string"));
    }
    let has_colons = ["passwd", "shadow", "group", "gshadow"].contains(&args.database.as_str());
    let operands: Vec<_> = [&args.database].into_iter().chain(&args.key).collect();
    let ran = call
        .tool(call.require("getent")?)
        .args(CommandWords::new().option("-s", args.service).operands(&operands))
        .run()?;
    let facts = |entries: Map| map! { format!("getent_{}", args.database) => entries };
    match ran.rc {
        0 => Ok(
            map! { "ansible_facts" => facts(entries(&ran.stdout, args.split.as_deref().or(has_colons.then_some(":")))) },
        ),
        2 if !args.fail_key => {
            Ok(map! { "ansible_facts" => facts(map! { args.key.as_ref() => Value::None }), "msg" => MISSING })
        }
        1 => Err(fail("Missing arguments, or database unknown.")),
        2 => Err(fail(MISSING)),
        3 => Err(fail("Enumeration not supported on this database.")),
        _ => Err(fail("Unexpected failure!").because(ran.stderr)),
    }
}

/// A name that comes up several times has a list of its rows.
fn entries(printed: &str, separator: Option<&str>) -> Map {
    let mut entries = Map::new();
    let mut rows = HashMap::<_, Vec<Value>>::new();
    for line in printed.lines() {
        let fields: Vec<_> =
            separator.map_or_else(|| line.split_whitespace().collect(), |separator| line.split(separator).collect());
        let Some((name, rest)) = fields.split_first() else { continue };
        let own = rows.entry(*name).or_default();
        own.push(rest.to_vec().into());
        entries.insert(*name, if let [only] = &own[..] { only.clone() } else { own.clone().into() });
    }
    entries
}
