//! Checks the arguments of `include_tasks`, `import_tasks`, `include_role` and `import_role`.

use churten_value::{Error, Map, Result, Value};

use crate::plan::{Builtin, Task};

const ROLE_ARGUMENTS: [&str; 9] = [
    "name",
    "tasks_from",
    "vars_from",
    "defaults_from",
    "handlers_from",
    "public",
    "allow_duplicates",
    "rolespec_validate",
    "rescuable",
];

/// What an include or import names, not yet rendered: its arguments under their main names, without `apply`.
pub(crate) fn include_arguments(task: &Task) -> Result<Map> {
    if task.is_block() {
        return Ok(Map::new());
    }
    let action = &task.written.action;
    let names_role = task.is(Builtin::IncludeRole) || task.is(Builtin::ImportRole);
    let main_name = if names_role { "name" } else { "file" };
    let valid_names: &[&str] = if names_role { &ROLE_ARGUMENTS } else { &["file"] };
    let mut args = task.written.args.clone();
    if let Some(value) = args.remove(if names_role { "role" } else { "_raw_params" })
        && !args.contains_key(main_name)
    {
        args.insert(main_name, value);
    }
    if task.is_include()
        && let Some(apply) = args.remove("apply")
        && apply.as_map().is_none()
    {
        return Err(Error::parse(format!("Expected a dict for apply but got {} instead", apply.type_name())));
    }
    if let Some(name) = args.keys().map(Value::to_text).find(|name| !valid_names.contains(&name.as_str())) {
        return Err(Error::parse(format!("Invalid options for {action}: {name}"))
            .at(name.origin())
            .suggesting(&name, valid_names.iter().copied()));
    }
    for name in ["tasks_from", "vars_from", "defaults_from", "handlers_from"] {
        if let Some(value) = args.get(name)
            && value.as_str().is_none()
        {
            let message = format!("Expected a string for {name} but got {}.", value.type_name());
            return Err(Error::parse(message).at(value.origin()));
        }
    }
    if args.is_set(main_name) {
        Ok(args)
    } else if names_role {
        Err(Error::parse(format!("'name' is a required field for {action}.")))
    } else {
        Err(Error::parse(format!("No file specified for {action}")))
    }
}
