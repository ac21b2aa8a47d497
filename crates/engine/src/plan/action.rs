//! What a task's action is. Its name is resolved once, and the rest of the engine matches on the result.

use std::sync::Arc;

use churten_protocol::native_module;
use churten_value::{Error, Result, Str};

use crate::context::RunContext;

/// The actions of Ansible's own that the engine treats apart from a plain module.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Builtin {
    AddHost,
    Assemble,
    Assert,
    AsyncStatus,
    Command,
    Copy,
    Debug,
    Dnf,
    Fail,
    Fetch,
    GatherFacts,
    GroupBy,
    ImportPlaybook,
    ImportRole,
    ImportTasks,
    IncludeRole,
    IncludeTasks,
    IncludeVars,
    Meta,
    Package,
    Pause,
    Raw,
    Reboot,
    Script,
    Service,
    SetFact,
    SetStats,
    Shell,
    Template,
    Unarchive,
    ValidateArgumentSpec,
    WaitForConnection,
}

impl Builtin {
    fn named(short_name: &str) -> Option<Self> {
        Some(match short_name {
            "add_host" => Self::AddHost,
            "assemble" => Self::Assemble,
            "assert" => Self::Assert,
            "async_status" => Self::AsyncStatus,
            "command" => Self::Command,
            "copy" => Self::Copy,
            "debug" => Self::Debug,
            "dnf" | "yum" => Self::Dnf,
            "fail" => Self::Fail,
            "fetch" => Self::Fetch,
            "gather_facts" => Self::GatherFacts,
            "group_by" => Self::GroupBy,
            "import_playbook" => Self::ImportPlaybook,
            "import_role" => Self::ImportRole,
            "import_tasks" => Self::ImportTasks,
            "include_role" => Self::IncludeRole,
            "include" | "include_tasks" => Self::IncludeTasks,
            "include_vars" => Self::IncludeVars,
            "meta" => Self::Meta,
            "package" => Self::Package,
            "pause" => Self::Pause,
            "raw" => Self::Raw,
            "reboot" => Self::Reboot,
            "script" => Self::Script,
            "service" => Self::Service,
            "set_fact" => Self::SetFact,
            "set_stats" => Self::SetStats,
            "shell" => Self::Shell,
            "template" => Self::Template,
            "unarchive" => Self::Unarchive,
            "validate_argument_spec" => Self::ValidateArgumentSpec,
            "wait_for_connection" => Self::WaitForConnection,
            _ => return None,
        })
    }
}

/// The native modules that change nothing on a host.
const READING_MODULES: [&str; 10] =
    ["async_status", "find", "getent", "package_facts", "ping", "service_facts", "setup", "slurp", "stat", "wait_for"];

/// Where an action's code is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Source {
    /// The name is a template, which only a host's variables resolve.
    Template,
    Ansible,
    /// A module of the user's or of a collection.
    Module,
    /// An action plugin of the user's or of a collection.
    Plugin,
    /// A collection that is not installed where we look.
    MissingCollection,
}

pub(crate) struct Action {
    /// The full name, after redirects. A user's own action keeps its short one.
    pub name: Str,
    /// The short name of one of Ansible's own actions, and the full name of any other.
    pub shortest_name: Str,
    pub builtin: Option<Builtin>,
    /// The agent's module for it.
    pub native_module: Option<&'static str>,
    source: Source,
}

impl Action {
    /// `collections` is the task's keyword.
    pub fn resolve(run: &RunContext, name: &Str, collections: &[Str]) -> Result<Arc<Self>> {
        let resolved = run.project.action(name, collections)?;
        let source = if resolved.builtin().is_some() {
            Source::Ansible
        } else if resolved.has_plugin {
            Source::Plugin
        } else if resolved.file.is_some() {
            Source::Module
        } else {
            Source::MissingCollection
        };
        Ok(Arc::new(Self {
            name: resolved.name.clone(),
            shortest_name: resolved.builtin().unwrap_or(&resolved.name).into(),
            builtin: resolved.builtin().and_then(Builtin::named),
            native_module: native_module(&resolved.name),
            source,
        }))
    }

    /// Stands in until a host's variables give the name.
    pub fn of_template(template: &Str) -> Arc<Self> {
        Arc::new(Self {
            name: template.clone(),
            shortest_name: template.clone(),
            builtin: None,
            native_module: None,
            source: Source::Template,
        })
    }

    pub fn is(&self, builtin: Builtin) -> bool {
        self.builtin == Some(builtin)
    }

    /// The `include` of older releases, which is an `include_tasks` unless the loader has made an import of it.
    pub fn is_bare_include(&self) -> bool {
        self.is(Builtin::IncludeTasks) && self.shortest_name == "include"
    }

    pub fn is_template(&self) -> bool {
        self.source == Source::Template
    }

    pub fn is_ansibles_own(&self) -> bool {
        self.source == Source::Ansible
    }

    /// Whether an action plugin that is not Ansible's own may run for it.
    pub fn has_own_plugin(&self) -> bool {
        self.source == Source::Plugin || self.is_in_missing_collection() && !self.is_native()
    }

    pub fn is_in_missing_collection(&self) -> bool {
        self.source == Source::MissingCollection
    }

    /// Refuses a module that ansible-core cannot find either, so that a run does not get halfway before it fails.
    /// Without an ansible-core, a collection is only needed by the tasks that a run reaches.
    pub fn require_collection(&self, run: &RunContext, collections: &[Str]) -> Result<()> {
        if !self.is_in_missing_collection() || self.is_native() {
            return Ok(());
        }
        if !run.python.seems_installed() || !run.python.is_available() {
            return Ok(());
        }
        if run.python.has_module_or_action(&self.name, collections)? {
            return Ok(());
        }
        let message = format!("couldn't resolve module/action '{}'. Its collection is not installed.", self.name);
        let collection = self.name.split('.').take(2).collect::<Vec<_>>().join(".");
        Err(Error::parse(message)
            .with_help(format!("To install it, run: churten galaxy collection install {collection}")))
    }

    /// Whether it can run without Python.
    pub fn is_native(&self) -> bool {
        self.builtin.is_some() || self.native_module.is_some()
    }

    /// Whether it is known to change nothing on the host that it asks.
    pub fn only_reads(&self) -> bool {
        matches!(self.builtin, Some(Builtin::GatherFacts | Builtin::WaitForConnection))
            || self.native_module.is_some_and(|module| READING_MODULES.contains(&module))
    }

    /// Whether it runs on the first host only, whatever the keywords say.
    pub fn bypasses_host_loop(&self, run: &RunContext, collections: &[Str]) -> bool {
        if self.source == Source::Plugin {
            // A plugin that cannot be loaded fails the task when it runs.
            return run.python.bypasses_host_loop(&self.name, collections).unwrap_or(false);
        }
        matches!(self.builtin, Some(Builtin::AddHost | Builtin::Pause))
    }
}
