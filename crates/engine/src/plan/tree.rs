//! The nodes of a plan. A dynamic include is a task that keeps the subtrees which it has loaded.

use std::collections::HashMap;
use std::sync::Arc;

use churten_value::{Origin, Result, Str, Value};
use parking_lot::Mutex;

use super::action::{Action, Builtin};
use super::meta_action::MetaAction;
use crate::inherit::{RoleInstance, TaskContext};

pub(crate) type Nodes = Arc<[Node]>;

#[derive(Clone)]
pub(crate) enum Node {
    Task(Arc<Task>),
    Block(Arc<Block>),
    /// A role's own tasks. Its dependencies stand before it.
    Role(Arc<RoleInstance>, Nodes),
    /// The gathering that starts a play, which `gathering = smart` spares some hosts.
    GatherFacts(Arc<Task>),
    /// The flush that ends a section of the play.
    FlushHandlers,
    /// What stands in an empty section under `force_handlers`. Only callbacks that ask for implicit tasks hear of it.
    Noop,
}

#[derive(Default)]
pub(crate) struct Block {
    pub body: Nodes,
    pub rescue: Nodes,
    pub always: Nodes,
    /// Whether it stands directly in a section of the play, or in the main file of one of the play's roles.
    pub is_outermost: bool,
    /// Stands for the block if its body is retried, and has the keywords for that.
    pub retry: Option<Arc<Task>>,
}

pub(crate) struct Task {
    pub id: u64,
    pub written: Arc<churten_playbook::Task>,
    /// With the task's own keywords.
    pub context: Arc<TaskContext>,
    pub action: Arc<Action>,
    pub is_handler: bool,
    /// For an include, what its tasks inherit.
    pub included_context: Option<Arc<TaskContext>>,
    /// For a block with a loop, which is an include of itself, what each item goes through.
    pub looped_block: Option<Arc<IncludedTasks>>,
    /// For an include, what it has loaded.
    pub loaded: Mutex<HashMap<IncludeTarget, Arc<IncludedTasks>>>,
}

/// The handlers of one file or block. Among equal names, the first of the last group wins.
pub(crate) type HandlerGroup = Vec<Arc<Task>>;

/// An include's rendered arguments, which say what it loads.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct IncludeTarget(pub Value);

/// The file or role that a dynamic include has loaded.
#[derive(Clone)]
pub(crate) struct IncludedTasks {
    pub id: u64,
    /// The file's path or the role's name.
    pub name: Str,
    pub nodes: Nodes,
    pub roles: Vec<Arc<RoleInstance>>,
    pub handlers: Vec<HandlerGroup>,
    /// Its imports or tags depend on a loop's item, so hosts with another item cannot share it.
    pub depends_on_item: bool,
}

impl Task {
    /// The same task, which has loaded nothing yet.
    pub fn duplicate(&self) -> Self {
        Self {
            id: self.id,
            written: self.written.clone(),
            context: self.context.clone(),
            action: self.action.clone(),
            is_handler: self.is_handler,
            included_context: self.included_context.clone(),
            looped_block: self.looped_block.clone(),
            loaded: Mutex::default(),
        }
    }

    pub fn origin(&self) -> Option<&Origin> {
        self.written.origin.as_ref()
    }

    pub fn is(&self, builtin: Builtin) -> bool {
        self.action.is(builtin)
    }

    pub fn is_include(&self) -> bool {
        self.included_context.is_some()
    }

    /// The `include` of older releases takes the keywords for retries, and ignores them.
    pub fn is_retried_include(&self) -> bool {
        self.is_include() && self.written.is_retried() && !self.action.is_bare_include()
    }

    /// Whether it stands for the loop or the retries of a block.
    pub fn is_block(&self) -> bool {
        self.is(Builtin::IncludeTasks) && self.written.action == churten_playbook::Block::ACTION
    }

    /// For an include, how many includes deep its tasks are.
    pub fn included_depth(&self) -> usize {
        self.context.depth + 1
    }

    /// `None` unless this is a `meta` task. A wrong name is an error only for the run that reaches it.
    pub fn meta_action(&self) -> Result<Option<MetaAction>> {
        if !self.is(Builtin::Meta) {
            return Ok(None);
        }
        let name = self.written.args.get_str("_raw_params").unwrap_or_default();
        MetaAction::named(name).map(Some).map_err(|error| error.at(self.origin()))
    }

    pub fn role_name(&self) -> Option<Str> {
        self.context.role.as_ref().map(|role| role.role.location.full_name())
    }

    /// What the banner shows, given the task's name if it has one.
    pub fn title(&self, name: Option<&Value>) -> String {
        let action = &self.written.action;
        match (name.filter(|name| name.is_truthy()), self.role_name()) {
            (Some(name), _) if self.is(Builtin::IncludeRole) => name.to_string(),
            (None, _) if self.is(Builtin::IncludeRole) => {
                let args = &self.written.args;
                format!("{action} : {}", args.get("name").or(args.get("role")).unwrap_or(&Value::None))
            }
            (Some(name), Some(role)) => format!("{role} : {name}"),
            (Some(name), None) => name.to_string(),
            (None, Some(role)) => format!("{role} : {action}"),
            (None, None) => action.to_string(),
        }
    }

    /// The title, with its name not rendered.
    pub fn written_title(&self) -> String {
        self.title(self.written.name.as_ref())
    }
}

/// Every task under some nodes, in order.
pub(crate) fn tasks_in(nodes: &[Node]) -> Vec<&Arc<Task>> {
    let mut tasks = Vec::new();
    let mut pending: Vec<&Node> = nodes.iter().rev().collect();
    while let Some(node) = pending.pop() {
        match node {
            Node::Task(task) | Node::GatherFacts(task) => {
                tasks.push(task);
                pending.extend(task.looped_block.iter().flat_map(|block| block.nodes.iter()));
            }
            Node::Block(block) => pending.extend(block.body.iter().chain(&*block.rescue).chain(&*block.always).rev()),
            Node::Role(_, nodes) => pending.extend(nodes.iter().rev()),
            Node::FlushHandlers | Node::Noop => {}
        }
    }
    tasks
}

/// Every role under some nodes, with those of the includes that have been loaded.
pub(crate) fn roles_in(nodes: &[Node]) -> Vec<Arc<RoleInstance>> {
    let mut roles = Vec::new();
    for node in nodes {
        match node {
            Node::Task(task) => {
                let mut loaded: Vec<_> = task.loaded.lock().values().chain(&task.looped_block).cloned().collect();
                loaded.sort_by_key(|included| included.id);
                roles.extend(loaded.iter().flat_map(|included| roles_in(&included.nodes)));
            }
            Node::Block(block) => {
                roles.extend([&block.body, &block.rescue, &block.always].into_iter().flat_map(|nodes| roles_in(nodes)));
            }
            Node::Role(role, nodes) => {
                roles.push(role.clone());
                roles.extend(roles_in(nodes));
            }
            Node::GatherFacts(_) | Node::FlushHandlers | Node::Noop => {}
        }
    }
    roles
}
