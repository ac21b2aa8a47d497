//! Renders a task's arguments over its `args` template and its `module_defaults`. One that is `omit` hides those below it.

use churten_builtins::Templar;
use churten_config::{PluginName, settings};
use churten_playbook::Project;
use churten_value::{Error, Map, Notice, Result, Str, Value};

use super::host_task::HostTask;
use crate::keywords::is_one_template;
use crate::load::include_arguments;
use crate::plan::{Action, Builtin};

/// The actions that read free-form text.
const FREE_FORM: [&str; 7] = ["command", "shell", "raw", "script", "include_vars", "win_command", "win_shell"];

pub(super) fn render(host_task: HostTask<'_>, action: &Action, templar: &Templar) -> Result<Map> {
    render_over_defaults(host_task, action, templar).map_err(|error| explain(error, host_task, action))
}

pub(super) fn render_given(host_task: HostTask<'_>, action: &Action, written: Map, templar: &Templar) -> Result<Map> {
    render_layers(&[written], None, templar).map_err(|error| explain(error, host_task, action))
}

fn explain(error: Error, host_task: HostTask<'_>, action: &Action) -> Error {
    error.context(format!("Finalization of task args for '{}' failed.", action.name)).at(host_task.task.origin())
}

/// The task's `module_defaults` for a module that its action runs.
pub(crate) fn module_defaults(host_task: HostTask<'_>, module: &str, templar: &Templar) -> Result<Map> {
    render_layers(&default_layers(host_task, module, templar)?, None, templar)
}

fn render_over_defaults(host_task: HostTask<'_>, action: &Action, templar: &Templar) -> Result<Map> {
    let task = host_task.task;
    let mut own = if task.is_include() { include_arguments(task)? } else { task.written.args.clone() };
    let mut layers = default_layers(host_task, &action.name, templar)?;
    let templated_free_form = take_templated_free_form(&mut own, action)?;
    for template in task.written.templated_args.iter().chain(&templated_free_form) {
        if host_task.run().config.flag(settings::INJECT_FACTS_AS_VARS) {
            let message =
                "Using a template for task args is unsafe in some situations: a host's facts can shadow the variable.";
            templar.scope().notice(Notice::warning(message).at(template.origin()));
        }
        layers.push(render_mapping(template, templar)?);
    }
    if layers.is_empty() && own.is_plain() {
        return Ok(own);
    }
    layers.push(own);
    // `assert` evaluates its conditions itself, one at a time.
    let left_as_written = action.is(Builtin::Assert).then_some("that");
    render_layers(&layers, left_as_written, templar)
}

/// For an action that reads no free-form text, such text must be one template that gives a mapping.
fn take_templated_free_form(args: &mut Map, action: &Action) -> Result<Option<Value>> {
    if !args.contains_key("_raw_params") || FREE_FORM.contains(&PluginName::parse(&action.name).short) {
        return Ok(None);
    }
    let text = args.remove("_raw_params").unwrap_or_default();
    if is_one_template(&text) {
        return Ok(Some(text));
    }
    if action.is_native() {
        return Err(Error::failed(format!("Action '{}' does not support raw params.", action.name))
            .at(text.origin())
            .with_help("Give its arguments as a mapping, or as name=value pairs."));
    }
    // Only the plugin knows whether it takes them.
    args.insert("_raw_params", text);
    Ok(None)
}

/// The layers of `module_defaults` that apply to an action: its groups', then its own.
fn default_layers(host_task: HostTask<'_>, action: &str, templar: &Templar) -> Result<Vec<Map>> {
    let project = &host_task.run().project;
    let mut layers = Vec::new();
    let mut own = None;
    for (key, defaults) in &host_task.task.context.module_defaults {
        let key = key.to_text();
        if let Some(group) = key.strip_prefix("group/") {
            let members = project.action_group(group).map_err(|error| error.at(key.origin()))?;
            if members.is_some_and(|members| members.iter().any(|member| *member == action)) {
                layers.push(render_mapping(defaults, templar)?);
            }
        } else if is_for_action(project, &key, action)? {
            own = Some(render_mapping(defaults, templar)?);
        }
    }
    layers.extend(own);
    Ok(layers)
}

/// Whether a key of `module_defaults` names the action, which is given by its full name.
fn is_for_action(project: &Project, key: &Str, action: &str) -> Result<bool> {
    let named = project.action(key, &[])?;
    // A short name that the user's own action has taken still reaches Ansible's.
    if named.name == action || action.strip_prefix("ansible.builtin.") == Some(&named.name) {
        return Ok(true);
    }
    let action = project.action(&action.into(), &[]);
    Ok(action.is_ok_and(|action| action.redirected_plugin.as_ref() == Some(named.name_for_defaults())))
}

/// A mapping that is written out keeps its values unrendered.
fn render_mapping(written: &Value, templar: &Templar) -> Result<Map> {
    if let Value::Map(entries) = written {
        return Ok(entries.clone());
    }
    match templar.render(written)? {
        None => Ok(Map::new()),
        Some(Value::Map(entries)) => Ok(entries),
        Some(other) => Err(Error::failed(format!("Task args must resolve to a 'dict' not '{}'.", other.type_name()))
            .at(written.origin())),
    }
}

/// The layers go from low to high.
fn render_layers(layers: &[Map], left_as_written: Option<&str>, templar: &Templar) -> Result<Map> {
    let mut args = Map::new();
    let mut omitted = Vec::new();
    // A mapping that one template gave is already rendered, and may still hold `omit` where that is text.
    let has_omit_text = templar.rules().omit_is_text;
    for (name, written) in layers.iter().rev().flatten() {
        if args.contains_key(name) || omitted.contains(&name) {
            continue;
        }
        if written.is_plain() && !has_omit_text || left_as_written.is_some() && name.as_str() == left_as_written {
            args.insert(name, written);
            continue;
        }
        let explain =
            |error: Error| error.context(format!("Error while resolving value for '{name}'.")).at(written.origin());
        if let Some(value) = templar.argument(written).map_err(explain)? {
            args.insert(name, value);
        } else {
            omitted.push(name);
        }
    }
    Ok(args)
}
