//! The variables of one item of a running task, and those of the host on which it acts.

use std::sync::Arc;

use churten_builtins::Templar;
use churten_config::{AnyKey, settings};
use churten_playbook::Keyword;
use churten_value::{Error, Map, Result, Value};
use parking_lot::Mutex;

use super::host_task::HostTask;
use crate::host::Host;
use crate::vars::{ReadBarrier, Scope};

pub(crate) struct TaskVars {
    pub scope: Scope,
    /// Renders in `scope`.
    pub templar: Templar,
    /// What the item's action has done to the inventory, for the journal.
    pub inventory_changes: Mutex<Vec<Map>>,
}

impl TaskVars {
    pub fn new(mut scope: Scope) -> Self {
        scope.notices = Some(Arc::default());
        Self { templar: scope.templar(), scope, inventory_changes: Mutex::default() }
    }

    /// Lets templates read what has happened since the item was rendered.
    pub fn open_barrier(&mut self) {
        self.scope.barrier = ReadBarrier::Open;
        self.templar = self.scope.templar();
    }

    /// Renders `delegate_to`, and adds that host's variables.
    pub fn add_delegate(&mut self, host_task: HostTask<'_>) -> Result<()> {
        let context = &host_task.task.context;
        if host_task.task.is_include() {
            return Ok(());
        }
        let Some(name) = context.rendered(Keyword::DelegateTo, &self.templar)? else { return Ok(()) };
        if !name.is_truthy() {
            let written = context.written(Keyword::DelegateTo).next();
            let rules = host_task.run().config.rules();
            let is_blank = written.is_some_and(Value::is_plain);
            if is_blank && rules.blank_delegate_is_no_delegate || rules.empty_delegate_template_is_no_delegate {
                return Ok(());
            }
            let origin = written.and_then(Value::origin);
            return Err(Error::failed("Empty hostname produced from delegate_to.").at(origin));
        }
        self.set_delegate(host_task, &name.to_text())
    }

    pub fn set_delegate(&mut self, host_task: HostTask<'_>, name: &str) -> Result<()> {
        let delegate = host_task.play.hosts.named(name);
        self.scope.delegate = Some(Arc::new(self.scope.for_delegate(&delegate)?));
        self.templar = self.scope.templar();
        Ok(())
    }

    pub fn delegate(&self) -> Option<&Arc<Host>> {
        self.scope.delegate.as_ref()?.host()
    }

    /// The scope of the host on which the task acts: the delegate's, if there is one.
    pub fn target_scope(&self) -> &Scope {
        self.scope.delegate.as_deref().unwrap_or(&self.scope)
    }

    /// The last of some variables that the host on which the task acts has, rendered.
    pub fn target_variable(&self, names: &[&str]) -> Result<Option<Value>> {
        let scope = self.target_scope();
        for name in names.iter().rev() {
            let value = match scope.defined(name)? {
                Some(written) if !written.is_plain() => {
                    let explain = |error: Error| error.context(format!("Error processing the variable '{name}'."));
                    scope.templar().render(&written).map_err(explain)?
                }
                plain => plain,
            };
            if value.as_ref().is_some_and(|value| !value.is_none()) {
                return Ok(value);
            }
        }
        Ok(None)
    }

    /// The shell that the `shell` module uses in place of `/bin/sh`.
    pub fn shell_executable(&self) -> Result<Option<String>> {
        let shell = match self.target_variable(&["ansible_shell_executable"])? {
            Some(shell) => shell,
            None => self.scope.run().config.get(settings::DEFAULT_EXECUTABLE),
        };
        Ok(if shell.is_truthy() && shell.as_str() != Some("/bin/sh") { Some(shell.to_string()) } else { None })
    }

    /// A setting, as the variables of the host on which the task acts may override it.
    pub fn setting(&self, key: impl Into<AnyKey>) -> Result<Value> {
        let key = key.into();
        Ok(self.target_variable(key.setting.vars)?.unwrap_or_else(|| self.scope.run().config.get(key)))
    }
}
