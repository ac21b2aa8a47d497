//! The little that an action may see: its rendered task, the variables, and ways to read its arguments.

use std::sync::Arc;

use churten_builtins::Templar;
use churten_config::PluginName;
use churten_value::{Error, ErrorKind, Map, Result, Str, Value, map};

use crate::context::RunContext;
use crate::host::Host;
use crate::plan::Task;
use crate::render::{HostTask, RenderedTask, TaskVars};
use crate::result::ActionResult;

#[derive(Clone, Copy)]
pub(crate) struct ActionContext<'a> {
    pub host_task: HostTask<'a>,
    pub rendered: &'a RenderedTask,
    pub vars: &'a TaskVars,
    /// The process in which the task's Python plugins run.
    pub python_session: &'a churten_python::Session,
}

impl<'a> ActionContext<'a> {
    pub(super) fn run(&self) -> &'a RunContext {
        self.host_task.run()
    }

    pub(super) fn task(&self) -> &'a Task {
        self.host_task.task
    }

    /// The host on which the action acts: the delegate, if there is one.
    pub(super) fn target_host(&self) -> &'a Arc<Host> {
        self.vars.delegate().unwrap_or(self.host_task.host)
    }

    /// The task's `collections` as Python takes them, which always end with Ansible's own.
    pub(super) fn collections(&self) -> Vec<Str> {
        let mut collections = self.task().context.collections.clone();
        if !collections.is_empty() {
            collections.push(PluginName::LEGACY.into());
        }
        collections
    }

    pub(super) fn templar(&self) -> &'a Templar {
        &self.vars.templar
    }

    pub(super) fn skipped_in_check_mode(&self, message: &str) -> ActionResult {
        let mut data = map! { "skipped" => true };
        if !self.run().config.rules().check_mode_skips_without_message {
            data.insert("msg", message);
        }
        ActionResult::of(data)
    }

    pub(super) fn args(&self) -> &'a Map {
        &self.rendered.args
    }

    /// An argument that is set to something.
    pub(super) fn argument(&self, name: &str) -> Option<&'a Value> {
        self.args().get(name).filter(|value| !value.is_none())
    }

    /// The arguments, but for those that the controller has used up.
    pub(super) fn args_without(&self, names: &[&str]) -> Map {
        let mut args = self.args().clone();
        for name in names {
            args.remove(*name);
        }
        args
    }

    pub(super) fn flag_argument(&self, name: &str, default: bool) -> Result<bool> {
        let Some(value) = self.argument(name) else { return Ok(default) };
        value.to_flag().ok_or_else(|| {
            argument_error(format!("argument '{name}': The value {} is not a valid boolean.", value.repr()))
                .at(value.origin())
        })
    }

    pub(super) fn integer_argument(&self, name: &str) -> Result<Option<i64>> {
        let Some(value) = self.argument(name) else { return Ok(None) };
        match value.as_f64().or_else(|| value.as_str()?.trim().parse().ok()) {
            Some(number) => Ok(Some(number as i64)),
            None => Err(argument_error(format!(
                "argument '{name}' is {}, which we are unable to convert to int.",
                value.repr()
            ))
            .at(value.origin())),
        }
    }

    /// Refuses any argument that is not in `valid`.
    pub(super) fn check_argument_names(&self, valid: &[&str]) -> Result<()> {
        let Some(name) = self.args().keys().map(Value::to_text).find(|name| !valid.contains(&name.as_str())) else {
            return Ok(());
        };
        let message = format!(
            "Unsupported parameters for ({}) module: {name}. Supported parameters include: {}.",
            self.task().written.action,
            valid.join(", ")
        );
        Err(argument_error(message).at(name.origin()).suggesting(&name, valid.iter().copied()))
    }
}

/// A fault in the task's arguments, whose `msg` is this text alone.
pub(super) fn argument_error(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Options, message)
}
