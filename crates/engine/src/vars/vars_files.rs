//! Reads one entry of a play's `vars_files` for one host. An entry whose name cannot be worked out yet waits.

use std::sync::Arc;

use churten_playbook::as_items;
use churten_value::{Error, ErrorKind, Map, Result, Str, Value};

use super::play_context::PlayContext;
use super::scope::Scope;
use crate::host::Host;

/// `so_far` gives the variables that a name may use. `running` is the host, if it is about to run a task.
pub(super) fn read(
    play: &PlayContext,
    alternatives: &[Value],
    running: Option<&Arc<Host>>,
    so_far: impl Fn() -> Scope,
) -> Result<Vec<Map>> {
    for written in alternatives {
        let rendered = if written.is_plain() { Ok(Some(written.clone())) } else { so_far().templar().render(written) };
        let name = match rendered {
            Ok(Some(Value::Str(name))) => name,
            Ok(other) => {
                let message =
                    format!("Invalid `vars_files` value of type '{}'.", other.unwrap_or_default().type_name());
                return Err(Error::parse(message).at(written.origin()).with_help("Give a name, or a list of names."));
            }
            Err(error) if error.kind() != ErrorKind::Undefined => return Err(error),
            Err(error) if running.is_some_and(|host| host.variables.has_fact(&play.run, "module_setup")) => {
                let message = format!(
                    "an undefined variable was found when attempting to template the vars_files item '{written}'"
                );
                return Err(error.context(message).at(written.origin()));
            }
            Err(error) => {
                if running.is_some() {
                    let message = format!("skipping vars_files item due to an undefined variable: {error}");
                    play.run.notice(churten_value::Notice::warning(message).at(written.origin()));
                }
                break;
            }
        };
        let known = play.vars_files.lock().get(&name).cloned();
        let layers = known.map_or_else(|| load(play, &name, &so_far()), Ok)?;
        play.vars_files.lock().insert(name, layers.clone());
        if let Some(layers) = layers {
            return Ok(layers);
        }
    }
    Ok(Vec::new())
}

fn load(play: &PlayContext, name: &Str, scope: &Scope) -> Result<Option<Vec<Map>>> {
    let path = match scope.templar().find_file("vars", name) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        found => found?,
    };
    let content = play.run.loader.load(&path).map_err(|error| match error.kind() {
        ErrorKind::Parse => error,
        _ => error.context(format!("Invalid vars_files file '{}'.", path.display())).at(name.origin()),
    })?;
    let layer = |entry: &Value| {
        entry.as_map().cloned().ok_or_else(|| {
            Error::parse("Invalid variable file contents.")
                .at(entry.origin())
                .at(name.origin())
                .with_help("A file of variables holds a mapping, or a list of mappings.")
        })
    };
    as_items(&content).iter().map(layer).collect::<Result<_>>().map(Some)
}
