//! Renders the `environment` of a task and of all that stands around it.

use churten_builtins::Templar;
use churten_value::{Map, Notice, Result, Value};

use super::host_task::HostTask;
use crate::keywords::render_keyword;

pub(super) fn render(host_task: HostTask<'_>, templar: &Templar) -> Result<Vec<(String, String)>> {
    let mut environment = Map::new();
    for written in &host_task.task.context.environment {
        if let Some(entries) = written.as_map() {
            add_entries(entries, templar, &mut environment)?;
            continue;
        }
        match render_keyword("environment", written, templar)? {
            Some(Value::Map(entries)) => environment.update(&entries),
            Some(other) if !written.is_none() => {
                let message = format!("could not parse environment value, skipping: a {}", other.type_name());
                templar.scope().notice(Notice::warning(message).at(written.origin()));
            }
            _ => {}
        }
    }
    Ok(environment.iter().map(|(name, value)| (name.to_string(), value.to_string())).collect())
}

fn add_entries(entries: &Map, templar: &Templar, environment: &mut Map) -> Result<()> {
    for (name, written) in entries {
        match render_keyword("environment", written, templar) {
            Ok(Some(value)) => {
                environment.insert(name, value);
            }
            Ok(None) => {}
            // The usual `PATH: "{{ ansible_env.PATH }}:..."` is left out until facts have been gathered.
            Err(error) if error.undefined_name() == Some("ansible_env") => {}
            Err(error) => return Err(error),
        }
    }
    Ok(())
}
