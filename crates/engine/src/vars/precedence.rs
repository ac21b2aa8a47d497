//! Stacks a scope's layers in Ansible's order of precedence, from role defaults up to extra variables.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use churten_config::settings;
use churten_value::{Map, Result};

use super::play_context::PlayContext;
use super::read_log::VariableOwner;
use super::scope::{Scope, SharedScope};
use super::vars_files;
use crate::host::Host;
use crate::inherit::{IncludeItems, IncludeVars, RoleExports, TaskContext};

/// Whose variables a scope has, and where in the play it stands.
#[derive(Default)]
pub(crate) struct Viewpoint<'a> {
    pub host: Option<&'a Arc<Host>>,
    pub context: Option<&'a Arc<TaskContext>>,
    pub include_items: IncludeItems,
    /// In place of the play's own, while roles are still being added.
    pub role_exports: Option<Arc<RoleExports>>,
}

impl<'a> Viewpoint<'a> {
    /// A host at a task.
    pub fn of(host: &'a Arc<Host>, context: &'a Arc<TaskContext>, include_items: &IncludeItems) -> Self {
        Self { host: Some(host), context: Some(context), include_items: include_items.clone(), role_exports: None }
    }
}

impl Scope {
    pub fn new(play: &Arc<PlayContext>, viewpoint: Viewpoint<'_>) -> Result<Self> {
        let Viewpoint { host, context, include_items, role_exports } = viewpoint;
        let extra_vars = &play.run.options.extra_vars;
        let role_exports = role_exports.unwrap_or_else(|| play.role_exports.read().clone());
        let role = context.and_then(|context| context.role.as_ref());
        let scope_of = |layers: Vec<Map>, context: Option<&Arc<TaskContext>>| {
            Self::over(SharedScope {
                play: play.clone(),
                role_exports: Some(role_exports.clone()),
                host: host.cloned(),
                context: context.cloned(),
                include_items: include_items.clone(),
                layers,
            })
        };
        let mut layers = Vec::new();
        let mut set_by_tasks = None;
        if let Some(host) = host {
            let task_folders = context.map(|context| vars_roots(play, context)).unwrap_or_default();
            let task_folders: Vec<&Path> = task_folders.iter().map(PathBuf::as_path).collect();
            let host_layers = if task_folders.is_empty() {
                host.variables.layers(&play.run, &play.playbook_dir)?
            } else {
                host.variables.layers_from(&play.run, &task_folders)?
            };
            layers = host_layers.low;
            set_by_tasks = Some(host_layers.high);
        }
        layers.splice(0..0, [&role_exports.defaults].into_iter().chain(role.map(|role| &role.defaults)).cloned());
        layers.push(play.vars.read().clone());
        let running_host = if context.is_some() { host } else { None };
        for alternatives in &play.written.vars_files {
            let so_far = || scope_of([&layers[..], std::slice::from_ref(extra_vars)].concat(), None);
            let file_layers = vars_files::read(play, alternatives, running_host, so_far)?;
            layers.extend(file_layers);
        }
        layers.push(role_exports.vars.clone());
        layers.extend(role.map(|role| role.vars.clone()));
        layers.extend(context.map(|context| context.vars.clone()));
        layers.extend(set_by_tasks.into_iter().flatten());
        layers.extend(role.map(|role| role.params.clone()));
        for include_vars in context.iter().flat_map(|context| &context.include_vars) {
            match include_vars {
                IncludeVars::Shared(vars) => layers.push(vars.clone()),
                IncludeVars::Item(depth) => layers.extend(include_items.at(*depth).cloned()),
            }
        }
        layers.push(extra_vars.clone());
        Ok(scope_of(layers, context))
    }

    /// What `hostvars` gives for a host.
    pub(super) fn of_host(play: &Arc<PlayContext>, host: Arc<Host>) -> Result<Self> {
        let host_layers = host.variables.layers(&play.run, &play.playbook_dir)?;
        let mut layers = host_layers.low;
        layers.extend(host_layers.high);
        layers.push(play.run.options.extra_vars.clone());
        Ok(Self::over(SharedScope {
            play: play.clone(),
            role_exports: None,
            host: Some(host),
            context: None,
            include_items: IncludeItems::default(),
            layers,
        }))
    }

    /// The scope in which a task that has this one reads the variables of `owner`.
    pub fn seen_by(&self, owner: &VariableOwner) -> Result<Self> {
        let play = &self.shared.play;
        match owner {
            VariableOwner::Task => Ok(self.clone()),
            VariableOwner::Hostvars(host) => Self::of_host(play, play.hosts.named(host)),
            VariableOwner::Delegate(host) => self.for_delegate(&play.hosts.named(host)),
        }
    }

    /// The same place in the play, with another host's variables.
    pub fn for_delegate(&self, delegate: &Arc<Host>) -> Result<Self> {
        let viewpoint = Viewpoint {
            host: Some(delegate),
            context: self.shared.context.as_ref(),
            include_items: self.shared.include_items.clone(),
            role_exports: None,
        };
        let mut scope = Self::new(&self.shared.play, viewpoint)?;
        scope.item = self.item.clone();
        scope.barrier = self.barrier.clone();
        scope.reads = self.reads.as_ref().map(|reads| reads.for_owner(VariableOwner::Delegate(delegate.name.clone())));
        scope.on_behalf_of = self.host().map(|host| host.name.clone());
        scope.sees_connection = true;
        Ok(scope)
    }
}

/// The folders whose `group_vars` and `host_vars` a task sees, if `playbook_vars_root` asks for others than the playbook's.
fn vars_roots(play: &PlayContext, context: &TaskContext) -> Vec<PathBuf> {
    match play.run.config.text(settings::PLAYBOOK_VARS_ROOT) {
        Some("all") => context.search_path(),
        Some("bottom") => context.search_path().into_iter().take(1).collect(),
        _ => Vec::new(),
    }
}
