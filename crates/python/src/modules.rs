//! Modules that are not native, each packed once for all the hosts that run it.

use std::sync::Arc;

use churten_value::{Map, Result, Str, Value, map};

use crate::package::Package;
use crate::{CallError, Python, PythonCall};

fn name_arguments(name: &str, collections: &[Str]) -> Map {
    map! { "name" => name, "collections" => collections.iter().collect::<Value>() }
}

impl Python {
    /// Whether the task has a part on the controller.
    pub fn has_action(&self, name: &str, collections: &[Str]) -> Result<bool, CallError> {
        Ok(self.remembered("modules.has_action", name_arguments(name, collections))?.is_truthy())
    }

    pub fn is_powershell_module(&self, name: &str, collections: &[Str]) -> Result<bool, CallError> {
        Ok(self.remembered("modules.is_powershell", name_arguments(name, collections))?.is_truthy())
    }

    /// Has the classes of a task's connection and action loaded before the task's workers are forked.
    pub fn preload_task(&self, connection: &str, action: &str, collections: &[Str]) {
        let request = map! { "connection" => connection, "action" => action, "collections" => collections.iter().collect::<Value>() };
        let folders = self.folders.all();
        // This only saves time. Whatever is wrong with the helper shows when the task itself is run.
        if let Some(parent) = &*self.callback_parent.lock() {
            let _ = parent.prepare(request, &folders);
        } else if let Ok(parent) = self.parent() {
            let _ = parent.prepare(request, &folders);
        }
    }

    pub fn has_module_or_action(&self, name: &str, collections: &[Str]) -> Result<bool, CallError> {
        Ok(self.remembered("modules.has_module_or_action", name_arguments(name, collections))?.is_truthy())
    }

    /// Whether the action plugin runs for the first host only.
    pub fn bypasses_host_loop(&self, name: &str, collections: &[Str]) -> Result<bool, CallError> {
        Ok(self.remembered("modules.acts_once", name_arguments(name, collections))?.is_truthy())
    }

    pub fn package(&self, name: &str, collections: &[Str]) -> Result<Arc<Package>, CallError> {
        let arguments = name_arguments(name, collections);
        let slot = self.packages.lock().entry(arguments.clone().into()).or_default().clone();
        let mut slot = slot.lock();
        if let Some(known) = &*slot {
            return Ok(known.clone());
        }
        let session = Some(&self.packing_session);
        let packed = self.call(PythonCall { function: "modules.pack", arguments, session, ..PythonCall::default() })?;
        let field = |name: &str| packed.as_map().and_then(|packed| packed.get(name)).cloned().unwrap_or_default();
        let package = Package {
            style: field("style").to_text(),
            file: field("file").to_text(),
            import_name: field("import_name").to_text(),
            interpreter: field("interpreter").to_text(),
            content: if let Value::Bytes(bytes) = field("content") { bytes } else { Arc::default() },
            checksum: field("checksum").to_text(),
            version: field("version").to_text(),
        };
        Ok(slot.insert(Arc::new(package)).clone())
    }
}
