//! Reads the settings, and starts the action that was asked for.

use std::fs;

use churten_config::Config;
use churten_report::Report;
use churten_value::{Error, ErrorKind, Result, path};

use super::selection::Selected;
use super::{dump, init, list, validate};
use crate::cli::{self, ConfigAction};
use crate::commands::write_out;
use crate::followed_release::FollowedRelease;

pub fn run(arguments: &cli::Config, report: &Report) -> Result<u8> {
    let mut config = match &arguments.file {
        Some(file) if !file.is_file() => {
            let message = format!("The provided configuration file is missing or not accessible: {}", file.display());
            return Err(Error::new(ErrorKind::Options, message));
        }
        Some(file) => Config::load_with_file(&path::absolute(file), report)?,
        None => Config::load(report)?,
    };
    let followed = FollowedRelease::choose(&config, report)?;
    if arguments.verbosity > 0 {
        report.print_aside(&followed.sentence());
    }
    config.follow(followed.version);
    let text = match &arguments.action {
        ConfigAction::List { selection, format } => list::describe(&Selected::by(selection, &config)?, *format)?,
        ConfigAction::Dump { selection, only_changed, format } => {
            dump::values(&config, &Selected::by(selection, &config)?, *only_changed, *format)?
        }
        ConfigAction::View => {
            let file = config.file().ok_or_else(|| Error::failed("There is no ansible.cfg to show."))?;
            fs::read_to_string(file)
                .map_err(|error| Error::failed(format!("Could not read {}: {error}.", file.display())))?
        }
        ConfigAction::Init { selection, disabled, format } => {
            init::configuration(&Selected::by(selection, &config)?, *disabled, *format)
        }
        ConfigAction::Validate { selection, format } => {
            return Ok(validate::report_unknown_names(&config, &Selected::by(selection, &config)?, *format, report));
        }
    };
    write_out(format!("{text}\n").as_bytes()).map(|()| 0)
}
