//! The parsed model bound to one play: imports expanded, actions resolved, and each task with all that it inherits.
//! A plan holds nothing of any host, so all hosts share it.

mod bind;
mod inclusion;
mod place;
mod roles;
mod search;
mod tags;

use std::collections::HashMap;
use std::sync::Arc;

use churten_playbook::Resolved;
use churten_value::{Origin, Str, Value};
use parking_lot::Mutex;

pub(crate) use bind::Binder;
pub(crate) use inclusion::{Inclusion, Target};
pub(crate) use place::{Items, Param, Place, count, flag, number, render_keyword};
pub(crate) use roles::RoleUse;
pub(crate) use tags::{select, start_at, tags_of, wanted_tags};

use crate::run::Run;

pub(crate) type Nodes = Arc<[Node]>;

#[derive(Clone)]
pub(crate) enum Node {
    Task(Arc<Task>),
    Block(Arc<Block>),
    /// A role's own tasks. Its dependencies stand before it.
    Role(Arc<RoleUse>, Nodes),
    /// The gathering that starts a play, which `gathering = smart` spares some hosts.
    Gather(Arc<Task>),
    /// The flush of handlers that ends a section of the play.
    Flush,
}

#[derive(Default)]
pub(crate) struct Block {
    pub body: Nodes,
    pub rescue: Nodes,
    pub always: Nodes,
    /// Whether it stands directly in a section of the play, or in the main file of one of the play's roles.
    pub is_outermost: bool,
}

pub(crate) struct Task {
    pub id: u64,
    pub written: Arc<churten_playbook::Task>,
    /// With the task's own keywords.
    pub place: Arc<Place>,
    /// `None` if the action's name is a template.
    pub action: Option<Arc<Resolved>>,
    pub handler: bool,
    /// For an include, what its tasks inherit.
    pub around: Option<Arc<Place>>,
    /// For an include, what it has loaded.
    loaded: Mutex<HashMap<Target, Arc<Inclusion>>>,
}

/// The handlers of one file or block. Among equal names, the first of the last group wins.
pub(crate) type HandlerGroup = Vec<Arc<Task>>;

impl Task {
    pub fn origin(&self) -> Option<&Origin> {
        self.written.origin.as_ref()
    }

    /// The action's short name, if it is one of Ansible's own.
    pub fn builtin(&self) -> Option<&str> {
        self.action.as_ref()?.builtin()
    }

    pub fn is_include(&self) -> bool {
        self.around.is_some()
    }

    /// Whether it runs on the controller and never waits, so that a thread would cost more than it saves.
    pub fn is_quick(&self) -> bool {
        let (written, name) = (&self.written, self.action.as_ref().map_or("", |action| &action.name));
        let waits = !written.until.is_empty() || written.retries.is_some() || written.loop_control.pause.is_some();
        !waits && (self.is_include() || crate::actions::runs_on_controller(name))
    }

    /// The `meta` action that this is.
    pub fn meta(&self) -> Option<&str> {
        (self.builtin() == Some("meta")).then(|| self.written.args.get_str("_raw_params").unwrap_or_default())
    }

    /// Whether the action runs on the first host only, whatever the keywords say.
    pub fn acts_once(&self, action: &Resolved, run: &Run) -> bool {
        // A plugin that cannot be loaded fails the task when it runs.
        matches!(action.builtin(), Some("add_host" | "pause"))
            || action.has_plugin && run.python.acts_once(&action.name, &self.place.collections).unwrap_or(false)
    }

    /// What the banner shows, given the task's name if it has one.
    pub fn title(&self, name: Option<&Value>) -> String {
        let (action, args) = (&self.written.action, &self.written.args);
        let role: Option<Str> = self.place.role.as_ref().map(|role| role.role.location.full_name());
        match (name.filter(|name| name.is_truthy()), role) {
            (Some(name), _) if self.builtin() == Some("include_role") => name.to_string(),
            (None, _) if self.builtin() == Some("include_role") => {
                format!("{action} : {}", args.get("name").or(args.get("role")).unwrap_or(&Value::None))
            }
            (Some(name), Some(role)) => format!("{role} : {name}"),
            (Some(name), None) => name.to_string(),
            (None, Some(role)) => format!("{role} : {action}"),
            (None, None) => action.to_string(),
        }
    }
}

/// Every task under some nodes, in order.
pub(crate) fn tasks_in(nodes: &[Node]) -> Vec<&Arc<Task>> {
    let mut tasks = Vec::new();
    let mut pending: Vec<&Node> = nodes.iter().rev().collect();
    while let Some(node) = pending.pop() {
        match node {
            Node::Task(task) | Node::Gather(task) => tasks.push(task),
            Node::Block(block) => pending.extend(block.body.iter().chain(&*block.rescue).chain(&*block.always).rev()),
            Node::Role(_, nodes) => pending.extend(nodes.iter().rev()),
            Node::Flush => {}
        }
    }
    tasks
}
