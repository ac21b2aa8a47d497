//! Renders a task's arguments over its `args` template and its `module_defaults`. One that is `omit` hides those below it.

use churten_value::{Error, Map, Notice, Result, Value};

use super::Call;

/// The actions that read free-form text.
const FREE_FORM: [&str; 7] = ["command", "shell", "raw", "script", "include_vars", "win_command", "win_shell"];

pub(super) fn render(call: &Call<'_>) -> Result<Map> {
    layered(call).map_err(|error| {
        error.context(format!("Finalization of task args for '{}' failed.", call.name())).at(call.job.task.origin())
    })
}

fn layered(call: &Call<'_>) -> Result<Map> {
    let task = call.job.task;
    let mut own = if task.is_include() { task.include_arguments()? } else { task.written.args.clone() };
    let mut layers = call.defaults_for(call.name())?;
    let mut templates: Vec<Value> = task.written.templated_args.iter().cloned().collect();
    if own.contains_key("_raw_params") && !FREE_FORM.contains(&call.name().rsplit('.').next().unwrap_or_default()) {
        match own.remove("_raw_params") {
            Some(Value::Str(text)) if text.is_template() => templates.push(text.into()),
            // Only the plugin knows whether it takes them.
            Some(text) if !crate::actions::is_native(call.name()) => drop(own.insert("_raw_params", text)),
            text => {
                return Err(Error::failed(format!("Action '{}' does not support raw params.", call.name()))
                    .at(text.as_ref().and_then(Value::origin))
                    .with_help("Give its arguments as a mapping, or as name=value pairs."));
            }
        }
    }
    for template in &templates {
        if call.run().defaults.inject_facts {
            let message =
                "Using a template for task args is unsafe in some situations: a host's facts can shadow the variable.";
            call.run().notice(Notice::warning(message).at(template.origin()));
        }
        layers.push(mapping(call, template)?);
    }
    if layers.is_empty() && own.is_plain() {
        return Ok(own);
    }
    layers.push(own);
    call.render_layers(&layers)
}

fn mapping(call: &Call<'_>, written: &Value) -> Result<Map> {
    if let Value::Map(entries) = written {
        return Ok(entries.clone());
    }
    match call.templar.render(written)? {
        None => Ok(Map::new()),
        Some(Value::Map(entries)) => Ok(entries),
        Some(other) => Err(Error::failed(format!("Task args must resolve to a 'dict' not '{}'.", other.type_name()))
            .at(written.origin())),
    }
}

impl Call<'_> {
    /// The layers of `module_defaults` that apply to an action: its groups', then its own.
    pub fn defaults_for(&self, action: &str) -> Result<Vec<Map>> {
        let project = &self.run().project;
        let (mut groups, mut own) = (Vec::new(), Vec::new());
        for (key, defaults) in &self.job.task.place.module_defaults {
            let key = key.to_text();
            if let Some(group) = key.strip_prefix("group/") {
                let members = project.action_group(group).map_err(|error| error.at(key.origin()))?;
                if members.is_some_and(|members| members.iter().any(|member| *member == action)) {
                    groups.push(mapping(self, defaults)?);
                }
            } else if project.action(&key, &[])?.name == action {
                own = vec![mapping(self, defaults)?];
            }
        }
        groups.append(&mut own);
        Ok(groups)
    }

    /// Layers from low to high.
    pub fn render_layers(&self, layers: &[Map]) -> Result<Map> {
        let (mut args, mut omitted) = (Map::new(), Vec::new());
        for (name, written) in layers.iter().rev().flatten() {
            if args.contains_key(name) || omitted.contains(&name) {
                continue;
            }
            // Conditions are evaluated by `assert` itself, one at a time.
            if written.is_plain() || self.name() == "ansible.builtin.assert" && name.as_str() == Some("that") {
                args.insert(name, written);
                continue;
            }
            let explain =
                |error: Error| error.context(format!("Error while resolving value for '{name}'.")).at(written.origin());
            match self.templar.render(written).map_err(explain)? {
                Some(value) => drop(args.insert(name, value)),
                None => omitted.push(name),
            }
        }
        Ok(args)
    }
}
