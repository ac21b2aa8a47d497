//! Binds lists of tasks to their place, and expands the imports in them.
//! It changes nothing in the play: the roles and handlers that it meets are left for its caller to add.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use churten_builtins::Templar;
use churten_playbook::{Keyword, Loop, Step};
use churten_value::{Error, ErrorKind, Map, Notice, Result, Value};

use super::inclusion::check_arguments;
use super::{Block, HandlerGroup, Items, Node, Nodes, Param, Place, RoleUse, Task, search, tasks_in};
use crate::scope::{Scope, View};
use crate::stage::{Exports, Stage};

/// How deep imports and role dependencies may nest.
const MAX_NESTING: usize = 100;

pub(crate) struct Binder<'a> {
    pub stage: &'a Arc<Stage>,
    pub exports: Arc<Exports>,
    pub roles: Vec<Arc<RoleUse>>,
    pub handlers: Vec<HandlerGroup>,
    pub(super) items: Items,
    /// Set if the shape of what was bound depends on `items`.
    pub(super) item_read: Arc<AtomicBool>,
    nesting: usize,
}

impl<'a> Binder<'a> {
    pub fn new(stage: &'a Arc<Stage>, items: Items) -> Self {
        let exports = stage.exports.read().clone();
        Self { stage, exports, roles: Vec::new(), handlers: Vec::new(), items, item_read: Arc::default(), nesting: 0 }
    }

    /// Renders with the variables that no host owns.
    pub(crate) fn templar(&self, place: &Place) -> Result<Templar> {
        let place = Arc::new(place.clone());
        let view =
            View { host: None, place: Some(&place), items: self.items.clone(), exports: Some(self.exports.clone()) };
        let mut scope = Scope::new(self.stage, view)?;
        scope.item_read = Some(self.item_read.clone());
        Ok(scope.templar())
    }

    pub(super) fn render(&self, value: &Value, place: &Place) -> Result<Value> {
        if value.is_plain() {
            return Ok(value.clone());
        }
        self.templar(place)?.render(value).map(Option::unwrap_or_default).map_err(|error| match error.kind() {
            ErrorKind::Undefined => error
                .context(format!("Error when evaluating variable in import path {}.", value.repr()))
                .with_kind(ErrorKind::Parse)
                .with_help("An import is read before any host runs, so it cannot use facts or the inventory's variables. An include can."),
            _ => error,
        })
    }

    pub fn steps(&mut self, steps: &[Step], place: &Place, handlers: bool) -> Result<Nodes> {
        let mut nodes = Vec::with_capacity(steps.len());
        for step in steps {
            match step {
                Step::Block(block) => {
                    let unreached = block.rescue.iter().chain(&*block.always).next().filter(|_| handlers);
                    if let Some(step) = unreached {
                        let message = "A handler's 'rescue' and 'always' never run, here as in Ansible.";
                        let origin = if let Step::Task(task) = step { task.origin.as_ref() } else { None };
                        self.stage.run.notice(Notice::warning(message).at(origin));
                    }
                    let is_outermost = !place.in_block && place.includers.is_empty();
                    let place = Place { in_block: true, ..place.with(&block.keywords) };
                    nodes.push(Node::Block(Arc::new(Block {
                        body: self.steps(&block.body, &place, handlers)?,
                        rescue: self.steps(if handlers { &[] } else { &block.rescue }, &place, handlers)?,
                        always: self.steps(if handlers { &[] } else { &block.always }, &place, handlers)?,
                        is_outermost,
                    })));
                }
                Step::Task(task) => {
                    self.step(task, place, handlers, &mut nodes).map_err(|error| error.at(&task.origin))?;
                }
            }
        }
        Ok(nodes.into())
    }

    /// A list of handlers, in which each block is a group and so is each run of tasks between blocks.
    pub fn add_handlers(&mut self, steps: &[Step], place: &Place) -> Result<()> {
        for group in steps.chunk_by(|a, b| matches!((a, b), (Step::Task(_), Step::Task(_)))) {
            let nodes = self.steps(group, place, true)?;
            let body =
                if let ([Step::Block(_)], [Node::Block(block)]) = (group, &*nodes) { &block.body } else { &nodes };
            self.handlers.push(tasks_in(body).into_iter().cloned().collect());
        }
        Ok(())
    }

    fn step(
        &mut self,
        written: &Arc<churten_playbook::Task>,
        outer: &Place,
        handler: bool,
        nodes: &mut Vec<Node>,
    ) -> Result<()> {
        let task = self.task(written, outer, handler)?;
        let action = &written.action;
        match task.builtin() {
            Some("import_role" | "include_role") if handler => {
                return Err(Error::parse(format!("Using '{action}' as a handler is not supported.")));
            }
            Some(import @ ("import_tasks" | "import_role")) if written.source.is_some() => {
                let include = import.replace("import", "include");
                return Err(Error::parse(format!(
                    "You cannot use loops on '{import}' statements. You should use '{include}' instead."
                )));
            }
            Some("import_tasks") => nodes.extend_from_slice(&self.nested(|binder| binder.import(&task))?),
            Some("import_role") => {
                let args = self.render(&check_arguments(written, "import_role")?.into(), &task.place)?;
                nodes.extend(self.role_of_task(&task, &args.as_map().cloned().unwrap_or_default(), &task.place)?);
            }
            Some("import_playbook") => {
                return Err(Error::parse("import_playbook belongs beside plays, not among tasks."));
            }
            _ => nodes.push(Node::Task(task)),
        }
        Ok(())
    }

    pub fn task(&self, written: &Arc<churten_playbook::Task>, outer: &Place, handler: bool) -> Result<Arc<Task>> {
        let run = &self.stage.run;
        let mut place = outer.with(&written.keywords);
        // Ansible hides these two among a task's and its blocks' variables.
        for name in ["tags", "when"] {
            if place.vars.contains_key(name) {
                place.vars.remove(name);
            }
        }
        if let Some(origin) = &written.origin {
            place.folder = origin.file.parent().map(Arc::from);
        }
        if let Some(own) =
            self.stage.collection.as_ref().filter(|own| place.role.is_none() && !place.collections.contains(own))
        {
            place.collections.insert(0, own.clone());
        }
        let action = if written.action.is_template() {
            None
        } else {
            Some(run.project.action(&written.action, &place.collections)?)
        };
        let builtin = action.as_ref().and_then(|action| action.builtin());
        let mut around = None;
        if let Some(include @ ("include_tasks" | "include_role")) = builtin {
            check_arguments(written, include)?;
            if !written.keywords.vars.is_empty() {
                place.params.push(Param::Shared(written.keywords.vars.clone()));
            }
            around = Some(Arc::new(Place { params: place.params.clone(), ..outer.clone() }));
        }
        if let Some(Loop::With { lookup, .. }) = &written.source
            && !run.runtime.has_lookup(lookup)
            && !run.project.may_have_lookup(lookup)
        {
            return Err(Error::parse(format!(
                "'with_{lookup}' is not a valid attribute for a Task: there is no lookup named '{lookup}'."
            ))
            .at(lookup.origin())
            .suggesting(lookup, churten_builtins::lookup_names()));
        }
        if let Some(when) = written.keywords.get(Keyword::Debugger).filter(|when| when.as_str() != Some("never")) {
            let message =
                format!("'debugger: {when}' is not supported: Churten has no task debugger, and will not stop here.");
            run.notice(Notice::warning(message).at(when.origin()));
        }
        let (written, place) = (written.clone(), Arc::new(place));
        let task = Task { id: run.id(), written, place, action, handler, around, loaded: Default::default() };
        check_meta(&task)?;
        Ok(Arc::new(task))
    }

    fn import(&mut self, task: &Task) -> Result<Nodes> {
        let args = check_arguments(&task.written, "import_tasks")?;
        let name = self.render(args.get("file").unwrap_or(&Value::None), &task.place)?.to_text();
        let file = search::task_file(&name, &task.place, &self.stage.base, task.handler, true);
        let steps = self.stage.run.project.tasks(&file, task.handler)?;
        if steps.is_empty() {
            let message = format!("file {} is empty and had no tasks to include", file.display());
            self.stage.run.notice(Notice::warning(message));
        }
        self.stage.run.say(2, || format!("statically imported: {}", file.display()));
        let mut place = Place { in_block: false, ..(*task.place).clone() };
        place.includers.push(Path::new(&*name).parent().unwrap_or(Path::new("")).to_owned());
        self.steps(&steps, &place, task.handler)
    }

    pub(super) fn nested<T>(&mut self, bind: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.nesting == MAX_NESTING {
            return Err(Error::failed(format!(
                "A recursion loop was detected: imports and roles nest deeper than the limit of {MAX_NESTING}."
            ))
            .with_help("Check that no file imports itself, and that no role depends on one that depends on it."));
        }
        self.nesting += 1;
        let bound = bind(self);
        self.nesting -= 1;
        bound
    }

    /// The task that checks a role's or a play's arguments.
    pub fn validation(&self, name: String, args: Map, always: bool, place: &Place) -> Result<Node> {
        let mut task = churten_playbook::Task {
            name: Some(name.into()),
            action: "ansible.builtin.validate_argument_spec".into(),
            origin: args.get("argument_spec").and_then(Value::origin).cloned(),
            args,
            ..Default::default()
        };
        task.keywords.tags.extend(always.then(|| "always".into()));
        Ok(Node::Task(self.task(&Arc::new(task), place, false)?))
    }
}

fn check_meta(task: &Task) -> Result<()> {
    match task.meta() {
        Some("end_role") if task.handler => Err(Error::parse("Cannot execute 'end_role' from a handler")),
        Some("end_role") if task.place.role.is_none() => {
            Err(Error::parse("Cannot execute 'end_role' from outside of a role"))
        }
        _ => Ok(()),
    }
}
