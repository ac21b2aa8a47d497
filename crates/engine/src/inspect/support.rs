//! Sorts the actions and plugins that a project uses into native ones, those that need Python, and those that cannot run.

use churten_builtins::Kind;
use churten_playbook::Keyword;
use churten_value::{Error, ErrorKind, Origin, Result, Value};

use super::foresight::Foresight;
use super::survey::{Concern, Surveyor};
use crate::actions::{is_native, prefers_python, runs_on_controller};
use crate::plan::{Place, Task};
use crate::task::{become_plugin, is_local};

const WINDOWS: [&str; 4] = ["ansible.windows.", "community.windows.", "microsoft.", "chocolatey."];

impl Surveyor<'_> {
    /// `native` is false for Python, and an error for something that cannot run.
    fn count(&mut self, kind: &'static str, name: &str, native: Result<bool>, origin: Option<&Origin>) {
        if matches!(native, Ok(false)) && !self.run.python.seems_installed() {
            let message = "This runs through Python, and no Python with ansible-core was found.";
            self.find(
                Concern::Unsupported,
                origin,
                message.into(),
                Some("Install it with `pip install ansible-core`."),
            );
        }
        let usage = match native {
            Ok(true) => &mut self.survey.native,
            Ok(false) => &mut self.survey.python,
            Err(error) => return self.fail(Concern::Unsupported, &error.at(origin)),
        };
        usage.entry((kind, name.trim_start_matches("ansible.builtin.").into())).or_default().insert(origin.cloned());
    }

    pub fn plugin(&mut self, kind: Kind, name: &str, origin: Option<&Origin>) {
        self.count(kind.word(), name, self.run.runtime.is_native(kind, name), origin);
    }

    pub fn action(&mut self, task: &Task) {
        let Some(action) = &task.action else {
            return self.find(Concern::Unchecked, task.origin(), "The task's action is a template.".into(), None);
        };
        let (name, python) = (action.name.as_str(), &self.run.python);
        let is_fixed = runs_on_controller(name) || task.is_include() || task.meta().is_some();
        let native = if is_native(name) && (is_fixed || !prefers_python(&self.run.defaults, name, &task.written.action))
        {
            Ok(true)
        } else if WINDOWS.iter().any(|collection| name.starts_with(collection)) {
            Err(Error::failed(format!("The module '{name}' is for Windows hosts, which are not supported.")))
        } else if action.file.is_none() && action.builtin().is_none() && python.seems_installed() {
            // Python also looks for collections among its own packages.
            let within = &task.place.collections;
            let found = python
                .has_action(name, within)
                .and_then(|has| if has { Ok(()) } else { python.package(name, within).map(drop) });
            found.map(|()| false)
        } else {
            Ok(false)
        };
        self.count("module", name, native, task.origin());
    }

    /// How hosts are reached, and how a task becomes another user.
    pub fn route(&mut self, place: &Place, view: &Foresight) {
        let chosen = |variable, keyword, setting| -> Option<(String, Option<Origin>)> {
            let written =
                view.scope.defined(variable).ok().flatten().or_else(|| place.written(keyword).next().cloned());
            let written = written.unwrap_or_else(|| self.run.config.get(setting));
            Some((view.value(&written).filter(Value::is_truthy)?.to_string(), written.origin().cloned()))
        };
        let connection = chosen("ansible_connection", Keyword::Connection, "DEFAULT_TRANSPORT");
        let method = chosen("ansible_become_method", Keyword::BecomeMethod, "DEFAULT_BECOME_METHOD");
        let connection =
            connection.and_then(|(name, origin)| Some(("connection", is_local(self.run, &name).err()?, name, origin)));
        let method = method
            .and_then(|(name, origin)| Some(("become method", become_plugin(self.run, &name).err()?, name, origin)));
        for (kind, error, name, origin) in connection.into_iter().chain(method) {
            let native = if error.kind() == ErrorKind::Unsupported { Ok(false) } else { Err(error) };
            self.count(kind, &name, native, origin.as_ref());
        }
        let shell = view.scope.defined("ansible_shell_type").ok().flatten();
        if let Some(shell) = shell.filter(|shell| matches!(shell.as_str(), Some("powershell" | "cmd"))) {
            let message = format!("Windows hosts are not supported (ansible_shell_type is '{shell}').");
            self.find(Concern::Unsupported, shell.origin(), message, None);
        }
    }
}
