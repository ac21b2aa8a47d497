//! `churten galaxy`, `doc` and `console`: the process becomes that command of the user's ansible-core.

use std::os::unix::process::CommandExt;
use std::process::Command;

use churten_config::Config;
use churten_report::Report;
use churten_value::{Error, Result};

use crate::cli::HandedOver;

/// Python would otherwise import from the working folder, which is a project's.
const START: &str = "\
import sys
sys.path[:] = filter(None, sys.path)
import importlib
command = sys.argv.pop(1)
sys.argv[0] = 'ansible-' + command
importlib.import_module('ansible.cli.' + command).main()";

/// It returns only if the command could not be started.
pub fn run(command: &str, arguments: &HandedOver, report: &Report) -> Result<u8> {
    let config = Config::load(report)?;
    let Some(python) = churten_python::ansible_interpreter(&config) else {
        let message =
            format!("`churten {command}` runs ansible-core's ansible-{command}, and no ansible-core was found.");
        let help = "Install one with `pipx install ansible-core` or your system's package manager. \
                    If you have one, set CHURTEN_PYTHON to the Python that it is installed for.";
        return Err(Error::failed(message).with_help(help));
    };
    let error = Command::new(&python).args(["-c", START, command]).args(&arguments.words).exec();
    Err(Error::failed(format!("Could not start {}: {error}.", python.display())))
}
