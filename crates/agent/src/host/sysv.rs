//! SysV init scripts: where they are, whether they start at boot, and what their `status` means.

use std::path::{Path, PathBuf};

use super::program::Ran;
use crate::module_utils::{Call, Outcome, Stop, fail};

/// Statuses by which a script says that its service is not running.
pub(crate) const STOPPED: [i32; 5] = [1, 2, 3, 4, 69];

pub(crate) fn script(name: &str) -> PathBuf {
    Path::new("/etc/init.d").join(name)
}

/// Whether a runlevel has a link that starts (`S`) or stops (`K`) the service. With no runlevel, whether any has.
pub(crate) fn is_linked(action: char, name: &str, runlevel: Option<&str>) -> bool {
    let top = Path::new(if Path::new("/etc/rc0.d").is_dir() { "/etc" } else { "/etc/init.d" });
    let levels = runlevel.map_or(vec!["0", "1", "2", "3", "4", "5", "6", "S"], |level| vec![level]);
    let links = levels.iter().flat_map(|level| top.join(format!("rc{level}.d")).read_dir()).flatten().flatten();
    links
        .map(|link| link.file_name())
        .any(|link| link.to_str().is_some_and(|link| link.starts_with(action) && link.get(3..) == Some(name)))
}

/// A one-line status in lower case, without the service's name, which may hold any word.
pub(crate) fn status_line(ran: &Ran, name: &str) -> String {
    if ran.stdout.matches('\n').count() > 1 {
        String::new()
    } else {
        ran.stdout.to_lowercase().replace(&name.to_lowercase(), "")
    }
}

pub(crate) fn has_process(call: &Call<'_>, pattern: &str) -> Outcome<bool> {
    Ok(call.program(call.require("ps")?).arg("auxww").succeed()?.stdout.lines().any(|line| line.contains(pattern)))
}

pub(crate) fn not_found(name: &str, place: &str) -> Stop {
    fail(format!("Could not find the requested service {name}: {place}"))
}
