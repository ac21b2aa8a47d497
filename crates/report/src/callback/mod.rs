//! Ansible's callbacks, natively: one that owns standard output, and any number that add to it or write files.

mod default;
pub(crate) mod interface;
mod json;
mod junit;
mod minimal;
mod timing;
mod tree;

use churten_config::{Config, PluginName, settings};
use churten_value::{Error, Notice, Result};

use interface::Callback;
pub(crate) use json::{counts, identifier};

use crate::Options;
use crate::console::Console;
use crate::diff::DiffFormatter;
use crate::results::Format;

/// The values of `stdout_callback`, each with what it prints.
pub const STDOUT_CALLBACKS: &[(&str, &str)] = &[
    ("default", "A banner for each task, a line for each host and item, and the recap"),
    ("yaml", "The same, with `callback_result_format=yaml`"),
    ("debug", "The same, with a result's output and message under it as plain text"),
    ("minimal", "Each host's result, with no banners"),
    ("oneline", "Each host's result on one line"),
    ("json", "One JSON document at the end of each playbook"),
    ("null", "Nothing but warnings and errors"),
];

/// The values of `callbacks_enabled`, each with what it adds.
pub const ADDED_CALLBACKS: &[(&str, &str)] = &[
    ("junit", "A JUnit XML file for each playbook"),
    ("profile_tasks", "The time under each banner, and the slowest tasks at the end"),
    ("profile_roles", "The time under each banner, and the time of each role at the end"),
    ("timer", "The length of the run"),
    ("tree", "A file for each host, with its last result"),
];

fn short_name(name: &str) -> &str {
    PluginName::parse(name).short_within(&["ansible.posix", "community.general"]).unwrap_or(name)
}

pub fn is_native_callback(name: &str) -> bool {
    name == crate::runner::NAME
        || STDOUT_CALLBACKS.iter().chain(ADDED_CALLBACKS).any(|(known, _)| *known == short_name(name))
}

/// The callback that owns standard output. One that Python could not load changes no host, so it stops no run.
pub(crate) fn for_output(
    name: &str,
    config: &Config,
    options: &Options,
    console: &mut Console,
) -> Result<Option<Box<dyn Callback>>> {
    let format = Format::new(config, options.verbosity, console.columns());
    let standard = |format| Box::new(default::DefaultCallback::new(config, format, options.check));
    Ok(Some(match short_name(name) {
        "default" | "" => standard(format),
        "yaml" => standard(format.in_yaml()),
        "debug" => standard(format.with_sections()),
        "minimal" => Box::new(minimal::Minimal(format, DiffFormatter::new(config, format))),
        "oneline" => Box::new(minimal::OneLine),
        "json" => Box::new(json::Document::new(config)),
        "null" => return Ok(None),
        _ if is_python_callback(name, config) => {
            console.notice(&Notice::warning(format!(
                "The stdout callback '{name}' needs Python, so the default one is used."
            )));
            standard(format)
        }
        _ => {
            let names: Vec<&str> = STDOUT_CALLBACKS.iter().map(|(name, _)| *name).collect();
            let error = Error::unsupported(format!("Could not load '{name}' callback plugin."));
            return Err(error.with_help(format!("Set stdout_callback to one of: {}.", names.join(", "))));
        }
    }))
}

fn is_python_callback(name: &str, config: &Config) -> bool {
    const MOVED_TO_COLLECTIONS: [&str; 6] = ["counter_enabled", "dense", "diy", "selective", "skippy", "unixy"];
    let mut folders =
        config.paths(settings::DEFAULT_CALLBACK_PLUGIN_PATH).into_iter().chain(["callback_plugins".into()]);
    name.contains('.')
        || MOVED_TO_COLLECTIONS.contains(&name)
        || folders.any(|folder| folder.join(format!("{name}.py")).exists())
}

/// The callbacks that `callbacks_enabled` names.
pub(crate) fn added(config: &Config, options: &Options, console: &mut Console) -> Result<Vec<Box<dyn Callback>>> {
    let mut callbacks: Vec<Box<dyn Callback>> = Vec::new();
    let enabled = config.list(settings::CALLBACKS_ENABLED);
    let enabled: indexmap::IndexSet<&str> =
        enabled.iter().filter(|name| !options.python_callbacks.contains(name)).map(|name| short_name(name)).collect();
    let stdout_callback = short_name(config.text(settings::DEFAULT_STDOUT_CALLBACK).unwrap_or_default());
    for name in enabled.into_iter().filter(|name| !name.is_empty() && *name != stdout_callback) {
        callbacks.push(match name {
            "junit" => Box::new(junit::Junit::new(config)),
            "profile_tasks" => Box::new(timing::Profile::new(config, timing::Unit::Task)?),
            "profile_roles" => Box::new(timing::Profile::new(config, timing::Unit::Role)?),
            "timer" => Box::new(timing::Timer::start()),
            "tree" => Box::new(tree::Tree::new(config)),
            _ => {
                console.notice(&Notice::warning(format!("Skipping the callback '{name}', which is not supported.")));
                continue;
            }
        });
    }
    Ok(callbacks)
}
