//! `dpkg_selections`: holds a package, or marks it for installing or removal.

use churten_value::map;

use crate::host::dpkg::Database;
use crate::host::words::CommandWords;
use crate::module_utils::convert::Choice;
use crate::module_utils::{ModuleCall, ModuleResult, arguments, choices, fail, required};

choices!(
    enum Selection {
        Install = "install",
        Hold = "hold",
        Deinstall = "deinstall",
        Purge = "purge",
    }
);

arguments! {
    struct Args {
        name: String = required(),
        selection: Selection = required(),
    }
}

pub(super) fn run(call: &ModuleCall<'_>) -> ModuleResult {
    let Args { name, selection } = call.arguments()?;
    let after = selection.name();
    let before = match Database::read()?.installed(&name) {
        Some(package) => package.selection.clone(),
        None => {
            let ran = call
                .packaging("dpkg")?
                .args(CommandWords::new().word("--get-selections").operands(&[&name]))
                .succeed()?;
            if ran.stderr.contains("no packages found matching") && !call.rules().dpkg_selections_takes_unknown_packages
            {
                return Err(fail(format!("Failed to find package '{name}' to perform selection '{after}'.")));
            }
            ran.stdout.split_whitespace().nth(1).unwrap_or("not present").into()
        }
    };
    if before != after && !call.check_mode {
        call.packaging("dpkg")?.arg("--set-selections").input(format!("{name} {after}\n").into()).succeed()?;
    }
    Ok(map! { "changed" => before != after, "before" => before, "after" => after })
}
