//! SysV init scripts: where they are, whether they start at boot, and what their `status` means.

use std::path::{Path, PathBuf};

use super::program::ProgramOutput;
use crate::files::lookup;
use crate::module_utils::{ModuleCall, ModuleError, ModuleResult, fail};

/// Statuses by which a script says that its service is not running.
pub(crate) const STOPPED: [i32; 5] = [1, 2, 3, 4, 69];

pub(crate) fn script(name: &str) -> PathBuf {
    Path::new("/etc/init.d").join(name)
}

/// Whether a runlevel has a link that starts (`S`) or stops (`K`) the service. With no runlevel, whether any has.
pub(crate) fn is_linked(action: char, name: &str, runlevel: Option<&str>) -> ModuleResult<bool> {
    let top = Path::new(if lookup::is_folder(Path::new("/etc/rc0.d"))? { "/etc" } else { "/etc/init.d" });
    for level in runlevel.map_or(vec!["0", "1", "2", "3", "4", "5", "6", "S"], |level| vec![level]) {
        for link in lookup::list(&top.join(format!("rc{level}.d")))? {
            let link = link.file_name().unwrap_or_default().to_string_lossy();
            if link.starts_with(action) && link.get(3..) == Some(name) {
                return Ok(true);
            }
        }
    }
    Ok(false)
}

/// A one-line status in lower case, without the service's name, which may hold any word.
pub(crate) fn status_line(ran: &ProgramOutput, name: &str) -> String {
    if ran.stdout.matches('\n').count() > 1 {
        String::new()
    } else {
        ran.stdout.to_lowercase().replace(&name.to_lowercase(), "")
    }
}

/// A line for each process, with its command.
pub(crate) fn processes(call: &ModuleCall<'_>) -> ModuleResult<String> {
    Ok(call.tool(call.require("ps")?).arg("auxww").succeed()?.stdout)
}

pub(crate) fn not_found(name: &str, place: &str) -> ModuleError {
    fail(format!("Could not find the requested service {name}: {place}"))
}
