//! `hostvars` and `vars`, as mappings that work out only the entries that are read.

use std::fmt;
use std::sync::Arc;

use churten_builtins::Scope as _;
use churten_value::{Map, Object, Result, Value};

use super::{Gate, Scope};
use crate::stage::Stage;

pub(super) struct HostVars {
    pub stage: Arc<Stage>,
    pub gate: Gate,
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
        whole(self)
    }

    fn keys(&self) -> Option<Vec<Value>> {
        Some(self.stage.run.inventory.read().hosts().into_iter().map(Value::from).collect())
    }

    fn is_mapping(&self) -> bool {
        true
    }

    fn get(&self, key: &Value) -> Result<Option<Value>> {
        let run = &self.stage.run;
        let Some(name) = key.as_str().filter(|name| run.inventory.read().has_host(name)) else { return Ok(None) };
        let scope = Scope { gate: self.gate.clone(), ..Scope::of_host(&self.stage, run.host(name))? };
        Ok(Some(Value::object(AllVariables { scope, type_name: "HostVarsVars" })))
    }
}

impl Object for AllVariables {
    fn type_name(&self) -> &'static str {
        self.type_name
    }

    fn resolve(&self) -> Result<Option<Value>> {
        whole(self)
    }

    fn keys(&self) -> Option<Vec<Value>> {
        Some(self.scope.variable_names().into_iter().filter(|name| *name != "vars").map(Value::from).collect())
    }

    fn is_mapping(&self) -> bool {
        true
    }

    fn get(&self, key: &Value) -> Result<Option<Value>> {
        let Some(name) = key.as_str() else { return Ok(None) };
        match self.scope.variable(name)? {
            Some(value) if !value.is_plain() && !matches!(name, "hostvars" | "_task") => {
                self.scope.templar().variable(name)
            }
            as_it_is => Ok(as_it_is),
        }
    }
}

/// Every entry of a mapping.
pub(super) fn whole(mapping: &dyn Object) -> Result<Option<Value>> {
    let mut entries = Map::new();
    for key in mapping.keys().unwrap_or_default() {
        match mapping.get(&key)? {
            Some(Value::Object(inner)) if inner.is_mapping() => entries.insert(key, inner.resolve()?),
            Some(value) => entries.insert(key, value),
            None => None,
        };
    }
    Ok(Some(entries.into()))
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
