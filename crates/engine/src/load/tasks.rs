//! Loads lists of tasks and blocks, gives each task what it inherits, and expands the imports among them.

use std::path::Path;
use std::sync::Arc;

use churten_config::PluginName;
use churten_playbook::{Inherited, Loop, Step};
use churten_value::{Error, Map, Notice, Result, Value};

use super::include_arguments::include_arguments;
use super::plan_loader::PlanLoader;
use super::search::{self, Reuse};
use crate::inherit::{IncludeVars, TaskContext};
use crate::plan::{Action, Block, Builtin, MetaAction, Node, Nodes, Task, tasks_in};

impl PlanLoader<'_> {
    pub fn load_steps(&mut self, steps: &[Step], context: &TaskContext, are_handlers: bool) -> Result<Nodes> {
        let mut nodes = Vec::with_capacity(steps.len());
        for step in steps {
            match step {
                Step::Block(block) => nodes.push(match &block.repetition {
                    Some(repetition) => self.load_repeated_block(block, repetition, context, are_handlers)?,
                    None => Node::Block(Arc::new(self.load_block(block, context, are_handlers)?)),
                }),
                Step::Task(task) => {
                    self.add_task(task, context, are_handlers, &mut nodes).map_err(|error| error.at(&task.origin))?;
                }
            }
        }
        Ok(nodes.into())
    }

    /// A list of handlers, in which each block is a group and so is each run of tasks between blocks.
    pub fn add_handlers(&mut self, steps: &[Step], context: &TaskContext) -> Result<()> {
        for group in steps.chunk_by(|a, b| matches!((a, b), (Step::Task(_), Step::Task(_)))) {
            let nodes = self.load_steps(group, context, true)?;
            self.handlers.push(tasks_in(&nodes).into_iter().cloned().collect());
        }
        Ok(())
    }

    pub(super) fn load_block(
        &mut self,
        written: &churten_playbook::Block,
        outer: &TaskContext,
        of_handlers: bool,
    ) -> Result<Block> {
        self.warn_of_reserved_names(&written.keywords);
        let context = TaskContext { is_in_block: true, ..outer.with(&written.keywords) };
        let mut block = Block {
            body: self.load_steps(&written.body, &context, of_handlers)?,
            is_outermost: !outer.is_in_block && outer.includers.is_empty(),
            ..Block::default()
        };
        if !of_handlers {
            block.rescue = self.load_steps(&written.rescue, &context, false)?;
            block.always = self.load_steps(&written.always, &context, false)?;
        } else if let Some(step) = written.rescue.first().or(written.always.first()) {
            let message = "A handler's 'rescue' and 'always' never run, here as in Ansible.";
            let origin = if let Step::Task(task) = step { task.origin.as_ref() } else { None };
            self.play.run.notice(Notice::warning(message).at(origin));
        }
        Ok(block)
    }

    /// Adds a task, or in place of an import the tasks that it names.
    fn add_task(
        &mut self,
        written: &Arc<churten_playbook::Task>,
        outer: &TaskContext,
        is_handler: bool,
        nodes: &mut Vec<Node>,
    ) -> Result<()> {
        if PluginName::shortest(&written.action) == "include" && self.play.run.config.rules().include_is_an_action {
            return self.add_bare_include(written, outer, is_handler, nodes);
        }
        let task = self.load_task(written, outer, is_handler)?;
        match task.action.builtin {
            Some(Builtin::ImportRole | Builtin::IncludeRole) if is_handler => {
                return Err(Error::parse(format!("Using '{}' as a handler is not supported.", written.action)));
            }
            Some(Builtin::ImportTasks | Builtin::ImportRole) if written.source.is_some() => {
                let import = &task.action.shortest_name;
                let include = import.replace("import", "include");
                return Err(Error::parse(format!(
                    "You cannot use loops on '{import}' statements. You should use '{include}' instead."
                )));
            }
            Some(Builtin::ImportTasks) => nodes.extend_from_slice(&self.nested(|loader| loader.import_tasks(&task))?),
            Some(Builtin::ImportRole) => {
                let args = self.render(&include_arguments(&task)?.into(), &task.context)?;
                nodes.extend(self.role_of_task(&task, &args.as_map().cloned().unwrap_or_default(), &task.context)?);
            }
            Some(Builtin::ImportPlaybook) => {
                return Err(Error::parse("import_playbook belongs beside plays, not among tasks."));
            }
            _ => nodes.push(Node::Task(task)),
        }
        Ok(())
    }

    pub fn load_task(
        &self,
        written: &Arc<churten_playbook::Task>,
        outer: &TaskContext,
        is_handler: bool,
    ) -> Result<Arc<Task>> {
        let run = &self.play.run;
        self.warn_of_reserved_names(&written.keywords);
        let mut context = self.context_of(written, outer);
        let action = if written.action.is_template() {
            Action::of_template(&written.action)
        } else {
            Action::resolve(run, &written.action, &context.collections)?
        };
        if !run.options.allows_missing_collections {
            action.require_collection(run, &context.collections).map_err(|error| error.at(written.origin.as_ref()))?;
        }
        let mut included_context = None;
        if matches!(action.builtin, Some(Builtin::IncludeTasks | Builtin::IncludeRole)) {
            if !written.keywords.vars.is_empty() {
                context.include_vars.push(IncludeVars::Shared(written.keywords.vars.clone()));
            }
            included_context =
                Some(Arc::new(TaskContext { include_vars: context.include_vars.clone(), ..outer.clone() }));
        }
        let task = Task {
            id: run.new_id(),
            written: written.clone(),
            context: Arc::new(context),
            action,
            is_handler,
            included_context,
            looped_block: None,
            loaded: Default::default(),
        };
        self.validate(&task)?;
        Ok(Arc::new(task))
    }

    fn warn_of_reserved_names(&self, keywords: &Inherited) {
        self.play.run.warn_of_reserved_variables(keywords.vars.keys());
        self.play.run.warn_of_reserved_tags(&keywords.tags);
    }

    fn context_of(&self, written: &churten_playbook::Task, outer: &TaskContext) -> TaskContext {
        let mut context = outer.with(&written.keywords);
        // Ansible hides these two among a task's and its blocks' variables.
        for name in ["tags", "when"] {
            if context.vars.contains_key(name) {
                context.vars.remove(name);
            }
        }
        if let Some(origin) = &written.origin {
            context.folder = origin.file.parent().map(Arc::from);
        }
        if let Some(collection) = &self.play.collection
            && context.role.is_none()
            && !context.collections.contains(collection)
        {
            context.collections.insert(0, collection.clone());
        }
        context
    }

    fn validate(&self, task: &Task) -> Result<()> {
        let run = &self.play.run;
        if task.is_include() {
            include_arguments(task)?;
            if let Some(apply) = task.written.args.get("apply") {
                Inherited::applied(apply, run.config.rules())?;
            }
        }
        self.check_lookup_of_loop(task)?;
        if matches!(task.meta_action(), Ok(Some(MetaAction::EndRole))) {
            if task.is_handler {
                return Err(Error::parse("Cannot execute 'end_role' from a handler"));
            }
            if task.context.role.is_none() {
                return Err(Error::parse("Cannot execute 'end_role' from outside of a role"));
            }
        }
        Ok(())
    }

    pub(super) fn check_lookup_of_loop(&self, task: &Task) -> Result<()> {
        let run = &self.play.run;
        if let Some(Loop::With { lookup, .. }) = &task.written.source
            && !run.runtime.has_lookup(lookup)
            && !run.project.may_have_lookup(lookup)
        {
            return Err(Error::parse(format!(
                "'with_{lookup}' is not a valid attribute for a Task: there is no lookup named '{lookup}'."
            ))
            .at(lookup.origin())
            .suggesting(lookup, churten_builtins::lookup_names()));
        }
        Ok(())
    }

    pub(super) fn import_tasks(&mut self, task: &Task) -> Result<Nodes> {
        let run = &self.play.run;
        let args = include_arguments(task)?;
        let name = self.render(args.get("file").unwrap_or(&Value::None), &task.context)?.to_text();
        let file = search::task_file(&name, &task.context, &self.play.playbook_dir, task.is_handler, Reuse::Import);
        let steps = run.project.tasks(&file, task.is_handler)?;
        if steps.is_empty() {
            run.notice(Notice::warning(format!("file {} is empty and had no tasks to include", file.display())));
        }
        run.say(2, || format!("statically imported: {}", file.display()));
        let mut context = TaskContext { is_in_block: false, ..(*task.context).clone() };
        context.includers.push(Path::new(&*name).parent().unwrap_or(Path::new("")).to_owned());
        self.load_steps(&steps, &context, task.is_handler)
    }

    /// The task that checks a role's or a play's arguments.
    pub fn validation_task(&self, name: String, args: Map, is_always: bool, context: &TaskContext) -> Result<Node> {
        let mut task = churten_playbook::Task {
            name: Some(name.into()),
            action: "ansible.builtin.validate_argument_spec".into(),
            origin: args.get("argument_spec").and_then(Value::origin).cloned(),
            args,
            ..Default::default()
        };
        if is_always {
            task.keywords.tags.push("always".into());
        }
        Ok(Node::Task(self.load_task(&Arc::new(task), context, false)?))
    }
}
