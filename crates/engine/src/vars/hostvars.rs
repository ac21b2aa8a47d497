//! `hostvars` and `vars`, as mappings that work out only the entries that are read.

use std::fmt;
use std::sync::Arc;

use churten_builtins::Scope as _;
use churten_value::{Object, Result, Value};

use super::lazy_mapping::all_entries;
use super::play_context::PlayContext;
use super::read_barrier::ReadBarrier;
use super::read_log::{ReadLogger, VariableOwner};
use super::scope::Scope;

pub(super) struct HostVars {
    pub play: Arc<PlayContext>,
    pub barrier: ReadBarrier,
    pub reads: Option<ReadLogger>,
}

/// Every variable of one scope.
pub(super) struct AllVariables {
    pub scope: Scope,
    pub type_name: &'static str,
}

impl Object for HostVars {
    fn type_name(&self) -> &'static str {
        "HostVars"
    }

    fn resolve(&self) -> Result<Option<Value>> {
        all_entries(self)
    }

    fn keys(&self) -> Option<Vec<Value>> {
        let inventory = self.play.run.inventory.read();
        let mut names = inventory.hosts();
        if self.play.run.config.rules().hostvars_lists_localhost && !names.iter().any(|name| name == "localhost") {
            names.push("localhost".into());
        }
        Some(names.into_iter().map(Value::from).collect())
    }

    fn is_mapping(&self) -> bool {
        true
    }

    fn get(&self, key: &Value) -> Result<Option<Value>> {
        let Some(name) = key.as_str() else { return Ok(None) };
        if !self.play.run.inventory.read().has_host(name) {
            return Ok(None);
        }
        let mut scope = Scope::of_host(&self.play, self.play.hosts.named(name))?;
        scope.barrier = self.barrier.clone();
        scope.reads = self.reads.as_ref().map(|reads| reads.for_owner(VariableOwner::Hostvars(name.into())));
        Ok(Some(Value::object(AllVariables { scope, type_name: "HostVarsVars" })))
    }
}

impl AllVariables {
    /// A vaulted value is decrypted under any release.
    fn renders(&self, value: &Value) -> bool {
        let is_as_written = self.type_name == "AllVariables" && self.scope.run().config.rules().vars_are_not_rendered;
        !is_as_written || matches!(value, Value::Object(_))
    }
}

impl Object for AllVariables {
    fn type_name(&self) -> &'static str {
        self.type_name
    }

    fn resolve(&self) -> Result<Option<Value>> {
        all_entries(self)
    }

    fn keys(&self) -> Option<Vec<Value>> {
        // A host chooses the names of its facts.
        churten_builtins::note_untrusted_text();
        Some(self.scope.variable_names().into_iter().filter(|name| *name != "vars").map(Value::from).collect())
    }

    fn is_mapping(&self) -> bool {
        true
    }

    fn get(&self, key: &Value) -> Result<Option<Value>> {
        let Some(name) = key.as_str() else { return Ok(None) };
        match self.scope.variable(name)? {
            Some(value) if !value.is_plain() && !matches!(name, "hostvars" | "_task") && self.renders(&value) => {
                self.scope.templar().host_variable(name)
            }
            as_it_is => {
                let tracks_trust = self.scope.run().config.rules().templates_give_text;
                // A template that was left as it is written is not rendered later either.
                let must_stay_text = |value: &Value| value.holds_untrusted_text() || !value.is_plain();
                if tracks_trust
                    && as_it_is.as_ref().is_some_and(must_stay_text)
                    && !self.scope.holds_only_own_text(name)
                {
                    churten_builtins::note_untrusted_text();
                }
                Ok(as_it_is)
            }
        }
    }
}

impl fmt::Debug for HostVars {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.display(f)
    }
}

impl fmt::Debug for AllVariables {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.display(f)
    }
}
