//! `config validate`: finds the names that no setting has. Bad values have already stopped the command.

use std::collections::BTreeSet;
use std::env;

use churten_config::{Config, settings};
use churten_events::{Event, Sink};
use churten_report::Report;
use churten_value::{Error, ErrorKind};

use super::selection::Selected;
use crate::cli::ValidateFormat;

/// Gives the exit status.
pub(super) fn report_unknown_names(
    config: &Config,
    selected: &Selected,
    format: ValidateFormat,
    report: &Report,
) -> u8 {
    let errors = match format {
        ValidateFormat::Ini => unknown_keys(config, selected),
        ValidateFormat::Env => unknown_variables(selected),
    };
    errors.iter().for_each(|error| report.emit(&Event::Error(error)));
    if errors.is_empty() {
        report.print("All configurations seem valid!");
    }
    u8::from(!errors.is_empty())
}

fn unknown_keys(config: &Config, selected: &Selected) -> Vec<Error> {
    let mut known: BTreeSet<String> =
        selected.keys().flat_map(|key| key.setting.ini).map(|name| (*name).into()).collect();
    if selected.is_everything() {
        known.extend(settings::OTHER_PLUGINS_KEYS.map(String::from));
    }
    for server in config.list(settings::GALAXY_SERVER_LIST) {
        known.extend(settings::GALAXY_SERVER_KEYS.map(|key| format!("galaxy_server.{server}.{key}")));
    }
    let known: Vec<(&str, &str)> = known.iter().filter_map(|name| name.rsplit_once('.')).collect();
    let mut unknown_sections = BTreeSet::new();
    let mut errors = Vec::new();
    for (section, key, origin) in config.file_entries() {
        let keys: Vec<&str> = known
            .iter()
            .filter(|(known_section, _)| *known_section == section || section == "DEFAULT")
            .map(|(_, key)| *key)
            .collect();
        // An error with a position would quote the lines around it, which may hold passwords.
        let place = format!("on line {} of {}", origin.line, origin.file.display());
        let error = |found: String| Error::new(ErrorKind::Options, format!("Found {found}, {place}."));
        if keys.is_empty() && unknown_sections.insert(section) {
            let sections = known.iter().map(|(section, _)| *section);
            errors.push(error(format!("unknown section '{section}'")).suggesting(section, sections));
        } else if !keys.is_empty() && !keys.contains(&key) {
            errors.push(error(format!("unknown key '{key}' in section '{section}'")).suggesting(key, keys));
        }
    }
    errors
}

fn unknown_variables(selected: &Selected) -> Vec<Error> {
    let mut known: Vec<&str> = selected.keys().flat_map(|key| key.setting.env).copied().collect();
    known.extend(["ANSIBLE_CONFIG", "ANSIBLE_DEV_HOME"]);
    if selected.is_everything() {
        known.extend(settings::OTHER_PLUGINS_VARIABLES);
    }
    let is_unknown = |name: &String| {
        let starts_with_any = |prefixes: &[&str]| prefixes.iter().any(|prefix| name.starts_with(prefix));
        starts_with_any(&["ANSIBLE_", "CHURTEN_"])
            && !starts_with_any(&["ANSIBLE_TEST_", "ANSIBLE_LINT_", "ANSIBLE_GALAXY_SERVER_"])
            && !known.contains(&name.as_str())
    };
    let names = env::vars_os().map(|(name, _)| name.to_string_lossy().into_owned());
    let error = |name: String| {
        Error::new(ErrorKind::Options, format!("Found unknown environment variable '{name}'."))
            .suggesting(&name, known.iter().copied())
    };
    names.filter(is_unknown).map(error).collect()
}
