//! Sorts the actions and plugins that a project uses into native ones, those that need Python, and those that cannot run.

use churten_builtins::Kind;
use churten_config::{PluginName, settings};
use churten_playbook::Keyword;
use churten_value::{Error, Origin, Result, Value};

use super::checker::Checker;
use super::report::Concern;
use super::static_scope::StaticScope;
use crate::actions::{controller_action, prefers_python};
use crate::connection::{NotNative, is_windows_shell, native_become_method, native_connection};
use crate::inherit::TaskContext;
use crate::plan::{Builtin, Task};

impl Checker<'_> {
    /// `native` is false for Python, and an error for something that cannot run.
    pub fn count(&mut self, kind: &'static str, name: &str, native: Result<bool>, origin: Option<&Origin>) {
        if matches!(native, Ok(false)) && !self.run.python.seems_installed() {
            let message = "This runs through Python, and no Python with ansible-core was found.";
            self.find(
                Concern::Unsupported,
                origin,
                message.into(),
                Some("Install it with `pipx install ansible-core`."),
            );
        }
        let usage = match native {
            Ok(true) => &mut self.report.native,
            Ok(false) => &mut self.report.python,
            Err(error) => return self.fail(Concern::Unsupported, &error.at(origin)),
        };
        usage.entry((kind, PluginName::shortest(name).into())).or_default().insert(origin.cloned());
    }

    pub fn plugin(&mut self, kind: Kind, name: &str, origin: Option<&Origin>) {
        match self.run.runtime.is_native(kind, name).transpose() {
            Some(native) => self.count(kind.word(), name, native, origin),
            None => {
                let not_found = kind.not_found(name);
                let help = not_found.chain().find_map(Error::help);
                self.find(Concern::Missing, origin, format!("No {} named '{name}' was found.", kind.word()), help);
            }
        }
    }

    pub fn action(&mut self, task: &Task) {
        let action = &task.action;
        if action.is_template() {
            return self.find(Concern::Unchecked, task.origin(), "The task's action is a template.".into(), None);
        }
        let name = action.name.as_str();
        let python = &self.run.python;
        let is_always_native = controller_action(action).is_some() || task.is_include() || task.is(Builtin::Meta);
        let native =
            if is_always_native || action.is_native() && !prefers_python(self.run, action, &task.written.action) {
                Ok(true)
            } else if action.is_in_missing_collection() && python.seems_installed() {
                // Python also looks for collections among its own packages.
                let within = &task.context.collections;
                // Packing a module that is not there gives the error, with its advice.
                let found = python
                    .has_module_or_action(name, within)
                    .and_then(|has| if has { Ok(()) } else { python.package(name, within).map(drop) });
                match found {
                    Ok(()) => Ok(false),
                    Err(error) => return self.fail(Concern::Missing, &Error::from(error).at(task.origin())),
                }
            } else {
                Ok(false)
            };
        self.count("module", name, native, task.origin());
    }

    /// How hosts are reached, and how a task becomes another user.
    pub fn connection(&mut self, context: &TaskContext, view: &StaticScope) {
        let chosen = |variable, keyword, setting| -> Option<(String, Option<Origin>)> {
            let written =
                view.scope.defined(variable).ok().flatten().or_else(|| context.written(keyword).next().cloned());
            let written = written.unwrap_or_else(|| self.run.config.get(setting));
            Some((view.value(&written).filter(Value::is_truthy)?.to_string(), written.origin().cloned()))
        };
        let connection = chosen("ansible_connection", Keyword::Connection, settings::DEFAULT_TRANSPORT);
        let method = chosen("ansible_become_method", Keyword::BecomeMethod, settings::DEFAULT_BECOME_METHOD);
        if let Some((name, origin)) = connection
            && let Err(reason) = native_connection(self.run, &name)
        {
            self.count_not_native("connection", &name, reason, origin.as_ref());
        }
        if let Some((name, origin)) = method
            && let Err(reason) = native_become_method(self.run, &name)
        {
            self.count_not_native("become method", &name, reason, origin.as_ref());
        }
        if let Ok(Some(shell)) = view.scope.defined("ansible_shell_type")
            && is_windows_shell(&shell)
        {
            self.count("shell", &shell.to_text(), Ok(false), shell.origin());
        }
    }

    fn count_not_native(&mut self, kind: &'static str, name: &str, reason: NotNative, origin: Option<&Origin>) {
        match reason {
            NotNative::NeedsPython(_) => self.count(kind, name, Ok(false), origin),
            NotNative::Invalid(error) => self.count(kind, name, Err(error), origin),
        }
    }
}
