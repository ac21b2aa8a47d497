//! Lists all that a play could reach: its tasks and roles, what its includes name, and the files of variables.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;

use churten_value::{Error, Map, Result, Str, Value, map};
use indexmap::IndexSet;

use super::static_scope::{SAMPLE, StaticScope, loop_variable};
use crate::host::Host;
use crate::inherit::{IncludeItems, RoleInstance};
use crate::load::{include_arguments, load_include_afresh};
use crate::plan::{Builtin, IncludeTarget, IncludedTasks, Node, Task};
use crate::playbook::LoadedPlay;
use crate::vars::PlayContext;

/// A task, with what it is known to load.
pub(super) struct ReachableTask {
    pub task: Arc<Task>,
    pub items: IncludeItems,
    pub included: Vec<Arc<IncludedTasks>>,
    /// For `include_vars`: each file that it may read.
    pub variables: Vec<Map>,
    /// Whether it names a file or role that could not be worked out.
    pub is_open_ended: bool,
    /// Why something that it names cannot be loaded.
    pub errors: Vec<Error>,
}

pub(super) struct Reachability {
    pub play: Arc<PlayContext>,
    pub hosts: Vec<Arc<Host>>,
    pub tasks: Vec<ReachableTask>,
    pub roles: Vec<Arc<RoleInstance>>,
    /// The variables that the tasks so far, and those of earlier plays, may have set.
    pub set: Arc<HashSet<Str>>,
    /// Each file or role is entered once from each role, so an include may name itself.
    entered: HashSet<(Str, String, Option<PathBuf>)>,
}

impl Reachability {
    pub fn of(loaded: &LoadedPlay, hosts: Vec<Arc<Host>>, set: Arc<HashSet<Str>>) -> Self {
        let play = loaded.play.clone();
        let mut reachability = Self { play, hosts, tasks: Vec::new(), roles: Vec::new(), set, entered: HashSet::new() };
        let asked = loaded.play.written.vars_prompt.iter().map(|prompt| prompt.name.to_text());
        reachability.note_set(asked.collect());
        loaded.sections.iter().for_each(|section| reachability.nodes(section, &IncludeItems::default()));
        loaded.handlers.iter().flatten().for_each(|handler| reachability.task(handler, &IncludeItems::default()));
        reachability
    }

    /// The view from a task for some of the play's hosts, or for no host if it has none.
    pub fn views(&self, task: &Task, items: &IncludeItems) -> impl Iterator<Item = StaticScope> {
        let hosts = self.hosts.iter().take(SAMPLE).map(Some).chain(self.hosts.is_empty().then_some(None));
        hosts.filter_map(move |host| StaticScope::new(&self.play, host, Some(&task.context), items, &self.set).ok())
    }

    /// The files that an argument names, and whether they are certain or only fit the name.
    pub fn names(&self, task: &Task, items: &IncludeItems, written: &Value, section: &str) -> (Vec<Str>, bool) {
        if written.is_plain() {
            return (vec![written.to_text()], true);
        }
        let mut names = IndexSet::new();
        let mut is_certain = true;
        for view in self.views(task, items) {
            match view.values(task, written) {
                Some(values) => names.extend(values.iter().map(Value::to_text)),
                None if is_certain => {
                    is_certain = false;
                    names.extend(view.guesses(&self.play, task, written, section));
                }
                None => {}
            }
        }
        (names.into_iter().collect(), is_certain)
    }

    fn note_set(&mut self, mut names: Vec<Str>) {
        names.retain(|name| !self.play.run.options.extra_vars.contains_key(name.as_str()));
        Arc::make_mut(&mut self.set).extend(names);
    }

    fn nodes(&mut self, nodes: &[Node], items: &IncludeItems) {
        for node in nodes {
            match node {
                Node::Task(task) | Node::GatherFacts(task) => self.task(task, items),
                Node::Block(block) => {
                    [&block.body, &block.rescue, &block.always].iter().for_each(|part| self.nodes(part, items));
                    block.retry.iter().for_each(|task| self.task(task, items));
                }
                Node::Role(role, nodes) => {
                    self.roles.push(role.clone());
                    self.nodes(nodes, items);
                }
                Node::FlushHandlers | Node::Noop => {}
            }
        }
    }

    fn task(&mut self, task: &Arc<Task>, items: &IncludeItems) {
        let (included, variables, errors) = Default::default();
        let mut reachable = ReachableTask {
            task: task.clone(),
            items: items.clone(),
            included,
            variables,
            is_open_ended: false,
            errors,
        };
        let mut inside = Vec::new();
        if task.is_include() {
            inside = self.include(&mut reachable);
        } else if task.is(Builtin::IncludeVars) {
            self.include_variables(&mut reachable);
        }
        self.note_set(reachable.sets().into_iter().map(|(name, _)| name.to_text()).collect());
        self.tasks.push(reachable);
        for (included, items) in inside {
            included
                .roles
                .iter()
                .for_each(|role| Arc::make_mut(&mut self.play.role_exports.write()).add(role, &self.play.run));
            self.nodes(&included.nodes, &items);
            included.handlers.iter().flatten().for_each(|handler| self.task(handler, &items));
        }
    }

    /// Gives what has not been entered before.
    fn include(&mut self, reachable: &mut ReachableTask) -> Vec<(Arc<IncludedTasks>, IncludeItems)> {
        let task = reachable.task.clone();
        let mut inside = Vec::new();
        let (targets, is_certain) = self.targets(reachable);
        let depth = task.included_depth();
        for (target, item) in targets {
            let items = reachable.items.within(depth, item, None, 0);
            match load_include_afresh(&task, &self.play, &IncludeTarget(target.clone().into()), &items).map(Arc::new) {
                Ok(included) => {
                    let role = task.context.role.as_ref().filter(|_| task.action.builtin != Some(Builtin::IncludeRole));
                    let entry = ["tasks_from", "vars_from", "defaults_from", "handlers_from"]
                        .map(|key| target.get_str(key).unwrap_or("main"));
                    if self.entered.insert((
                        included.name.clone(),
                        entry.join("/"),
                        role.map(|role| role.role.location.path.clone()),
                    )) {
                        inside.push((included.clone(), items));
                    }
                    reachable.included.push(included);
                }
                Err(error) if is_certain => reachable.errors.push(error.at(task.origin())),
                Err(_) => {}
            }
        }
        reachable.is_open_ended = !is_certain && reachable.included.is_empty();
        inside
    }

    /// An include's arguments, each with the first item that leads to them, and whether they are certain.
    fn targets(&self, reachable: &ReachableTask) -> (Vec<(Map, Map)>, bool) {
        let task = &*reachable.task;
        let mut targets = Vec::<(Map, Map)>::new();
        let Ok(args) = include_arguments(task) else { return (targets, false) };
        let mut is_certain = true;
        for view in self.views(task, &reachable.items).take(if args.is_plain() { 1 } else { SAMPLE }) {
            let items = view.items(task).filter(|items| !items.is_empty()).unwrap_or_else(|| vec![Map::new()]);
            let rendered = view.values(task, &args.clone().into());
            is_certain &= rendered.is_some();
            for (target, item) in rendered.iter().flatten().filter_map(Value::as_map).zip(items) {
                if targets.iter().all(|(known, _)| known != target) {
                    targets.push((target.clone(), item));
                }
            }
        }
        if let Some(name) = args.get("file").filter(|_| !is_certain) {
            for name in self.names(task, &reachable.items, name, if task.is_handler { "handlers" } else { "tasks" }).0 {
                targets.push((map! { "file" => name }, Map::new()));
            }
        }
        (targets, is_certain)
    }

    fn include_variables(&self, reachable: &mut ReachableTask) {
        let task = reachable.task.clone();
        let args = &reachable.task.written.args.clone();
        let written = args.get("file").or(args.get("_raw_params"));
        let (Some(written), Some(view)) = (written, self.views(&task, &reachable.items).next()) else {
            reachable.is_open_ended = true;
            return;
        };
        let (names, is_certain) = self.names(&task, &reachable.items, written, "vars");
        let read = |name: &Str| -> Result<Map> {
            self.play.run.project.variables(&view.templar().find_file("vars", name.trim_end())?)
        };
        for name in &names {
            match read(name) {
                Ok(variables) => reachable.variables.push(variables),
                Err(error) if is_certain && !name.starts_with('/') => reachable.errors.push(error.at(task.origin())),
                Err(_) => {}
            }
        }
        reachable.is_open_ended = reachable.variables.is_empty() && reachable.errors.is_empty();
    }
}

impl ReachableTask {
    /// The variables that the task sets: each name, with the keyword or action that sets it.
    pub fn sets(&self) -> Vec<(Value, &'static str)> {
        let written = &self.task.written;
        let mut sets: Vec<_> = written.register.iter().map(|each| ((&each.name).into(), "register")).collect();
        let all = |how, variables: &Map| Vec::from_iter(variables.keys().map(|name| (name.clone(), how)));
        match (self.task.action.builtin, written.args.get("name")) {
            (Some(Builtin::SetFact), _) => sets.extend(
                all("set_fact", &written.args).into_iter().filter(|(name, _)| name.as_str() != Some("cacheable")),
            ),
            (Some(Builtin::IncludeVars), Some(name)) => sets.push((name.clone(), "include_vars")),
            (Some(Builtin::IncludeVars), None) => {
                sets.extend(self.variables.iter().flat_map(|file| all("include_vars", file)))
            }
            _ => {}
        }
        if written.source.is_some() {
            sets.push((loop_variable(&self.task).into(), "a loop"));
            sets.extend(written.loop_control.index_var.clone().map(|name| (name, "a loop")));
        }
        sets
    }
}
